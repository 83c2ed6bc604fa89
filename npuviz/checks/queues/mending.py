"""Works out the changes that take each tensor round its queue in order: fill, `EnQue`, `DeQue`, use, `FreeTensor`."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from npuviz.checks.placement import Piece
from npuviz.checks.queues.lives import ALLOC, DEQUE, ENQUE, FREE, Life, QueueCall, QueueCode
from npuviz.checks.rewriting import Insertion, Side
from npuviz.record.outline import Node, Outline

_COPY = re.compile(r"\b(?:DataCopy\w*|Fixpipe)\b")


@dataclass
class Mend:
    """The changes to one life."""

    queues: set[str] = field(default_factory=set)
    insertions: list[Insertion] = field(default_factory=list)
    deleted: list[Piece] = field(default_factory=list)


class _Gap(NamedTuple):
    """Where a call belongs: between two statements of one block."""

    after: Node
    before: Node | None

    def holds(self, node: Node) -> bool:
        is_late_enough = node.block is self.after.block and node.index > self.after.index
        return is_late_enough and (self.before is None or node.index < self.before.index)


class Mender:
    def __init__(self, files: Sequence[QueueCode], stopped_in: Collection[Node]) -> None:
        """`stopped_in` has the statements that were being run when a queue stopped a core."""
        self._files, self._stopped_in = files, stopped_in
        self._sites = Counter(site for code in files for site in code.sites)

    def mends(self) -> Iterator[Mend]:
        for life in (life for code in self._files for life in code.lives if _is_understood(life)):
            if self._is_left_to_a_callee(life):
                continue
            mend = Mend({call.queue for call in (life.first, *life.calls)})
            self._mend(life, mend)
            if mend.insertions or mend.deleted:
                yield mend

    def _strays(self, life: Life, uses: Sequence[Node]) -> Iterator[tuple[Outline, QueueCall]]:
        """Give the calls by which the functions that these uses call give back a tensor."""
        text = " ".join(map(life.outline.own_code, uses))
        for code in self._files:
            yield from ((code.outline, call) for call in code.strays if code.is_called_by(call, text))

    def _is_left_to_a_callee(self, life: Life) -> bool:
        """That is in order if the call is its last use, and is made once."""
        last = [use for use in life.uses[-1:] if not _is_in_a_loop(life, use)]
        return not life.calls and any(self._strays(life, last))

    def _mend(self, life: Life, mend: Mend) -> None:
        wanted = self._wanted(life)
        kept = {op: _likeliest(life, op) for op in wanted if life.of(op)}
        if not (gaps := _gaps(life, wanted, kept)):
            return
        mend.deleted += [_piece(life.outline, call.node) for call in life.calls if call not in kept.values()]
        queue = self._queue([life.first, *kept.values()])
        previous = life.first.node  # the last call that stays where it is
        for op, gap in gaps.items():
            call, anchor = kept.get(op), max(gap.after, previous, key=lambda node: node.index)
            if call is None:
                self._add(life, mend, op, queue or life.first.queue, _after_copies(life, gap, anchor))
            elif not _Gap(anchor, gap.before).holds(call.node) or self._is_too_late(call, anchor):
                _move(life, mend, call, queue, _after_copies(life, gap, anchor), "after")
            else:
                previous = call.node
                if queue and call.queue != queue:
                    _move(life, mend, call, queue, call.node, "after")
        if self._is_too_soon(life) and (first_use := life.beside_first(life.uses[0])):
            _move(life, mend, life.first, queue, first_use, "before")
        elif queue and life.first.queue != queue:
            _move(life, mend, life.first, queue, life.first.node, "before")

    def _wanted(self, life: Life) -> tuple[str, ...]:
        """Give the calls that should follow the first."""
        has = {call.op for call in life.calls}
        if life.first.op == DEQUE:
            return (ENQUE,) if has == {ENQUE} else (FREE,)
        is_taken_elsewhere = self._sites[life.first.queue, DEQUE] > 0
        if DEQUE in has or (has == {ENQUE, FREE} and not is_taken_elsewhere):
            return ENQUE, DEQUE, FREE
        return (ENQUE,) if ENQUE in has or (is_taken_elsewhere and not has) else (FREE,)

    def _queue(self, calls: Sequence[QueueCall]) -> str | None:
        """Give the queue that they should all name; None if each queue's calls match up best as they are."""
        queues = list(dict.fromkeys(call.queue for call in calls))

        def mismatch(chosen: str | None) -> int:
            sites = self._sites.copy()
            for call in calls if chosen else ():
                sites[call.queue, call.op] -= 1
                sites[chosen or "", call.op] += 1
            pairs = ((ENQUE, DEQUE), (ALLOC, FREE))
            return sum(abs(sites[queue, one] - sites[queue, other]) for queue in queues for one, other in pairs)

        return min([None, *queues], key=mismatch) if len(queues) > 1 else None

    def _add(self, life: Life, mend: Mend, op: str, queue: str, anchor: Node) -> None:
        """If a function that is given the tensor makes this very call, that one has gone astray, and is deleted."""
        first, text = life.first, life.outline.text
        access = "->" if text[first.queue_span[1] :].lstrip().startswith("->") else "."
        if op == DEQUE:
            added = f"{first.tensor} = {queue}{text[first.queue_span[1] : first.node.end].replace(ALLOC, DEQUE, 1)}"
        else:
            added = f"{queue}{access}{op}({first.tensor});"
        mend.insertions.append(Insertion(_piece(life.outline, anchor), "after", added))
        for outline, call in self._strays(life, life.uses):
            if (call.op, call.queue) == (op, queue):
                mend.deleted.append(_piece(outline, call.node))

    def _is_too_late(self, call: QueueCall, anchor: Node) -> bool:
        """A core stopped in a statement that this call could have come before."""
        return any(node in self._stopped_in for node in anchor.block.nodes[anchor.index + 1 : call.node.index])

    def _is_too_soon(self, life: Life) -> bool:
        """A `DeQue` stopped a core, and its queue's `EnQue` comes before its tensor is needed."""
        first = life.first
        if first.op != DEQUE or first.node not in self._stopped_in or not life.uses:
            return False
        calls = (call for code in self._files for other in code.lives for call in other.calls)
        return any(
            (call.op, call.queue) == (ENQUE, first.queue)
            and call.node.block is first.node.block
            and first.node.start < call.node.start < life.uses[0].start
            for call in calls
        )


def _after_copies(life: Life, gap: _Gap, anchor: Node) -> Node:
    """Copies in a row overlap, so a call goes after the last of them."""
    for node in anchor.block.nodes[anchor.index + 1 :]:
        if not (gap.holds(node) and all(_COPY.search(life.outline.own_code(one)) for one in (anchor, node))):
            break
        anchor = node
    return anchor


def _is_understood(life: Life) -> bool:
    """Leave alone a tensor that goes round twice, or that each of several paths gives back."""
    for op in (ENQUE, FREE):
        own = life.of(op)
        if len(own) > 1 and any(call.node.block is not life.first.node.block for call in own):
            return False
    return life.is_plain and (life.first.op == ALLOC or not life.of(DEQUE))


def _is_in_a_loop(life: Life, node: Node) -> bool:
    return any(outer.sort == "loop" and outer.start > life.first.node.start for outer in node.around())


def _likeliest(life: Life, op: str) -> QueueCall:
    return max(life.of(op), key=lambda call: (call.queue == life.first.queue, call.node.start))


def _gaps(life: Life, wanted: Sequence[str], kept: dict[str, QueueCall]) -> dict[str, _Gap]:
    """Give none if one statement, such as a loop, uses the tensor on both sides of the queue."""
    holders = [life.first.node, *(life.beside_first(use) or use for use in life.uses)]
    last = _Gap(holders[-1], None)
    if DEQUE not in wanted:
        return dict.fromkeys(wanted, last)
    count = min(_filling(life, kept), len(life.uses))
    between = _Gap(holders[count], holders[count + 1] if count < len(life.uses) else None)
    return {} if between.after is between.before else {ENQUE: between, DEQUE: between, FREE: last}


def _filling(life: Life, kept: dict[str, QueueCall]) -> int:
    """Count the uses that come before the `EnQue`, where one function has the whole round.

    The `EnQue` or the `DeQue` is still in its place. A queue lies between a copy and other work, which tells which.
    """
    splits = [sum(use.start < kept[op].node.start for use in life.uses) for op in (DEQUE, ENQUE) if op in kept]
    copies = [bool(_COPY.search(life.outline.own_code(use))) for use in life.uses]
    changes = [count for count, (one, other) in enumerate(pairwise(copies), 1) if one != other]
    return min(splits or changes or [1], key=lambda count: (count not in changes, not 0 < count < len(copies)))


def _piece(outline: Outline, node: Node) -> Piece:
    return Piece(outline, node, node)


def _move(life: Life, mend: Mend, call: QueueCall, queue: str | None, anchor: Node, side: Side) -> None:
    """With the call itself as the anchor, this only changes its queue."""
    text, node, (low, high) = life.outline.text, call.node, call.queue_span
    moved = text[node.start : low] + (queue or call.queue) + text[high : node.end]
    mend.deleted.append(_piece(life.outline, node))
    mend.insertions.append(Insertion(_piece(life.outline, anchor), side, re.sub(r"\s*\n\s*", " ", moved)))

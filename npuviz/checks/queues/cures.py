"""Gives a misused queue one finding, with the edits that mend it and with what else they cure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from npuviz.checks.folding import under_one
from npuviz.checks.placement import Placement
from npuviz.checks.queues.lives import QueueCode
from npuviz.checks.queues.mending import Mend, Mender
from npuviz.checks.rewriting import edits_for, in_words
from npuviz.isa.base import SEVERITIES, Stack
from npuviz.record.finding import Finding
from npuviz.record.outline import Node
from npuviz.record.steps import Record

_EFFECTS = ("race", "flag-overflow", "flag-leak", "uninitialized", "overlap")


def with_cures(record: Record, placement: Placement, findings: list[Finding]) -> list[Finding]:
    if not any(finding.kind == "queue" for finding in findings):
        return findings
    code = _Code(record, placement)
    for mend in _joined(code.mends()):
        own = [finding for finding in findings if code.explains(mend, finding)]
        own.sort(key=lambda finding: (finding.kind != "queue", SEVERITIES.index(finding.severity)))
        if own and own[0].kind == "queue":
            edits = edits_for(record.launch.language, mend.insertions, mend.deleted)
            cured = under_one(own, in_words(record.launch, edits), edits)
            folded = set(map(id, own[1:]))
            findings = [cured if item is own[0] else item for item in findings if id(item) not in folded]
    return findings


class _Code:
    def __init__(self, record: Record, placement: Placement) -> None:
        self._record, self._placement = record, placement
        sources = record.launch.sources
        self._files = [QueueCode(placement.outline(file)) for file in sources if "Tensor" in sources[file]]
        self._queues: dict[Node, set[str]] = defaultdict(set)  # whose tensors each statement handles
        for code in self._files:
            for life in code.lives:
                for call in (life.first, *life.calls):
                    self._queues[call.node] |= {call.queue, life.first.queue}
                for use in life.uses:
                    self._queues[use].add(life.first.queue)
            for call in code.strays:
                self._queues[call.node].add(call.queue)

    def mends(self) -> list[Mend]:
        """Only if every tensor goes round in order by itself, look for a call that is too late for another's."""
        stacks = (item.remark.stack for item in self._record.remarks if item.remark.halts)
        stopped_in = {outer for stack in stacks for nodes in self._statements(stack) for outer in _around(nodes)}
        return list(Mender(self._files, ()).mends()) or list(Mender(self._files, stopped_in).mends())

    def explains(self, mend: Mend, finding: Finding) -> bool:
        """A misuse must concern one of its queues, and any other fault must be all about their tensors."""
        spans = [span for span in finding.evidence.spans if span.stack]
        meets = [not mend.queues.isdisjoint(self._queues_at(span.stack)) for span in spans]
        if finding.kind != "queue":
            return finding.kind in _EFFECTS and bool(meets) and all(meets)
        # Queues share their events, so one can stop for want of those that another holds.
        is_named = any(f"`{queue}`" in finding.message for queue in mend.queues)
        is_understood = any(self._queues_at(span.stack) for span in spans)
        return not finding.edits and (any(meets) or (is_named and is_understood))

    def _statements(self, stack: Stack) -> Iterator[list[Node]]:
        return (self._placement.outline(frame.file).on_line(frame.line) for frame in stack)

    def _queues_at(self, stack: Stack) -> set[str]:
        return {queue for nodes in self._statements(stack) for node in nodes for queue in self._queues.get(node, ())}


def _around(nodes: Sequence[Node]) -> Iterator[Node]:
    return (outer for node in nodes for outer in node.around())


def _joined(mends: Sequence[Mend]) -> list[Mend]:
    """The changes that concern one queue stand or fall together."""
    joined: list[Mend] = []
    for mend in mends:
        for other in [other for other in joined if not other.queues.isdisjoint(mend.queues)]:
            joined.remove(other)
            mend = Mend(other.queues | mend.queues, other.insertions + mend.insertions, other.deleted + mend.deleted)
        joined.append(mend)
    return joined

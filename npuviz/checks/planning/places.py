"""Works out when a statement would run, if it were added before or after one of the kernel's own."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from npuviz.checks.placement import Piece, Placement
from npuviz.checks.planning.traces import Trace
from npuviz.checks.rewriting import Side
from npuviz.isa.base import Instruction, Stack
from npuviz.isa.dtypes import Array
from npuviz.record.outline import Block


class Stop(NamedTuple):
    piece: Piece
    depth: int  # of its function, among a step's calls: 0 for the kernel itself


Path: TypeAlias = tuple[Stop, ...]  # the statements that a step is in, through all its calls, the outermost first
Values: TypeAlias = Mapping[str, object]


class Slot(NamedTuple):
    piece: Piece
    side: Side

    @property
    def gap(self) -> int:
        """Its rank in its block."""
        return 2 * self.piece.first.index if self.side == "before" else 2 * self.piece.last.index + 1


class Visit(NamedTuple):
    """One time that the program passes a slot."""

    at: int  # the step that follows
    rank: int  # among the slots between the same two steps: blocks end from the inside, and then begin from outside
    anchor: int  # the step of the slot's own statement that is next to it, or -1 if that issued nothing
    depth: int


class Paths:
    """The same for all the cores."""

    def __init__(self, placement: Placement, instructions: Sequence[Instruction]) -> None:
        self._placement = placement
        self.all: list[Path] = []
        self.loops_around: dict[Piece, int] = {}
        self._numbers: dict[tuple[Stack, str], int] = {}
        self._certain: dict[Block, set[Piece]] = defaultdict(set)
        self._callers: dict[Block, set[Stack]] = defaultdict(set)
        for instruction in instructions:
            if (instruction.stack, instruction.op) not in self._numbers:
                self._numbers[instruction.stack, instruction.op] = len(self.all)
                self.all.append(self._path(instruction))

    def _path(self, instruction: Instruction) -> Path:
        stack = instruction.stack
        stops: list[Stop] = []
        for place, piece in reversed(list(enumerate(self._placement.pieces(stack, instruction.op)))):
            if piece is None or (stops and stops[-1].piece == piece):  # as in a comprehension
                continue
            outer = [Piece(piece.outline, node, node) for node in piece.first.around()][:0:-1]
            for item in (*outer, piece):
                self.loops_around.setdefault(item, sum(stop.piece.first.sort == "loop" for stop in stops))
                stops.append(Stop(item, len(stack) - 1 - place))
                self._callers[item.first.block].add(stack[place + 1 :])
                node = item.first
                if (
                    node.sort in ("simple", "loop")
                    and not node.is_conditional
                    and not node.block.jumps_before(node.index)
                ):
                    self._certain[node.block].add(item)
        return tuple(stops)

    def number(self, instruction: Instruction) -> int:
        return self._numbers[instruction.stack, instruction.op]

    def has_several_callers(self, piece: Piece) -> bool:
        return len(self._callers[piece.first.block]) > 1

    def is_certain(self, piece: Piece) -> bool:
        """Say whether it can be taken to issue something whenever it runs."""
        return piece in self._certain[piece.first.block]

    def is_alone(self, piece: Piece) -> bool:
        """Say whether its block could end and begin again with no step from any other statement."""
        return len(self._certain[piece.first.block]) <= self.is_certain(piece)


class _Move(NamedTuple):
    """From one step's path to the next one's."""

    kept: int  # blocks that go on running
    entered: int  # the level of the first statement that begins
    suspects: tuple[int, ...] = ()  # the levels of the loops that may have come round unseen


class _Runs(NamedTuple):
    """Each time that a block ran, and each of its statements that then issued something."""

    keys: Array  # run << 32 | the statement's index
    firsts: Array  # its first step
    runs: Array  # (runs, 4): number, end, level, depth


class Course:
    """The way that one core took through the source."""

    def __init__(self, trace: Trace, paths: Paths, variables: Callable[[int, int], Values | None]) -> None:
        """`variables` takes a step and a depth."""
        self._trace, self._paths, self._variables = trace, paths, variables
        by_site: dict[int, int] = {}
        for op, instruction in zip(trace.ops, trace.instructions, strict=True):
            if op.site not in by_site:
                by_site[op.site] = paths.number(instruction)
        self.path_numbers = [by_site[op.site] for op in trace.ops]
        self._visits: dict[Slot, list[Visit]] = {}
        self._tables: dict[Block, _Runs] = {}

    def path(self, step: int) -> Path:
        return self._paths.all[self.path_numbers[step]]

    def _move(self, old: Path, new: Path) -> _Move:
        shared = next((level for level, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
        if shared is None:
            kept = min(len(old), len(new))
        else:
            one, other = old[shared].piece.first, new[shared].piece.first
            if one.block is other.block and one.index < other.index:
                is_certain = self._paths.is_certain(old[shared].piece) or self._paths.is_certain(new[shared].piece)
                return _Move(shared + 1, shared, () if is_certain else self._suspects(new, shared))
            if one.block is not other.block and (one.block.is_body or other.block.is_body):
                return _Move(shared, shared)  # one statement makes several calls
            # The program has gone back: round a loop, or into a second call from the same line.
            levels = (level for level in reversed(range(shared)) if _repeats(new[level].piece))
            kept = next(levels, -1) + 1
        return _Move(kept, kept, self._suspects(new, kept))

    def _suspects(self, path: Path, below: int) -> tuple[int, ...]:
        suspects = []
        for level in reversed(range(below - 1)):
            if not self._paths.is_alone(path[level + 1].piece):
                break
            if path[level].piece.first.sort == "loop":
                suspects.append(level)
        return tuple(reversed(suspects))

    def _came_round(self, step: int, loop: Stop, begins_anew: bool) -> bool:
        before, now = self._variables(step - 1, loop.depth), self._variables(step, loop.depth)
        counters = [name for name in loop.piece.first.declares if now and name in now]
        return any(before.get(name) != now[name] for name in counters) if before and now and counters else begins_anew

    @cached_property
    def _entries(self) -> dict[Block, tuple[list[tuple[int, int]], list[list[int]]]]:
        entries: dict[Block, tuple[list[tuple[int, int]], list[list[int]]]] = defaultdict(lambda: ([], []))
        moves: dict[tuple[int, int], _Move] = {}
        paths, ops = self._paths.all, self._trace.ops
        running: list[list[int]] = []  # by level
        previous, first_op = -1, None
        for step, number in enumerate(self.path_numbers):
            path = paths[number]
            if not path:
                continue
            if (previous, number) not in moves:
                moves[previous, number] = self._move(paths[previous] if previous >= 0 else (), path)
            kept, entered, suspects = moves[previous, number]
            for level in suspects:
                if self._came_round(step, path[level], level == suspects[-1] and ops[step] == first_op):
                    kept = entered = level + 1
                    break
            for run in running[kept:]:
                run[1] = step
            del running[kept:]
            for level in range(entered, len(path)):
                node = path[level].piece.first
                firsts, runs = entries[node.block]
                if level >= kept:
                    runs.append([len(runs), len(ops), level, path[level].depth])
                    running.append(runs[-1])
                firsts.append((running[level][0] << 32 | node.index, step))
                first_op = ops[step]
            previous = number
        return dict(entries)

    def visits(self, slot: Slot) -> list[Visit]:
        if slot not in self._visits:
            self._visits[slot] = sorted(self._find_visits(slot)) if slot.piece.first.block in self._entries else []
        return self._visits[slot]

    def _find_visits(self, slot: Slot) -> list[Visit]:
        piece, block = slot.piece, slot.piece.first.block
        if block not in self._tables:
            firsts, runs = self._entries[block]
            keys, steps = np.array(sorted(firsts), np.int64).T
            self._tables[block] = _Runs(keys, steps, np.array(runs, np.int64))
        keys, steps, table = self._tables[block]
        number, end, level, depth = table.T
        index = piece.first.index if slot.side == "before" else piece.last.index + 1
        later = np.searchsorted(keys, number << 32 | index)
        next_key, last_key = keys[np.minimum(later, len(keys) - 1)], keys[later - 1]
        has_next, has_last = (later < len(keys)) & (next_key >> 32 == number), (later > 0) & (last_key >> 32 == number)
        at = np.where(has_next, steps[np.minimum(later, len(keys) - 1)], end)
        own_key = number << 32 | piece.first.index
        is_own = next_key == own_key if slot.side == "before" else last_key == own_key
        anchor = np.where(is_own, at - (slot.side == "after"), -1)
        # With no later step to show that the program got this far, it did unless it may have jumped on the way.
        is_reached = has_next.copy()
        if not has_next.all():
            last_jump = max(block.jumps_before(index), default=-1)
            is_reached |= (last_key & 0xFFFFFFFF > last_jump) & (is_own | (not self._paths.is_certain(piece)))
        rank = np.select([~has_last, ~has_next], [1 + level, -1 - level], 0)
        return list(map(Visit._make, np.stack([at, rank, anchor, depth], axis=1)[is_reached].tolist()))


def _repeats(piece: Piece) -> bool:
    return piece.first.sort == "loop" or piece.first is not piece.last

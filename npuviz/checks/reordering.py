"""What a race does to the values: its two accesses in the other order, and writes that agree."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from npuviz.checks.advice import named
from npuviz.checks.analysis import Analysis
from npuviz.checks.causes import ONE_LINE, ONE_PIPE, TWO_PIPES, Cause, Use, use
from npuviz.checks.footprints import shared_runs
from npuviz.engine.state import Snapshot, State, peer_of
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.isa.runs import spread
from npuviz.record.steps import Hold, Issue, Record
from npuviz.util.errors import UnsupportedError

_STEPS_WHEN_CUT_SHORT = 20_000


def swap(analysis: Analysis, cause: Cause) -> Any:
    """Launch again, holding back the access that came first until the other is done."""
    record, early = analysis.record, min(cause.example, key=lambda side: side.row)
    pipe = early.instruction.pipe
    if cause.sort == ONE_PIPE:
        raise _none(f"both accesses are on {pipe}, and the model finishes a pipe's instructions one at a time")
    if cause.sort == ONE_LINE:
        raise _none("the cores store to different bytes of one cache line, and the model has no cache to lose them in")
    if pipe == record.launch.target.issue_pipe and early == cause.example[0] and cause.sort == TWO_PIPES:
        raise _none("the model finishes a scalar write before it issues the next instruction, which the chip need not")
    if not record.has_values:
        raise UnsupportedError("a witness shows what a race does to the values, and this run has none")
    if record.relaunch is None:
        raise _none("this run cannot be launched again")
    # The first pair is the easiest to follow, but later work may hide its effect; the last one's is seldom hidden.
    found = None
    for index in dict.fromkeys((0, len(cause.first) - 1)):
        early, late = sorted((use(analysis, side[index]) for side in (cause.first, cause.second)), key=lambda u: u.row)
        slow, until = (_issue(record, row) for row in (early.row, _last_rival(analysis, cause, early, late)))
        swapped = record.relaunch.holding(Hold(slow, until, 2 * record.steps + 1024))
        held, passed = _row(swapped, record, early), _row(swapped, record, late)
        if passed is not None and (held is None or passed < held):
            differs = not all(map(np.array_equal, record.final_arrays or (), swapped.final_arrays or ()))
            if differs or not found:
                found = swapped, f"{_where(late)} comes before {_where(early)}"
            if differs:
                break
    if not found:
        raise _none(
            f"while {_where(early)} is held back, {_where(late)} is never reached: a queue fills, "
            "its block has to wait for a free core, or the kernel takes another path"
        )
    return record.relaunch.witness(record, *found)


def _last_rival(analysis: Analysis, cause: Cause, early: Use, late: Use) -> int:
    """Give the last step that races with `early` for this cause. Passing only one of two loads may change nothing."""
    alike = [item for item in (cause, *cause.others) if item.sort == cause.sort]
    rows = analysis.footprints.use_row[np.concatenate([np.stack([item.first, item.second]) for item in alike], axis=1)]
    return int(rows[:, (rows == early.row).any(axis=0)].max(initial=late.row))


def _issue(record: Record, row: int) -> Issue:
    return Issue(int(record.core[row]), int(record.issued[row]))


def _none(reason: str) -> UnsupportedError:
    return UnsupportedError(f"no schedule can show this race: {reason}")


def _where(side: Use) -> str:
    return f"{named(side.instruction)} (line {side.instruction.frame.line}, core {side.core})"


def _row(again: Record, original: Record, side: Use) -> int | None:
    """Find an access in another run of its launch."""
    rows = again.steps_of(side.core)
    rows = rows[again.issued[rows] == original.issued[side.row]]
    return int(rows[0]) if len(rows) and again.instructions[rows[0]].stack == side.instruction.stack else None


def writing_alike(analysis: Analysis, causes: Sequence[Cause]) -> set[Cause]:
    """Replay the run, and give the causes whose second writes all left the contested bytes as they were."""
    record, footprints = analysis.record, analysis.footprints
    if not record.has_values:
        return set()
    pairs: dict[int, list[tuple[Cause, int, int]]] = defaultdict(list)
    for cause in causes:
        rows = footprints.use_row[cause.second]
        # An endless loop repeats itself, so its start is enough.
        kept = (rows <= rows.min() + _STEPS_WHEN_CUT_SHORT) | (not record.cut_short)
        first, second = (footprints.use_footprint[uses[kept]].tolist() for uses in (cause.first, cause.second))
        for row, one, other in zip(rows[kept].tolist(), first, second, strict=True):
            pairs[row].append((cause, one, other))

    alike = set(causes)
    last_steps = {core: step for step, core in enumerate(record.core[: record.steps].tolist())} if pairs else {}
    state = State(record.launch.target, Snapshot.before(record.launch), record.garbage, replaying=True)

    def contested(core: int, one: int, other: int) -> Array:
        runs = shared_runs(record.launch, footprints.accesses[one], footprints.accesses[other])
        access = footprints.accesses[other]
        owner = peer_of(record.launch.target, core, access.peer) if access.peer else core
        data = (state.array(access.array) if access.memory == GM else state.on_chip(owner, access.memory)).data
        if len(runs) == 1:
            return data[runs[0, 0] : runs[0, 1]].copy()
        return np.asarray(data[spread(runs[:, 0], runs[:, 1] - runs[:, 0])[1]])

    with np.errstate(all="ignore"):
        for step, core in enumerate(record.core[: max(pairs, default=-1) + 1].tolist()):
            instruction = record.instructions[step]
            if not alike:
                break
            if instruction.writes or instruction.clobbers:
                open_ = [(cause, two, contested(core, *two)) for cause, *two in pairs.get(step, ()) if cause in alike]
                state.apply(step, core, instruction)
                alike -= {cause for cause, two, before in open_ if not np.array_equal(before, contested(core, *two))}
            if step == last_steps[core]:
                state.forget(core)
    return alike

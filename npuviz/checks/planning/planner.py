"""Makes a model of a launch, and chooses among the ways to plan its sync."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from npuviz.checks.analysis import Analysis
from npuviz.checks.clocks import Programs
from npuviz.checks.footprints import Footprints
from npuviz.checks.placement import Placement
from npuviz.checks.planning import mending
from npuviz.checks.planning.completion import completed, is_better
from npuviz.checks.planning.model import Model, Tried
from npuviz.checks.planning.simulation import ERRORS, OF_FLAGS, Fault, Sort, fault_of
from npuviz.checks.planning.traces import Traces
from npuviz.isa.base import Instruction
from npuviz.record.steps import Record
from npuviz.util.errors import Error

_FEW_BLOCKS = 4  # of a launch that hangs, which are run again to see the rest of their programs
_MAX_UNBLOCKED_STEPS = 600_000

Race = tuple[Instruction, Instruction, bool]  # the earlier, the later, and whether they are on different cores


class Planned(NamedTuple):
    model: Model
    steps: Sequence[Tried]  # the kernel as it is, and then after each mend
    best: Tried


def plan(
    analysis: Analysis, placement: Placement, races: Sequence[Race], racing_blocks: Sequence[int]
) -> Planned | None:
    """`racing_blocks` have a core that races with another. Give None if no plan leaves the kernel better off."""
    model = _model(analysis, placement, racing_blocks)
    if model is None:
        return None
    start = model.tried(())
    if model.record is analysis.record:
        start = _as_reported(model, start, {fault for race in races for fault in faults_of(model, race)})
    steps = [start, *mending.mended(model, start)]
    if steps[-1].outcome.of(*OF_FLAGS):
        bare = mending.stripped(model, steps[-1])
        steps = [start, bare] if bare and bare.outcome.score[0] <= steps[-1].outcome.score[0] else steps
    best = completed(model, steps[-1])
    if len(steps) > 1 and not start.outcome.of(*OF_FLAGS):
        # Moving a line may cure a race, and yet cost more than a new pair.
        other = completed(model, start)
        if is_better(other, best):
            steps, best = [start], other
    # A new warning is a fair price only for the end of an error.
    ends_errors = best.outcome.score[:2] < start.outcome.score[:2]
    left = best.outcome.of(*ERRORS) if ends_errors else best.outcome.faults
    is_sound = best.plan and not best.outcome.of("stuck") and left.keys() <= start.outcome.faults.keys()
    return Planned(model, steps, best) if is_sound else None


def faults_of(model: Model, race: Race) -> list[Fault]:
    """Between cores, the order in which a run happened to have the two says nothing."""
    first, second, is_crossing = race
    sort: Sort = "handover" if is_crossing else "one pipe" if first.pipe == second.pipe else "race"
    return [
        Fault(
            sort, None, model.traces.sites.get((later.stack, later.op, later.pipe), -1), model.pipes.index(earlier.pipe)
        )
        for earlier, later in [(first, second), (second, first)][: 1 + is_crossing]
    ]


def _model(analysis: Analysis, placement: Placement, racing_blocks: Sequence[int]) -> Model | None:
    if not any(placement.outline(file).root.nodes for file in analysis.record.launch.sources):
        return None
    record = _whole_record(analysis.record, racing_blocks)
    if record is None or not record.instructions or not analysis.footprints.complete:
        return None
    programs = analysis.programs if record is analysis.record else Programs(record)
    footprints = analysis.footprints if record is analysis.record else Footprints(programs)
    traces = Traces(programs, footprints, racing_blocks, polls=bool(analysis.polls))
    return Model(traces, placement) if traces.all else None


def _whole_record(record: Record, racing_blocks: Sequence[int]) -> Record | None:
    """Give a record in which every core comes to its end, and every instruction counts as a step."""
    if record.cut_short or any(item.remark.halts for item in record.remarks):
        return None
    if not record.unfinished_cores:
        return record if record.steps == len(record.instructions) else replace(record, steps=len(record.instructions))
    if record.relaunch is None:
        return None
    cores = record.launch.cores
    blocks = [cores[min(record.unfinished_cores)].block, *racing_blocks, cores[0].block, cores[-1].block]
    spans_blocks = any(signal.route in ("peers", "meeting") for form in record.rows.templates for signal in form.sets)
    few = None if spans_blocks else sorted(list(dict.fromkeys(blocks))[:_FEW_BLOCKS])
    try:
        again = record.relaunch.unblocked(few, _MAX_UNBLOCKED_STEPS)
    except Error:  # what lies beyond the deadlock cannot run
        return None
    return None if again.cut_short or again.unfinished_cores or again.steps < len(again.instructions) else again


def _as_reported(model: Model, start: Tried, reported: set[Fault]) -> Tried:
    """Drop the needs that only the model finds unmet. The checker knows better, as where a guessed order is wrong."""
    doubtful = start.outcome.of("race", "one pipe", "handover").keys() - reported
    for trace in model.traces.all if doubtful else ():
        for step, needs in trace.needs.items():
            needs[:] = [need for need in needs if fault_of(trace, trace.ops[step], need) not in doubtful]
    return model.tried(()) if doubtful else start

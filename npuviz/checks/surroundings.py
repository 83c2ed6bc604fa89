"""Findings that come of how a kernel was launched: after other launches, in part, or with one array passed twice."""

from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from npuviz.checks.advice import Advisor, flag_name, named
from npuviz.checks.analysis import Analysis
from npuviz.checks.planning.cures import Cures
from npuviz.checks.races import Races
from npuviz.isa.base import REQUESTS
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.isa.pattern import merge_runs
from npuviz.isa.runs import runs_of, spread
from npuviz.record.finding import Finding, Span, make, span_of
from npuviz.record.steps import Record
from npuviz.util.phrases import counted, listed


def inherited_flags(record: Record) -> Iterator[Finding]:
    """Report the first wait on each flag that an earlier launch on the device left set."""
    launch = record.launch
    for kind, flag, earlier in launch.flags_left:
        forms, index = record.rows.templates, record.rows.number
        rows = np.flatnonzero(np.isin(index, [number for number, form in enumerate(forms) if flag in form.waits]))
        rows = rows[[launch.cores[core].kind == kind for core in record.core[rows].tolist()]]
        if len(rows):
            row, name = int(rows[record.issued[rows].argmin()]), flag_name(launch.target, flag)
            wait = named(record.instructions[row])
            message = f"{earlier} left {name} set, so {wait} can pass before this launch sets it"
            help = f"give that set a wait before the end of {earlier}; this run started with every flag clear"
            spans = [span_of(record, row, f"{record.instructions[row].pipe} takes the flag that was left")]
            yield make(record, "flag-leak", "error", message, help, spans, np.unique(record.core[rows]).tolist())


def cautions(record: Record) -> Iterator[Finding]:
    for problem, workspace in record.launch.cautions:
        if not workspace or _uses_workspace(record, workspace):
            yield make(record, problem.kind, problem.severity, problem.message, problem.help, [], ())


def _uses_workspace(record: Record, name: str) -> bool:
    """`Matmul`'s requests pass through the system's part."""
    written = GM, record.launch.named[name].array
    return any(
        REQUESTS in form.waits or any((access.memory, access.array) == written for access in form.writes)
        for form in record.rows.templates
    )


def blocks_left_out(record: Record) -> Iterator[Finding]:
    if sample := record.launch.sample:
        message = (
            f"only {len(sample.blocks):,} of the {sample.grid_size:,} blocks ran, so these were left unchecked: the "
            "other blocks' own faults, races with them, sync across all cores, and outputs that are never written"
        )
        help = "the outputs hold only these blocks' stores, and the times are not the whole grid's; leave out `blocks`"
        yield make(record, "unchecked", "note", message, help, [], range(len(record.launch.cores)))


def shared_arguments(record: Record) -> Iterator[Finding]:
    """Warn where arguments that were copied apart would, as the one memory that they are on the host, act otherwise."""
    for offsets in record.launch.overlaps:
        reads, writes = _bytes_used(record, offsets)
        if record.relaunch is None or not _meet(reads, writes):
            continue
        shared = record.relaunch.sharing(offsets)
        analysis = Analysis(shared)
        races = (symptom.finding for symptom in Races(analysis, Advisor(shared)).symptoms(Cures()))
        if race := next((race for race in races if race.severity == "error"), None):
            effect = "the kernel would race"
            spans = [
                Span(span.stack, span.core, None, "one side of that race", span.op) for span in race.evidence.spans
            ]
        elif changed := _changed(record, shared, offsets, writes):
            effect, spans = f"{changed} would differ", []
        else:
            continue
        names = listed(f"`{record.launch.arrays[index].name}`" for index in sorted(offsets))
        message = f"{names} share memory, but this launch gave each a copy of its own; had they shared it, {effect}"
        help = "pass separate arrays; or, to run in place as a chip would, put the array on an `npuviz.Device`"
        yield make(record, "shared-memory", "warning", message, help, spans[:2], ())


def _bytes_used(record: Record, offsets: Mapping[int, int]) -> tuple[dict[int, Array], dict[int, Array]]:
    """Give the runs of the common memory that are read, and that are written, through each argument."""

    def used(index: int, side: str) -> Array:
        accesses, _ = record.rows.accesses(lambda step: (one for one in getattr(step, side) if one[:2] == (GM, index)))
        return merge_runs(np.clip(runs_of(accesses)[0], 0, record.launch.arrays[index].data.size)) + offsets[index]

    return {index: used(index, "reads") for index in offsets}, {index: used(index, "writes") for index in offsets}


def _meet(reads: Mapping[int, Array], writes: Mapping[int, Array]) -> bool:
    """Say whether one argument may write bytes that another uses."""
    for writer, other in permutations(writes, 2):
        written, used = writes[writer], np.concatenate([reads[other], writes[other]])
        if len(written) and len(used) and written.min() < used.max() and used.min() < written.max():
            return True
    return False


def _changed(record: Record, shared: Record, offsets: Mapping[int, int], writes: Mapping[int, Array]) -> str:
    """Name the first output that differs. Of the arguments that share, only the bytes that were written count."""
    if record.final_arrays is None or shared.final_arrays is None:
        return ""
    for index, array in enumerate(record.launch.arrays):
        apart = record.final_arrays[index]
        if index in offsets:
            places = spread(writes[index][:, 0], np.diff(writes[index]).ravel())[1]
            differing = places[apart[places - offsets[index]] != shared.final_arrays[min(offsets)][places]]
        else:
            differing = np.flatnonzero(apart != shared.final_arrays[index])
        if count := len(np.unique((differing - offsets.get(index, 0)) // array.dtype.itemsize)):
            return f"{counted(count, 'element')} of `{array.name}`"
    return ""

"""Never-written bytes that get out, and outputs that are only partly written."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from npuviz.checks.advice import Advisor, named
from npuviz.checks.footprints import ATOMIC, WRITE, Footprints, covered
from npuviz.isa.base import Stack
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.isa.runs import runs_of
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.garbage import Exposure
from npuviz.record.launch import SYSTEM_WORKSPACE
from npuviz.record.steps import Record
from npuviz.util.phrases import counted

_MAX_LINES = 8


def uninitialized(record: Record, racing: Collection[Stack]) -> list[Finding]:
    """Give one finding per line that first used never-written bytes, unless it only read them too soon."""
    groups: dict[Stack, list[Exposure]] = defaultdict(list)
    for exposure in record.garbage.exposures:
        if exposure.step < record.steps:
            groups[record.instructions[exposure.origin.step].stack].append(exposure)
    causes = [exposures for stack, exposures in groups.items() if stack not in racing]
    findings = [_exposed(record, exposures) for exposures in causes[:_MAX_LINES]]
    if more := len(causes) - len(findings):
        findings[-1] = replace(findings[-1], message=f"{findings[-1].message} ({counted(more, 'more line')} like it)")
    return findings


def _exposed(record: Record, exposures: Sequence[Exposure]) -> Finding:
    advisor = Advisor(record)
    step, (origin, access), _ = exposures[0]
    user, outlet = record.instructions[origin], record.instructions[step]
    array = next((write.array for write in outlet.writes if write.memory == GM), None)
    if array is None:
        where, fate = "the scalar unit", "hands the program a value made from them"
    else:
        where = f"`{record.launch.arrays[array].name}`" if 0 <= array < len(record.launch.arrays) else "global memory"
        same_line = (item.elements for item in exposures if record.instructions[item.step].stack == outlet.stack)
        fate = f"stores {counted(sum(same_line), 'element')} made from them, over the whole launch"
    message = f"{named(user)} reads bytes of {advisor.name(access)} that were never written, and they reach {where}"
    label = f"{user.pipe} reads {advisor.extent(access, access.low, access.high)}, where not every byte was written"
    spans = [span_of(record, origin, label)]
    if step != origin:
        spans.append(span_of(record, step, f"{outlet.pipe} {fate}"))
    help = record.launch.language.uninitialized_help or record.launch.target.words.uninitialized_help
    cores = record.core[[item.step for item in exposures]].tolist()
    return make(record, "uninitialized", "warning", message, help, spans, cores)


def unwritten(record: Record, footprints: Footprints) -> Iterator[Finding]:
    """Note the arrays that a finished launch wrote some of."""
    if record.unfinished_cores or record.steps < len(record.instructions) or record.launch.sample:
        return
    for_others_too = {view.array for view in record.launch.views}
    uses = np.bincount(footprints.use_footprint, minlength=len(footprints.accesses))
    stores = np.flatnonzero(footprints.is_global & np.isin(footprints.mode, (WRITE, ATOMIC)))
    arrays = footprints.accesses.column(lambda access: access.array)[stores]
    for index in np.unique(arrays).tolist():
        numbers = stores[arrays == index]
        array, first = record.launch.arrays[index], footprints.accesses[numbers[0]]
        runs, owners = runs_of(footprints.accesses.taken(numbers))
        runs = np.clip(runs, 0, array.data.size)
        written = covered(runs)
        # Bytes that were passed as bytes are counted in the kernel's own type.
        unit = array.dtype.itemsize if array.dtype.itemsize > 1 else first.pattern.dtype.itemsize
        missing = array.data.size - _length(written)
        if not missing or array.name == SYSTEM_WORKSPACE or index in for_others_too:
            continue
        repeats = np.where(footprints.mode[numbers] == ATOMIC, 0, np.minimum(uses[numbers], 2))
        twice = _length(covered(np.repeat(runs, repeats[owners], axis=0), 2)) // unit
        gap = int(written[0, 1]) if len(written) and written[0, 0] == 0 else 0
        message = (
            f"{-(-missing // unit):,} of the {array.data.size // unit:,} elements of `{array.name}` are never written, "
            f"starting at element {gap // unit:,}" + (f"; {twice:,} are written more than once" if twice else "")
        )
        rows = footprints.use_row[np.isin(footprints.use_footprint, numbers)]
        help = record.launch.target.words.unwritten_help
        spans = [span_of(record, int(rows[0]), f"{record.instructions[rows[0]].pipe} writes part of `{array.name}`")]
        yield make(record, "unwritten", "note", message, help, spans, np.unique(record.core[rows]).tolist())


def _length(runs: Array) -> int:
    return int(np.diff(runs).sum())

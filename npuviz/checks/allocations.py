"""Tensors that reach outside the buffer that they were taken from, and contents that are replaced unread.

These apply where a kernel sets room aside for its tensors, as Ascend C's does.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npuviz.checks.advice import named
from npuviz.checks.clocks import Programs
from npuviz.isa.base import Instruction, Severity, Stack
from npuviz.isa.dtypes import Array, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile, round_up
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record
from npuviz.util.phrases import counted

_MAX_FOLLOWED_STEPS = 100_000  # in all, for the notes on unread contents
_MAX_UNREAD = 64

_Span = tuple[str, int, int]  # a memory, and the lowest and highest address in it


def _excess_bytes(record: Record, access: Access) -> int:
    """Past the end of the memory itself, `bounds.py` has more to say."""
    buffer = access.tile
    if not (buffer and buffer.is_allocation and access.pattern.size_bytes):
        return 0
    # A tensor that the kernel placed itself may end inside a block, whose rest nothing else can start in.
    end = round_up((buffer.address or 0) + buffer.size_bytes, BLOCK_BYTES)
    return access.high - end if end < access.high <= record.launch.size_bytes(access) else 0


def overruns(record: Record) -> Iterator[Finding]:
    """Give one finding for each queue or buffer that is written past, and one for each that is only read past."""
    # An element that a template is moved to lies inside its buffer.
    forms, index = record.rows.templates, record.rows.number
    by_owner: dict[tuple[str, str], dict[int, tuple[Access, bool]]] = defaultdict(dict)
    for number, instruction in enumerate(forms):
        for place, access in enumerate(instruction.accesses):
            if access.tile and _excess_bytes(record, access):
                owner = access.tile.name.partition("[")[0], access.tile.declared
                by_owner[owner][number] = access, place >= len(instruction.reads)
    for uses in by_owner.values():
        rows = np.flatnonzero(np.isin(index, [number for number, (_, writes) in uses.items() if writes] or list(uses)))
        row = int(rows[record.issued[rows].argmin()])
        finding = _overrun(record, row, *uses[int(index[row])], np.unique(record.core[rows]).tolist())
        yield replace(finding, step=min(row, record.steps))


def _overrun(record: Record, row: int, access: Access, writes: bool, cores: list[int]) -> Finding:
    instruction, buffer = record.instructions[row], access.tile
    assert buffer and buffer.address is not None
    verb, end = "writes" if writes else "reads", buffer.address + buffer.size_bytes
    message = f"{named(instruction)} {verb} {counted(access.high - end, 'byte')} past the end of `{buffer.name}`"
    if neighbour := _neighbour(record, int(record.core[row]), access, end):
        message += f", into `{neighbour.name}`" if writes else f", from `{neighbour.name}`"
    needed_bytes, dtype = access.high - buffer.address, buffer.dtype
    help = (
        f"it has {buffer.size_bytes:,} bytes, and this needs {needed_bytes:,} "
        f"({counted(-(-needed_bytes // dtype.itemsize), 'element')} of {cpp_name(dtype)}): "
        "make it that large, or the count or the offset smaller. `InitBuffer` counts bytes, not elements"
    )
    label = (
        f"{instruction.pipe} {verb} {access.memory} {access.low:#06x}..{access.high:#06x}, and it ends at {end:#06x}"
    )
    # Lanes that are read and never used are common, and do no harm.
    severity: Severity = "error" if writes else "warning"
    return make(record, "out-of-bounds", severity, message, help, [span_of(record, row, label)], cores)


def _neighbour(record: Record, core: int, access: Access, end: int) -> Tile | None:
    bound = [tile for tiles in record.bindings.get(core, {}).values() for tile in tiles]
    used = [other.tile for form in record.rows.templates for other in form.accesses if other.tile]
    beyond = (
        tile for tile in bound + used if tile.memory == access.memory and end <= (tile.address or 0) < access.high
    )
    return min(beyond, key=lambda tile: tile.address or 0, default=None)


def overwritten(programs: Programs) -> Iterator[Finding]:
    """Note the lines whose every result is replaced before anything has read it."""
    record = programs.record
    if not any(access.tile and access.tile.is_allocation for form in record.rows.templates for access in form.writes):
        return
    lost: dict[Stack, tuple[int, int]] = {}
    used: set[Stack] = set()
    budget = _MAX_FOLLOWED_STEPS
    for program in programs.distinct:
        rows = program.rows[0][np.argsort(program.at)]
        if (budget := budget - len(rows)) < 0:
            return
        _follow(record, rows[record.works[rows]], lost, used)
    for stack, (first, second) in lost.items():
        if stack not in used:
            yield _overwritten(record, first, second)


def _follow(record: Record, rows: Array, lost: dict[Stack, tuple[int, int]], used: set[Stack]) -> None:
    """Go through one core's work, and sort its lines by what becomes of what they write."""
    templates, numbers = record.rows.templates, record.rows.number
    spans = [_spans_of(template) for template in templates]
    unread: dict[int, _Span] = {}
    for row, number in zip(rows.tolist(), numbers[rows].tolist(), strict=True):
        # Only what lies on chip matters here, and of that only an element differs from its template.
        reads, writes, made = (
            _spans_of(record.instructions[row]) if unread and templates[number].element else spans[number]
        )
        if len(unread) > _MAX_UNREAD:
            used.add(templates[numbers[oldest := next(iter(unread))]].stack)
            del unread[oldest]
        for memory, low, high in reads:
            for earlier in [
                at for at, held in unread.items() if held[1] < high and low < held[2] and held[0] == memory
            ]:
                used.add(templates[numbers[earlier]].stack)
                del unread[earlier]
        for memory, low, high in writes:
            for earlier in [
                at for at, held in unread.items() if low <= held[1] and held[2] <= high and held[0] == memory
            ]:
                lost.setdefault(templates[numbers[earlier]].stack, (earlier, row))
                del unread[earlier]
        if made:
            unread[row] = made
    used.update(record.instructions[row].stack for row in unread if record.instructions[row].stack not in lost)


def _makes_contents(instruction: Instruction) -> bool:
    """A fill is often only a precaution, and a call with several results may be wanted for just one."""
    buffer = instruction.writes[0].tile if len(instruction.writes) == 1 else None
    return bool(buffer and buffer.is_allocation and instruction.reads and instruction.origin == "call")


def _spans_of(step: Instruction) -> tuple[list[_Span], list[_Span], _Span | None]:
    """Give what a step reads; what it writes with no gaps; and the contents that it makes, if any."""

    def span(access: Access) -> _Span:
        return access.memory, access.low, access.high

    solid = [span(access) for access in step.writes if len(access.pattern.runs) == 1]
    return [*map(span, step.reads)], solid, span(step.writes[0]) if _makes_contents(step) else None


def _overwritten(record: Record, first: int, second: int) -> Finding:
    one, other = record.instructions[first], record.instructions[second]
    name = one.writes[0].tile.name if one.writes[0].tile else ""
    message = f"{named(other)} overwrites `{name}` before anything has read what {named(one)} put there"
    spans = [span_of(record, first, f"{one.pipe} writes it"), span_of(record, second, f"{other.pipe} writes it again")]
    help = "if both results are wanted, give one of them another tensor; if not, remove the first call"
    return make(record, "overwritten", "note", message, help, spans, [int(record.core[first])])

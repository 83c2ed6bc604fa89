"""Accesses that reach outside their buffer or array."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npuviz.checks import wraps
from npuviz.checks.advice import named
from npuviz.isa.base import Severity, Stack
from npuviz.isa.operands import GM, Access, array_address
from npuviz.isa.pattern import merge_runs
from npuviz.isa.relocation import moves
from npuviz.isa.runs import numbered, runs_of
from npuviz.record.finding import Finding, Span, make, span_of
from npuviz.record.steps import Record
from npuviz.util.phrases import counted


def out_of_bounds(record: Record) -> Iterator[Finding]:
    """Give one finding per array and line; and on chip, one per tile, with every line that uses it."""
    sizes: dict[tuple[str, int], int] = {}

    def is_outside(access: Access, least: int = 0, greatest: int = 0) -> bool:
        size = sizes.get(access[:2]) or sizes.setdefault(access[:2], record.launch.size_bytes(access))
        return (access.high + greatest > size or access.low + least < 0) and access.pattern.size_bytes > 0

    table = record.rows
    reaches_out = [
        any(is_outside(access, *(shifts if moves(template, access) else ())) for access in template.accesses)
        for template, shifts in zip(table.templates, table.shift_range, strict=True)
    ]
    if not any(reaches_out):
        return
    suspects = np.flatnonzero(np.array(reaches_out)[table.number])
    firsts, places = numbered(table.number[suspects], table.shift[suspects])
    index = np.full(len(table), -1)
    index[suspects] = places
    by_line: dict[tuple[Stack, str, int], dict[int, Access]] = defaultdict(dict)
    for number, instruction in enumerate(table.passing(suspects[firsts])):
        for access in filter(is_outside, instruction.accesses):
            by_line[instruction.stack, access.memory, access.array].setdefault(number, access)
    by_cause = defaultdict(list)
    for line, accesses in by_line.items():
        rows = np.flatnonzero(np.isin(index, list(accesses)))
        tile = accesses[int(index[rows[0]])].tile
        by_cause[(tile.name, tile.declared, tile.address) if tile else line].append((rows, list(accesses.values())))
    for lines in by_cause.values():
        lines.sort(key=lambda line: record.issued[line[0][0]])
        texts = [_texts(record, int(rows[0]), accesses) for rows, accesses in lines]
        (message, span, help), cores = texts[0], np.unique(record.core[np.concatenate([rows for rows, _ in lines])])
        kind, severity = _verdict(record, lines[0][1])
        if severity == "warning":
            help += ". It stays inside the bytes that the allocator adds, so on a device it would go unnoticed"
        finding = make(record, kind, severity, message, help, [text[1] for text in texts], cores.tolist())
        yield replace(finding, step=record.steps if span.step is None else span.step)


def _texts(record: Record, row: int, accesses: list[Access]) -> tuple[str, Span, str]:
    instruction, access = record.instructions[row], accesses[0]
    verb = "reads" if access in instruction.reads and access not in instruction.writes else "writes"
    message, label, help = _in_array(record, accesses) if access.memory == GM else _on_chip(record, access)
    size_bytes = record.launch.size_bytes(access)
    if size_bytes and (wrap := wraps.explanation(access, size_bytes)):
        message, help = f"{message}: {wrap}", f"{wraps.WIDEN_HELP}; and {help}"
    return f"{named(instruction)} {verb} {message}", span_of(record, row, f"{instruction.pipe} {verb} {label}"), help


def _on_chip(record: Record, access: Access) -> tuple[str, str, str]:
    size = record.launch.size_bytes(access)
    where = f"{access.high - size:,} bytes past the end" if access.low >= 0 else "before the start"
    what = f"`{access.tile.name}` " if access.tile else ""
    return (
        f"{what}{where} of {access.memory}, which has {size // 1024} KiB on {record.launch.target.name}",
        f"{access.memory} {access.low:#06x}..{access.high:#06x}",
        f"a tile's address plus its size must not exceed {size:#x}",
    )


def _in_array(record: Record, accesses: list[Access]) -> tuple[str, str, str]:
    first = accesses[0]
    if not 0 <= first.array < len(record.launch.arrays):
        return _in_no_array(record, first)
    array, unit = record.launch.arrays[first.array], first.pattern.dtype.itemsize
    if array.placed and array.placed.is_freed:
        help = "free it only after the last launch that uses it"
        return f"`{array.name}` after its memory has been freed", f"{array.name}[{first.low // unit}:]", help
    runs = merge_runs(runs_of(accesses)[0])
    before = int(np.diff(np.minimum(runs, 0)).sum())
    after = int(np.diff(np.maximum(runs, array.data.size)).sum())
    counts = [
        (-(-size // unit), where) for size, where in ((before, "before the start"), (after, "past the end")) if size
    ]
    amounts = " and ".join(f"{counted(count, 'element')} {where}" for count, where in counts)
    return (
        f"{amounts} of `{array.name}`, which has {array.data.size // unit:,}",
        f"{array.name}[{first.low // unit}:{-(-first.high // unit)}]",
        "check the offset against the array's length, block_dim and the size of the last tile",
    )


def _verdict(record: Record, accesses: list[Access]) -> tuple[str, Severity]:
    """Give the kind and the severity of one line's accesses to one array or buffer."""
    first, arrays = accesses[0], record.launch.arrays
    if first.memory == GM and 0 <= first.array < len(arrays) and (placed := arrays[first.array].placed):
        if placed.is_freed:
            return "use-after-free", "error"
        end = arrays[first.array].data.size + placed.spare_bytes
        if all(access.low >= 0 and access.high <= end for access in accesses):
            return "out-of-bounds", "warning"
    return "out-of-bounds", "error"


def _in_no_array(record: Record, access: Access) -> tuple[str, str, str]:
    pointer = array_address(access.array) + access.low
    allocations = {
        array.placed.address: array for array in record.launch.arrays if array.placed and not array.placed.is_freed
    }
    if access.array < 0 or not allocations:
        help = "check the pointer; an argument of None is a null pointer"
        return "through a pointer that leads to no array", "here", help
    address = min(allocations, key=lambda start: abs(start - pointer))
    nearest = allocations[address]
    return (
        f"through a pointer to {pointer:#x}, which lies in no allocation; "
        f"the nearest is `{nearest.name}`, {nearest.data.size:,} bytes at {address:#x}",
        "here",
        "check the pointer. A kernel cannot reach the host's memory: copy that to the device, and pass the copy",
    )

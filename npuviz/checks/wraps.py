"""Offsets that have wrapped in 32 bits. Scalar arithmetic is not recorded, so they are told by where they land."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from npuviz.checks.advice import named
from npuviz.isa.base import Stack
from npuviz.isa.operands import GM, Access
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record

_SPAN = 1 << 32
_FAR = 1 << 24  # further outside than a slip in an index leads
WIDEN_HELP = "work the offset out in 64 bits: cast to `int64_t` before the first product or difference"


def explanation(access: Access, size_bytes: int) -> str:
    """Say how an access outside a buffer of this size came of a wrap, if it looks so."""
    for unit_bytes, unit in ((access.pattern.dtype.itemsize, "elements"), (1, "bytes")):
        offset, size = access.address // unit_bytes, size_bytes // unit_bytes
        if -_SPAN // 2 <= offset < 0 and offset + _SPAN < size:
            return f"an offset of {offset + _SPAN:,} {unit} has wrapped to {offset:,} in a signed 32-bit integer"
        if offset >= size and abs(offset - _SPAN) <= max(min(size, _SPAN // 2), _FAR):
            if offset < _SPAN:
                return f"an offset of {offset - _SPAN:,} {unit} has wrapped to {offset:,} in an unsigned 32-bit integer"
            return f"its offset is 2^32 {unit} too large, so part of it has wrapped in an unsigned 32-bit integer"
    offset = access.address // access.pattern.dtype.itemsize
    if _FAR <= -offset <= _SPAN // 2 and -access.address > size_bytes:
        return f"its offset of {offset:,} elements has probably wrapped in a signed 32-bit integer"
    return ""


def inside_arrays(record: Record) -> Iterator[Finding]:
    """Report the lines that go through an array in even strides, and then fall back by exactly 2^32."""
    large = {number for number, array in enumerate(record.launch.arrays) if array.data.size > _SPAN}
    if not large:
        return
    visits: dict[tuple[Stack, int, int], list[tuple[int, int]]] = defaultdict(list)
    for row in np.lexsort((record.issued, record.core)).tolist():
        instruction = record.instructions[row]
        for access in instruction.reads + instruction.writes:
            if access.memory == GM and access.array in large and access.low >= 0:
                visits[instruction.stack, access.array, access.pattern.dtype.itemsize].append((row, access.address))
    for (_, array, itemsize), places in visits.items():
        rows, addresses = np.array(places).T
        strides = np.diff(addresses)
        for unit_bytes, unit in ((itemsize, "elements"), (1, "bytes")):
            falls = np.flatnonzero((strides < 0) & np.isin(strides + _SPAN * unit_bytes, strides[strides > 0]))
            if len(falls):
                row, offset = int(rows[falls[0] + 1]), int(addresses[falls[0] + 1]) // unit_bytes
                message = (
                    f"{named(record.instructions[row])} falls back to the start of `{record.launch.arrays[array].name}`"
                    f": an offset of {offset + _SPAN:,} {unit} has wrapped to {offset:,} in an unsigned 32-bit integer"
                )
                spans, cores = [span_of(record, row, "here")], record.core[rows[falls + 1]].tolist()
                yield make(record, "wrapped-offset", "warning", message, WIDEN_HELP, spans, cores)
                break

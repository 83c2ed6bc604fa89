"""printf, TPRINT and DumpTensor."""

import re
from dataclasses import replace
from enum import IntEnum

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction
from npuviz.isa.coded import HIF8, PAIRS, decode
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import OnChip, Tensor, Tile
from npuviz.isa.table import Call, choices, declare, instruction, shape_text

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d*)(\.\*|\.\d*|)(hh|h|ll|[lLjzt]|)(.?)", re.DOTALL)
_BITS = {"hh": 8, "h": 16, "": 32}
_MAX_WIDTH = 1000
_MAX_DUMPED = 1 << 20


@choices
class PrintFormat(IntEnum):
    Width8_Precision4 = 0
    Width8_Precision2 = 1
    Width10_Precision6 = 2


def formatted(format: str | bytes, *values: float | str | bytes) -> str:
    """Format as C does. A conversion that has no value, or one of the wrong sort, stays as it is written."""
    remaining = (value.decode(errors="replace") if isinstance(value, bytes) else value for value in (format, *values))

    def number(spelled: str) -> int:
        return max(-_MAX_WIDTH, min(int(next(remaining) if spelled == "*" else spelled or 0), _MAX_WIDTH))

    def convert(match: re.Match[str]) -> str:
        flags, width, precision, length, letter = match.groups()
        if letter == "%":
            return letter
        try:
            start = f"%{flags}{number(width) or ''}" + (f".{number(precision[1:])}" if precision else "")
            value = next(remaining)
            if letter in "aA":
                return float(value).hex()
            if letter == "p":
                return f"{int(value) % 2**64:#x}"
            if letter in "diuoxX":
                size = 2 ** _BITS.get(length, 64)
                value = (int(value) + size // 2) % size - size // 2 if letter in "di" else int(value) % size
            return (start + letter) % value
        except (StopIteration, TypeError, ValueError, OverflowError):
            return match[0]

    return _CONVERSION.sub(convert, str(next(remaining)))


@instruction(pipe="S")
def printf(call: Call, format: str, *values: float | str) -> Instruction:
    """Print as C does. The text appears once, when the launch ends."""
    text = formatted(format, *values)
    return Instruction("S", call.target.costs.scalar_access_cycles, f"prints {text!r:.60}", prints=text)


@instruction(pipe="S")
def TPRINT(call: Call, src: Tile | Tensor, *, format: int = 0) -> list[Instruction]:
    """Wait for every pipe, then print a tile's valid region or a tensor."""
    call.insist(0 <= format < len(PrintFormat), f"has no format {format}")
    if src.dtype in PAIRS:
        raise call.unsupported("of 4-bit floats")
    if isinstance(src, Tile):
        access, place = src.valid_region(), f"{src.memory} {src.address:#06x}"
    else:
        access, place = src.strided(src.shape, src.strides, 4), "global memory"
    title = f"{src.name}: {shape_text(access.pattern.shape)} {dtypes.cpp_name(src.dtype)} in {place}\n"
    width, digits = ((8, 4), (8, 2), (10, 6))[format]
    is_float = dtypes.is_float(src.dtype) or src.dtype == HIF8
    cell = f"%{width}.{digits}f" if is_float else f"%{width}d"
    costs = call.target.costs
    step = Instruction("S", costs.scalar_access_cycles, f"prints {src.name}", reads=(access,))

    def with_text(values: Array) -> Instruction:
        rows = (decode(values).astype(np.float64) if is_float else values).tolist()
        return replace(step, prints=title + "".join(" ".join(cell % value for value in row) + "\n" for row in rows))

    barrier = Instruction("S", costs.sync_cycles, "passes a barrier on all pipes", barrier="core")
    return [barrier, replace(step, resolve=with_text)]


def _dump_tensor(call: Call, src: OnChip | Tensor, label: int, count: int, row_length: int) -> list[Instruction]:
    call.insist(count <= _MAX_DUMPED, f"is asked for {count:,} elements", f"print at most {_MAX_DUMPED:,} at once")
    if isinstance(src, OnChip):
        call.insist(src.memory in ("UB", "L1", "L0C"), f"cannot print `{src.name}`, which is in {src.memory}")
        call.require_aligned(src, 32)
    place = src.memory if isinstance(src, OnChip) else "GM"
    title = f"{call.name}: desc={label}, {count} {dtypes.cpp_name(src.dtype)} of {src.name} in {place}\n"
    costs = call.target.costs
    step = Instruction("S", costs.scalar_access_cycles, f"prints {src.name}", (src.strided((1, count), (0, 1), 1),))

    def with_text(values: Array) -> Instruction:
        numbers = (values.astype(np.float64) if dtypes.is_float(src.dtype) else values).reshape(-1).tolist()
        cells = [f"{number:g}" if isinstance(number, float) else str(number) for number in numbers]
        width = row_length or count or 1
        rows = (", ".join(cells[start : start + width]) for start in range(0, count, width))
        return replace(step, prints=title + "".join(f"[{row}]\n" for row in rows))

    barrier = Instruction("S", costs.sync_cycles, "passes a barrier on all pipes", barrier="core")
    return [barrier, replace(step, resolve=with_text)]


declare("dump tensor", "S", "Wait for every pipe, then print a tensor's first elements.", _dump_tensor)

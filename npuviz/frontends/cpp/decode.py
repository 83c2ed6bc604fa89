"""Turns the records of include/npuviz/abi.hpp into instructions."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from npuviz.errors import UnsupportedError
from npuviz.frontends.cpp.build import Build
from npuviz.frontends.program import SUBBLOCK_NOTE, Request, endless_loop
from npuviz.isa import catalog
from npuviz.isa.base import NOWHERE, Binding, Item, Problem, Remark, Stack
from npuviz.isa.control import scalar
from npuviz.isa.dtypes import DType
from npuviz.isa.operands import GM, LAYOUTS, MEMORY_OF_TILE_TYPE, Tensor, Tile, locate
from npuviz.targets import Target

_TILE, _TENSOR, _SIGNED, _UNSIGNED, _REAL, _BYTES, _KEYWORD = range(1, 8)
_WORD = struct.Struct("<q")
_HEAD = struct.Struct("<q24sq")
_TILE_FIELDS = struct.Struct("<8s13q")
_TENSOR_FIELDS = struct.Struct("<8s12q")
_NUMBERS = {_SIGNED: _WORD, _UNSIGNED: struct.Struct("<Q"), _REAL: struct.Struct("<d")}
_TILE_TYPES = "Vec Mat Left Right Acc Bias Scaling ScaleLeft ScaleRight Ctrl".split()
_BLOCK_LAYOUTS, _BOX_LAYOUTS = ("RowMajor", "ColMajor"), ("NoneBox", "RowMajor", "ColMajor")
_TENSOR_LAYOUTS = (
    "ND DN NZ SCALE MX_A_ND MX_A_DN MX_A_ZZ MX_B_ND MX_B_DN MX_B_NN HIF4_A_ZZ HIF4_B_NN "
    "NC1HWC0 GNC1HWC0 NCHW GNCHW NHWC NDC1HWC0 NCDHW FRACTAL_Z FRACTAL_Z_S16S8 FRACTAL_Z_3D MAX"
).split()
_MAX_REMEMBERED = 1 << 16

_POINTER_HELP = "check the pointer, and the index added to it"
_STOPS = {
    "wild pointer": Problem(
        "out-of-bounds", "a pointer to {:#x} is used, which lies in no array or buffer", _POINTER_HELP
    ),
    "stack overflow": Problem("limit", "the call stack overflowed", "look for endless recursion or a huge local array"),
    "assert": Problem("trap", "an `assert` failed"),
    "abort": Problem("trap", "the kernel called `abort`"),
}
_TRAPS = {
    "MEMORY_OUT_OF_BOUNDS": Problem(
        "out-of-bounds", "a local array or pointer is used far outside its bounds", _POINTER_HELP
    ),
    "STACK_OVERFLOW": _STOPS["stack overflow"],
    "INTEGER_DIVISION_BY_ZERO": Problem("trap", "an integer is divided by zero"),
    "INTEGER_OVERFLOW": Problem("trap", "an integer division overflows"),
    "UNREACHABLE": Problem("trap", "the kernel trapped, or a function that must return a value did not"),
}
_BAD_CALL = Problem("out-of-bounds", "the kernel called through a bad function pointer", _POINTER_HELP)
_CORRUPT = Problem(
    "out-of-bounds", "the kernel wrote outside a local array, and overwrote its own state", _POINTER_HELP
)


class Call(NamedTuple):
    name: str
    stack: Stack
    operands: list[Any]
    options: dict[str, Any]


def records(batch: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(batch):
        size_bytes = max(8 * _WORD.unpack_from(batch, at)[0], 8)
        yield batch[at : at + size_bytes]
        at += size_bytes


def _text(raw: bytes) -> str:
    return raw.rstrip(b"\0").decode()


class Decoder:
    """Decodes for all the cores of one kind. Equal records, as loops and cores make them, are decoded once."""

    def __init__(self, build: Build, target: Target, kind: str, request: Request) -> None:
        self._build = build
        self._target = target
        self._kind = kind
        self._request = request
        self._known: dict[bytes, Sequence[Item]] = {}

    def items(self, batch: bytes, trap: str = "") -> list[Item]:
        items: list[Item] = []
        for record in records(batch):
            decoded = self._known.get(record)
            if decoded is None:
                try:
                    call = self.parse(record)
                except (struct.error, LookupError, UnicodeDecodeError, OverflowError, MemoryError):
                    return [*items, Remark(_CORRUPT, (), "core")]
                if call.name == "trap":
                    return [*items, self._trap(trap, call.stack)]
                if len(self._known) > _MAX_REMEMBERED:
                    self._known.clear()
                decoded = self._known[record] = self._meaning(call)
            items += decoded
        return [*items, self._trap(trap, ())] if trap else items

    def _trap(self, trap: str, stack: Stack) -> Remark:
        if trap == "OUT_OF_FUEL":
            return Remark(endless_loop(self._request), stack, "launch")
        return Remark(_TRAPS.get(trap, _BAD_CALL), stack, "core")

    def _meaning(self, call: Call) -> Sequence[Item]:
        name, stack, operands, options = call
        if name == "TASSIGN":
            return [Binding(operands[0])] if operands[0].memory in self._target.kinds[self._kind].memories else []
        if name == "get_subblockid":
            return (
                [Remark(SUBBLOCK_NOTE, stack)] if self._request.inferred and self._request.core_type == "vector" else []
            )
        if name in _STOPS:
            stop = _STOPS[name]
            return [Remark(Problem(stop.kind, stop.message.format(*operands), stop.help), stack, "core")]
        if name == "host access":
            raise refusal(stack, "a host wrapper that reads or writes an array itself; use the kernel as the entry")
        if name in (scalar.LOAD, scalar.STORE):
            in_ub = locate(operands[0])[0] < 0
            place = ("UB", f"UB {operands[0]:#06x}") if in_ub else (GM, self._request.array_name(operands[0]))
            operands = [*place, *operands]
        if name not in catalog.INSTRUCTIONS:
            return [Remark(_CORRUPT, stack, "core")]
        return catalog.build(name, operands, options, self._target, self._kind, stack)

    def parse(self, record: bytes) -> Call:
        _, name, depth = _HEAD.unpack_from(record)
        sites = struct.unpack_from(f"<{depth}q", record, _HEAD.size)
        call = Call(_text(name), tuple(self._build.sites[site] for site in sites), [], {})
        at, keyword = _HEAD.size + 8 * depth, ""
        value: Any
        while at < len(record):
            (tag,), at = _WORD.unpack_from(record, at), at + 8
            if tag == _KEYWORD:
                keyword, at = _text(record[at : at + 16]), at + 16
                continue
            if tag == _TILE:
                value, at = self._tile(call.stack, *_TILE_FIELDS.unpack_from(record, at)), at + _TILE_FIELDS.size
            elif tag == _TENSOR:
                value, at = self._tensor(call.stack, *_TENSOR_FIELDS.unpack_from(record, at)), at + _TENSOR_FIELDS.size
            elif tag == _BYTES:
                (size_bytes,) = _NUMBERS[_UNSIGNED].unpack_from(record, at)
                value, at = record[at + 8 : at + 8 + size_bytes], at + 8 + -(-size_bytes // 8) * 8
            else:
                (value,), at = _NUMBERS[tag].unpack_from(record, at), at + 8
            if keyword:
                call.options[keyword], keyword = value, ""
            else:
                call.operands.append(value)
        return call

    def _tile(self, stack: Stack, dtype: bytes, *fields: int) -> Tile:
        sort, rows, cols, blocks, box, box_bytes, pad, compact, address, valid_rows, valid_cols, variable, offset = (
            fields
        )
        tile_type = _TILE_TYPES[sort]
        declared, names = self._build.variables[variable] if variable >= 0 else ("", {})
        if compact > 1:
            raise refusal(stack, "CompactMode::RowPlusOne or RowAlignedPadding")
        return Tile(
            names.get(str(offset)) or (f"{tile_type} tile" if address == -1 else f"{tile_type}@{address:#06x}"),
            declared,
            MEMORY_OF_TILE_TYPE.get(tile_type, tile_type),
            None if address == -1 else address,
            _dtype(stack, dtype),
            *(rows, cols, valid_rows, valid_cols),
            LAYOUTS[_BLOCK_LAYOUTS[blocks], _BOX_LAYOUTS[box]],
            *(box_bytes, pad, bool(compact)),
        )

    def _tensor(self, stack: Stack, dtype: bytes, layout: int, pointer: int, *extents: int) -> Tensor:
        name = self._request.array_name(pointer)
        return Tensor(name, pointer, _dtype(stack, dtype), extents[:5], extents[5:], _TENSOR_LAYOUTS[layout])


def _dtype(stack: Stack, name: bytes) -> DType:
    try:
        return np.dtype(_text(name))
    except TypeError:
        raise refusal(stack, "this element type in a tile or a tensor") from None


def refusal(stack: Stack, what: str) -> UnsupportedError:
    frame = stack[0] if stack else NOWHERE
    return UnsupportedError(f"{frame.file}:{frame.line}: npuviz does not model {what}")

"""Instructions and micro-ops as bits."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from npuviz.isa.dtypes import U32, Array
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number
from npuviz.vta.chip import Config, Sram, srams
from npuviz.vta.isa.fields import DEPENDENCY_BITS, WIDENED, Alu, Finish, Gemm, Load, Operation, Store, Transfer, Unknown

INSTRUCTION_BYTES = 16
ENCODINGS = ("new", "old")

_OPCODES = (Load, Store, Gemm, Finish, Alu)
_MEMORIES = ("UOP", "WGT", "INP", "ACC", "OUT", WIDENED)
_ALU_OPS = ("MIN", "MAX", "ADD", "SHR", "MUL")
_IMMEDIATE_BITS = 16

_Layout: TypeAlias = Mapping[str, tuple[int, int]]  # first bit and width, by field


def _packed(what: str, total: int, widths: Mapping[str, int]) -> _Layout:
    """Place bit fields as C does: one that would cross a 64-bit boundary starts there."""
    layout, at = {}, 0
    for name, width in widths.items():
        at = 64 if at < 64 < at + width else at
        layout[name] = (at, width)
        at += width
    if at > total:
        raise ArgumentError(f"the configuration's buffers are too deep: {what} would need {at} bits, but has {total}")
    return layout


def _pair(name: str, width: int) -> dict[str, int]:
    return {f"{name}[0]": width, f"{name}[1]": width}


def _name(names: Sequence[str], number: int) -> str:
    return names[number] if number < len(names) else f"#{number}"


class Encoding:
    """The bit fields of one configuration. The old encoding has two bits, not three, for a memory or an ALU op."""

    def __init__(self, config: Config, name: str) -> None:
        if not isinstance(name, str) or name not in ENCODINGS:
            raise ArgumentError(f'encoding must be "new" or "old", not {name!r}')
        self.config, self.is_old = config, name == "old"
        self.srams = srams(config)
        inp, wgt, acc, uop = (self.srams[memory].depth.bit_length() - 1 for memory in ("INP", "WGT", "ACC", "UOP"))
        code = 2 if self.is_old else 3
        head = {"opcode": 3, **dict.fromkeys(DEPENDENCY_BITS, 1)}
        transfer = head | {"memory": code, "sram": 16, "dram": 32, "y_size": 16, "x_size": 16, "x_stride": 16}
        transfer |= _pair("y_pad", 4) | _pair("x_pad", 4)
        loop = head | {"reset": 1, "uop_begin": uop, "uop_end": uop + 1, "iter_out": 14, "iter_in": 14}
        loop |= _pair("dst", acc)
        alu = loop | _pair("src", inp if self.is_old else acc) | {"op": code, "use_imm": 1, "imm": _IMMEDIATE_BITS}
        widths = {Load: transfer, Store: transfer, Gemm: loop | _pair("src", inp) | _pair("wgt", wgt), Alu: alu}
        self._layouts = {
            sort: _packed(sort.__name__.upper(), 8 * INSTRUCTION_BYTES, widths.get(sort, head))
            for sort in (*_OPCODES, Unknown)
        }
        self._uop = _packed("a micro-op", 32, {"dst": acc, "src": inp if self.is_old else max(inp, acc), "wgt": wgt})

    @cached_property
    def in_dram(self) -> Mapping[str, Sram]:
        """The form that each memory's elements have in DRAM."""
        return {**self.srams, WIDENED: self.srams["ACC"]._replace(dtype=self.srams["INP"].dtype)}

    def _unit(self, memory: str) -> int:
        return self.in_dram[memory].element_bytes if memory in self.in_dram else 1

    def decode(self, data: bytes) -> list[Operation]:
        count, left = divmod(len(data), INSTRUCTION_BYTES)
        if left:
            raise ArgumentError(
                f"the stream is truncated: an instruction has {INSTRUCTION_BYTES} bytes, and its {len(data):,} bytes "
                f"are {count:,} of them and {left} more"
            )
        starts = range(0, len(data), INSTRUCTION_BYTES)
        return [self._decoded(int.from_bytes(data[at : at + INSTRUCTION_BYTES], "little")) for at in starts]

    def _decoded(self, word: int) -> Operation:
        sort = _OPCODES[word & 7] if word & 7 < len(_OPCODES) else Unknown
        fields: dict[str, Any] = {}
        for name, (at, width) in self._layouts[sort].items():
            value = word >> at & (1 << width) - 1
            stem, is_pair, _ = name.partition("[")
            fields[stem] = (*fields.get(stem, ()), value) if is_pair else value
        fields.update((name, bool(fields[name])) for name in (*DEPENDENCY_BITS, "reset") if name in fields)
        if sort is not Unknown:
            del fields["opcode"]
        if issubclass(sort, Transfer):
            fields["memory"] = "OUT" if sort is Store and self.is_old else _name(_MEMORIES, fields["memory"])
            fields["dram"] *= self._unit(fields["memory"])
        if sort is Alu:
            del fields["reset"]
            signed = fields["imm"] - (fields["imm"] >> _IMMEDIATE_BITS - 1 << _IMMEDIATE_BITS)
            fields.update(op=_name(_ALU_OPS, fields["op"]), imm=signed if fields.pop("use_imm") else None)
        return sort(**fields)

    def encode(self, operation: Operation) -> bytes:
        if (sort := type(operation)) not in self._layouts:
            raise ArgumentError(f"{operation!r:.60} is not a Load, Store, Gemm, Alu or Finish")
        layout, fields = self._layouts[sort], dict(vars(operation))
        if sort is not Unknown:
            fields["opcode"] = _OPCODES.index(sort)
        if isinstance(operation, Transfer):
            names = _MEMORIES if sort is Store else _MEMORIES[: 1 << layout["memory"][1]]
            number = _number("memory", names, operation.memory)
            unit = self._unit(operation.memory)
            if not isinstance(operation.dram, Integral) or operation.dram % unit:
                raise ArgumentError(
                    f"`dram` must be a multiple of {unit}, the bytes of an element of {operation.memory}"
                )
            fields.update(memory=number % 4 if self.is_old else number, x_stride=operation.stride)
            fields["dram"] //= unit
        if isinstance(operation, Alu):
            half = 1 << _IMMEDIATE_BITS - 1
            imm = whole_number("`imm`", operation.imm or 0, half - 1, lowest=-half, allow_bool=True)
            op = _number("op", _ALU_OPS[: 1 << layout["op"][1]], operation.op)
            fields.update(reset=0, op=op, use_imm=operation.imm is not None, imm=imm % (2 * half))
        return _word(layout, fields).to_bytes(INSTRUCTION_BYTES, "little")

    def encode_uop(self, indices: Sequence[int]) -> int:
        if not isinstance(indices, Sequence | np.ndarray) or not 1 <= len(indices) <= len(self._uop):
            raise ArgumentError(f"a micro-op is (dst, src, wgt), not {indices!r:.60}")
        return _word(self._uop, dict(zip(self._uop, (*indices, 0, 0), strict=False)))

    def decode_uops(self, words: Array) -> Array:
        """Give three rows: the indices dst, src and wgt."""
        bits = words.ravel().astype(U32).astype(np.int64)
        return np.stack([bits >> at & (1 << width) - 1 for at, width in self._uop.values()])


def _number(field: str, names: Sequence[str], name: str) -> int:
    if name not in names:
        raise ArgumentError(f"in this encoding, `{field}` must be one of {', '.join(names)}, not {name!r}")
    return names.index(name)


def _word(layout: _Layout, fields: Mapping[str, Any]) -> int:
    word = 0
    for name, (at, width) in layout.items():
        stem, is_pair, place = name.partition("[")
        value = fields[stem]
        if is_pair:
            if not isinstance(value, Sequence) or len(value) != 2:
                raise ArgumentError(f"`{stem}` must be a pair of numbers, not {value!r}")
            value = value[int(place[0])]
        word |= whole_number(f"`{name}`", value, (1 << width) - 1, allow_bool=True) << at
    return word

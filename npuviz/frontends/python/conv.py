"""A Python kernel's ConvTile, and TIMG2COL with the registers that it reads. conv.hpp is its twin in C++."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

from numpy.typing import DTypeLike

from npuviz.frontends.python.calls import function_for
from npuviz.frontends.python.operands import Layout, Tile, TileType, element_bits, element_type
from npuviz.frontends.python.tracing import Tracer, current
from npuviz.isa import operands
from npuviz.isa.catalog import INSTRUCTIONS
from npuviz.isa.operands import MEMORY_OF_TILE_TYPE

SetFmatrixMode = IntEnum("SetFmatrixMode", "FMATRIX_A_AUTO FMATRIX_B_AUTO FMATRIX_A_MANUAL FMATRIX_B_MANUAL", start=0)
_MANUAL = SetFmatrixMode.FMATRIX_A_MANUAL
_FILTER = ("FilterH", "FilterW", "StrideH", "StrideW", "DilationH", "DilationW", "ChannelSize", "Transpose")
_DEFAULTS = dict.fromkeys((*_FILTER[:6], "RepeatTime"), 1) | dict.fromkeys(
    ("ChannelSize", "Transpose", "FmapH", "FmapW", "PadValue", "DstStride", "DstMposition"), 0
)


class ConvTile(Tile):
    """A tile in a convolution layout. It has C++'s setters and getters: `SetFmapH`, `SetFilterW`, `SetStrideH`..."""

    def __init__(
        self, loc: TileType, dtype: DTypeLike, layout: Layout, shape: Sequence[int], *, name: str | None = None
    ) -> None:
        memory, extents = MEMORY_OF_TILE_TYPE[TileType(loc).name], tuple(map(operator.index, shape))
        if not 1 <= len(extents) <= 6 or min(extents) < 1:
            raise ValueError(f"a ConvTile's shape is one to six positive numbers, not {extents}")
        self._tile = operands.conv_tile(name or "", "", memory, None, element_type(dtype), Layout(layout).name, extents)
        self.Rows, self.Cols, self.DType = self._tile.rows, self._tile.cols, self._tile.dtype
        self._settings: dict[str, Any] = dict(_DEFAULTS)
        self._borders = [0, 0, 0, 0]

    def SetPadList(self, side: int, value: int) -> None:
        """Set the border on the left (0), right (1), top (2) or bottom (3)."""
        self._borders[side] = operator.index(value)

    def SetPadListArray(self, values: Sequence[int]) -> None:
        self._borders[:] = (operator.index(values[side]) for side in range(4))

    def __settings__(self) -> dict[str, Any]:
        """Give what the setters have set, for the calls that load it into registers."""
        return self._settings | {"PadList": tuple(self._borders)}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, setting = name[:3], name[3:]
        if setting not in _DEFAULTS or verb not in ("Get", "Set"):
            raise AttributeError(f"a ConvTile has no {name!r}")
        if verb == "Get":
            return lambda: self._settings[setting]
        convert = float if setting == "PadValue" else operator.index
        return lambda value: self._settings.update({setting: convert(value)})


@dataclass
class _Registers:
    size_and_borders: tuple[int, ...] = (0,) * 6
    pad_bits: int = 0
    repeat: tuple[int, ...] = (1, 0, 0)


_REGISTERS: WeakKeyDictionary[Tracer, tuple[_Registers, _Registers]] = WeakKeyDictionary()


def _registers(mode: int) -> tuple[_Registers, _Registers]:
    """Give this core's set A or B, and the set with its padding and repeat registers, which both may share."""
    tracer = current()
    sets = _REGISTERS.setdefault(tracer, (_Registers(), _Registers()))
    return sets[mode % 2], sets[0 if tracer.target.rules.img2col_shares_registers else mode % 2]


def _settings(op: str, src: ConvTile, *names: str) -> tuple[Any, ...]:
    if not isinstance(src, ConvTile):
        raise TypeError(f"`src` of {op} must be a ConvTile, not {type(src).__name__}")
    settings = src.__settings__()
    return tuple(settings[name] for name in names)


def SETFMATRIX(src: ConvTile, *, mode: int = _MANUAL) -> None:
    """Give TIMG2COL the feature map's size and borders from a ConvTile. Not a step."""
    height, width, borders = _settings("SETFMATRIX", src, "FmapH", "FmapW", "PadList")
    if mode >= _MANUAL:
        _registers(mode)[0].size_and_borders = (height, width, *borders)


def SET_IMG2COL_PADDING(src: ConvTile, *, mode: int = _MANUAL) -> None:
    """Give TIMG2COL the value of the borders from a ConvTile. Not a step."""
    (value,) = _settings("SET_IMG2COL_PADDING", src, "PadValue")
    if mode >= _MANUAL:
        _registers(mode)[1].pad_bits = element_bits(value, src.DType)


def SET_IMG2COL_RPT(src: ConvTile, *, mode: int = _MANUAL) -> None:
    """Give TIMG2COL its repeat settings from a ConvTile. A5 needs them for the stride of the result. Not a step."""
    repeat = _settings("SET_IMG2COL_RPT", src, "RepeatTime", "DstStride", "DstMposition")
    if mode >= _MANUAL:
        _registers(mode)[1].repeat = repeat


def TIMG2COL(dst: Tile, src: ConvTile, pos_m: int = 0, pos_k: int = 0, *, mode: int = _MANUAL) -> None:
    geometry, tracer = _settings("TIMG2COL", src, *_FILTER), current()
    if not isinstance(dst, Tile):
        raise TypeError(f"`dst` of TIMG2COL must be a Tile, not {type(dst).__name__}")
    if mode < _MANUAL:
        for set_up in (SETFMATRIX, SET_IMG2COL_PADDING, SET_IMG2COL_RPT):
            set_up(src, mode=mode + _MANUAL)
    own, options = _registers(mode)
    numbers = (
        *map(operator.index, (pos_m, pos_k)),
        *geometry,
        *own.size_and_borders,
        options.pad_bits,
        *options.repeat,
    )
    tracer.needs("cube")
    tracer.issue("TIMG2COL", (dst.__operand__(), src.__operand__(), *numbers))


TIMG2COL.__doc__ = INSTRUCTIONS["TIMG2COL"].doc


def _spoiling_registers(op: str) -> Callable[..., None]:
    """Wrap TMOV or TEXTRACT. A chip may make moves to Left and Right with TIMG2COL's hardware."""
    move = function_for(INSTRUCTIONS[op])

    @wraps(move)
    def call(dst: Tile, src: Tile, *arguments: object, **keywords: object) -> None:
        move(dst, src, *arguments, **keywords)
        tracer, after, before = current(), dst.__operand__(named=False), src.__operand__(named=False)
        may_spoil = tracer in _REGISTERS and tracer.target.rules.l0_moves_use_img2col
        if may_spoil and after.memory in ("L0A", "L0B") and not before.conv:
            to_right = after.memory == "L0B"
            transposes = (before.layout == "NZ") == to_right
            if before.rows > 1 and before.dtype.itemsize > 1 if transposes else not to_right:
                _REGISTERS[tracer][to_right].size_and_borders = (0,) * 6

    return call


TMOV, TEXTRACT = map(_spoiling_registers, ("TMOV", "TEXTRACT"))

"""Tiles and tensors of 4-bit floats.

A kernel gives their shapes in elements, but memory holds two to a byte. The instructions that know this recast their
operands in pairs, and from there on a pair is an element like any other. To the rest, as in PTO, a column is a byte.
"""

from npuviz.isa.coded import PAIRS
from npuviz.isa.operands import Tensor, Tile


def paired_axis(tile: Tile) -> int | None:
    """Give the axis along which a tile's elements share bytes, if they do."""
    return None if tile.dtype not in PAIRS else 0 if tile.layout in ("DN", "ZN", "NN") else 1


def _half(count: int) -> int:
    return -(-count // 2)


def in_pairs(tile: Tile) -> Tile:
    axis = paired_axis(tile)
    if axis is None or tile.conv:
        return tile
    if axis == 0:
        return tile._replace(rows=_half(tile.rows), valid_rows=_half(tile.valid_rows))
    return tile._replace(cols=_half(tile.cols), valid_cols=_half(tile.valid_cols))


def index_in_pairs(tile: Tile, row: int, col: int) -> tuple[int, int]:
    axis = paired_axis(tile)
    return row // 2 if axis == 0 else row, col // 2 if axis == 1 else col


def both_in_pairs(tile: Tile, tensor: Tensor) -> tuple[Tile, Tensor]:
    """Recast the operands of a load or a store. The tile's type decides how the tensor is counted."""
    if tile.dtype not in PAIRS:
        return tile, tensor
    inner = 3 if tensor.layout == "DN" else 4
    shape = tuple(_half(extent) if axis == inner else extent for axis, extent in enumerate(tensor.shape))
    strides = tuple(stride if axis == inner else _half(stride) for axis, stride in enumerate(tensor.strides))
    return in_pairs(tile), tensor._replace(shape=shape, strides=strides)

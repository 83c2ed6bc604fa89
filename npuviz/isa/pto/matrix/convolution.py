"""ConvTiles: how they are loaded, and how a filter in one reads as a matrix."""

from collections.abc import Sequence
from math import prod

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.copying import block_elements, copy, insist_plausible
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Tensor, Tile
from npuviz.isa.pto.matrix.bursts import kept_gap
from npuviz.isa.table import Call, shape_text
from npuviz.targets import Feature

_FILTERS = ("FRACTAL_Z", "FRACTAL_Z_3D")
_RANKS = {"NC1HWC0": (5,), "NDC1HWC0": (6,), "FRACTAL_Z": (4, 5), "FRACTAL_Z_3D": (4, 5)}
# From a tensor's layout and a tile's: the tensor's axes in the order of the tile's, the last being the channels.
_SPLITS = {
    ("NHWC", "NC1HWC0"): (1, 2, 3, 4),
    ("NCHW", "NC1HWC0"): (1, 3, 4, 2),
    ("NCDHW", "NDC1HWC0"): (0, 2, 3, 4, 1),
    ("NCHW", "FRACTAL_Z"): (3, 4, 1, 2),
    ("NCDHW", "FRACTAL_Z_3D"): (2, 3, 4, 0, 1),
}


def _packed_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def conv_shape(call: Call, tile: Tile) -> tuple[int, ...]:
    """Give the extents of a ConvTile in L1, which end in C0."""
    assert tile.conv
    layout, shape = tile.conv
    call.insist(len(shape) in _RANKS.get(layout, ()), f"cannot use the {shape_text(shape)} {layout} tile `{tile.name}`")
    unit = block_elements(tile)
    call.insist(shape[-1] == unit, f"needs C0 = {unit} in `{tile.name}`, whose shape is {shape_text(shape)}")
    return shape


def filter_matrix(call: Call, tile: Tile) -> Tile:
    """See a filter, [C1·H·W, N/16, 16, C0] or [C1, H, W, N, C0], as the k by n matrix that it is."""
    assert tile.conv
    call.insist(tile.conv.layout in _FILTERS, f"needs `{tile.name}` in layout FRACTAL_Z, not {tile.conv.layout}")
    shape = conv_shape(call, tile)
    cols = shape[1] * shape[2] if len(shape) == 4 else shape[3]
    rows = prod(shape) // max(1, cols)
    return tile._replace(rows=rows, cols=cols, valid_rows=rows, valid_cols=cols, layout="ZN")


def load_convolution(call: Call, dst: Tile, src: Tensor) -> Instruction:
    """Fill a ConvTile. A tensor of the same layout gives only the strides; some chips also split plain channels."""
    assert dst.conv
    call.insist_in("L1", dst)
    phrase, shape, layouts = f"loads {dst.name} from {src.name}", conv_shape(call, dst), (src.layout, dst.conv.layout)
    if layouts in _SPLITS:
        call.insist_chip_has(Feature.LOAD_SPLITTING_CHANNELS, f"from {layouts[0]} to {layouts[1]}")
        return _load_split(call, dst, src, shape, _SPLITS[layouts], phrase)
    call.insist(layouts[0] == layouts[1], f"cannot load an {layouts[0]} tensor into the {layouts[1]} tile `{dst.name}`")
    *outer, unit = shape
    strides = (src.strides[1], 16 * unit) if len(shape) == 4 else src.strides[: len(shape) - 2]
    extents = src.shape[1:4] if len(shape) == 4 else src.shape[: len(outer)]
    call.require(
        all(wanted <= there for wanted, there in zip(outer, extents, strict=True)),
        f"fills the {shape_text(shape)} tile `{dst.name}` from a smaller tensor, {shape_text(src.shape)}",
    )
    # A burst is a row of a feature map, or all the filters of one place. Only the innermost stride can be too wide.
    axis = 0 if len(shape) == 4 else len(strides) - 1
    burst = prod(shape[axis + 1 :])
    if shape[axis] > 1:
        strides = (*strides[:axis], burst + kept_gap(call, dst, strides[axis] - burst), *strides[axis + 1 :])
    source = src.strided(shape, (*strides, unit, 1), len(outer), dst.dtype)
    return copy(call, source, dst.packed(source.pattern.shape), phrase)


def _load_split(
    call: Call, dst: Tile, src: Tensor, shape: tuple[int, ...], axes: tuple[int, ...], phrase: str
) -> Instruction:
    assert dst.conv
    *places, channels = (src.shape[axis] for axis in axes)
    unit, strides = shape[-1], _packed_strides(shape)
    groups = -(-channels // unit)
    if dst.conv.layout in _FILTERS:
        line = filter_matrix(call, dst).cols * unit
        group_stride = dst.rows * unit // max(1, groups)
        place_strides = (*(stride * line for stride in _packed_strides(places[:-1])), unit)
        fits = places[-1] * unit <= line and prod(places[:-1]) * line <= group_stride
    else:
        group_stride, place_strides = strides[-4], (*strides[:-4], *strides[-3:-1])
        room = (*shape[:-4], *shape[-3:-1], shape[-4])
        fits = all(wanted <= there for wanted, there in zip((*places, groups), room, strict=True))
    call.require(fits, f"loads a {shape_text(src.shape)} tensor into the {shape_text(shape)} tile `{dst.name}`")
    source = src.strided((*places, channels), tuple(src.strides[axis] for axis in axes), len(places), dst.dtype)
    insist_plausible(call, *places, groups, unit)
    target = dst.strided((*places, groups, unit), (*place_strides, group_stride, 1), len(places), dst.address or 0)
    load = copy(call, source, target, phrase)
    load.compute = load.flow = lambda values: zero_padded(values, target.pattern.shape)
    return load


def zero_padded(values: Array, shape: Sequence[int]) -> Array:
    result = np.zeros(shape, values.dtype)
    result[tuple(map(slice, values.shape))] = values
    return result

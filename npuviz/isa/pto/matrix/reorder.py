"""TTRANS between the convolution layouts, on ConvTiles in UB."""

from math import prod

from npuviz.isa.base import Instruction
from npuviz.isa.copying import block_elements, copy, insist_plausible
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access, Tile, round_up
from npuviz.isa.pto import in_place
from npuviz.isa.pto.inner_flags import as_scalar, relay
from npuviz.isa.pto.matrix.convolution import zero_padded
from npuviz.isa.pto.matrix.limits import insist_same_size
from npuviz.isa.table import Call, shape_text
from npuviz.targets import Feature

Shape = tuple[int, ...]
_RANKS = {"NCHW": 4, "NC1HWC0": 5, "GNCHW": 5, "GNC1HWC0": 6, "NCDHW": 5, "FRACTAL_Z": 4, "FRACTAL_Z_3D": 4}
_ON_EVERY_CHIP = {("NCHW", "NC1HWC0"), ("GNCHW", "GNC1HWC0"), ("NC1HWC0", "FRACTAL_Z"), ("GNC1HWC0", "FRACTAL_Z")}
_ON_SOME_CHIPS = {
    ("NC1HWC0", "NCHW"): Feature.TRANSPOSE_JOINING_CHANNELS,
    ("GNC1HWC0", "GNCHW"): Feature.TRANSPOSE_JOINING_CHANNELS,
    ("NCDHW", "FRACTAL_Z_3D"): Feature.TRANSPOSE_TO_3D_FILTER,
}


def reorder(call: Call, dst: Tile, src: Tile, tmp: Tile) -> list[Instruction]:
    """Rearrange `src` into `dst`'s layout. Where V needs help, S does it unless all the lines are whole blocks."""
    call.insist_in("UB", dst, src, tmp)
    insist_same_size(call, dst, src)
    (after, to), (before, shape) = _described(call, dst), _described(call, src)
    call.insist((before, after) in {*_ON_EVERY_CHIP, *_ON_SOME_CHIPS}, f"cannot turn {before} into {after}")
    if feature := _ON_SOME_CHIPS.get((before, after)):
        call.insist_chip_has(feature, f"from {before} to {after}")
    src = src._replace(dtype=dst.dtype)
    if after.startswith("FRACTAL_Z"):
        call.insist(shape[-5] <= to[1] * to[2], f"has {shape[-5]} filters, but `{dst.name}` holds {to[1] * to[2]}")
    if after == "FRACTAL_Z":
        step, lines = _to_filter(call, dst, src, to[1] * to[2], shape), shape[-1:]
    elif after == "FRACTAL_Z_3D":
        step, lines = _to_filter_3d(call, dst, src, to, shape), (to[3], shape[3] * shape[4])
    elif after.endswith("C0"):  # the source is taken to have room for whole groups of channels
        lines = to[-1], prod(shape[-2:])
        step = _transposed(call, dst, src, prod(shape[:-3]) * -(-shape[-3] // to[-1]), *lines)
    else:
        lines = prod(shape[-3:-1]), shape[-1]
        step = _transposed(call, dst, src, prod(shape[:-3]), *lines)
    step.phrase = f"rearranges {src.name} into {dst.name}"
    in_place.check_apart(call, step.writes[0], step.reads, "warning")
    if call.rules.vector_stages_in_ub and after != "FRACTAL_Z":
        step.clobbers = (tmp.region(tmp.rows, tmp.cols),)
    if not call.rules.vector_needs_scalar_help:
        return [step]
    first = ["MTE3"] if after == "FRACTAL_Z_3D" else []  # that form waits for MTE3 before each plane
    through_s = relay(call, "MTE3", "S", "V") if first else []
    if any(length % block_elements(dst) for length in lines):
        return through_s + relay(call, *first, "V", as_scalar(call, step), "V")
    return through_s + relay(call, *first, step)


def _described(call: Call, tile: Tile) -> tuple[str, Shape]:
    call.insist(tile.conv is not None, f"needs `{tile.name}` to be a ConvTile too")
    assert tile.conv
    layout, shape = tile.conv
    usable = len(shape) == _RANKS.get(layout) and min(shape) > 0
    call.insist(usable, f"cannot use the {shape_text(shape)} {layout} tile `{tile.name}`")
    return layout, shape


def _view(call: Call, tile: Tile, extents: Shape, strides: Shape) -> Access:
    insist_plausible(call, *extents)
    return tile.strided(extents, strides, len(extents) - 1, tile.address or 0)


def _transposed(call: Call, dst: Tile, src: Tile, count: int, rows: int, cols: int) -> Instruction:
    source = _view(call, src, (count, cols, rows), (rows * cols, 1, cols))
    return copy(call, source, dst.packed(source.pattern.shape), "")


def _to_filter(call: Call, dst: Tile, src: Tile, room: int, shape: Shape) -> Instruction:
    """Put each place's filters together. Only the grouped form pads them, and it takes the source to have room too."""
    groups, filters, places, unit = prod(shape[:-5]), shape[-5], prod(shape[-4:-1]), shape[-1]
    extents, size = (groups, filters, places, unit), room * places * unit
    strides = (size, unit, room * unit, 1)
    source = _view(call, src, extents, (size, places * unit, unit, 1))
    if len(shape) == 5:
        return copy(call, source, _view(call, dst, extents, strides), "")
    step = copy(call, source, _view(call, dst, (groups, room, places, unit), strides), "")

    def padded(values: Array) -> Array:
        return zero_padded(values.reshape(extents), (groups, room, places, unit)).reshape(-1, unit)

    step.compute = step.flow = padded
    return step


def _to_filter_3d(call: Call, dst: Tile, src: Tile, to: Shape, shape: Shape) -> Instruction:
    room, unit, depth, plane = to[1] * to[2], to[3], shape[2], shape[3] * shape[4]
    channels = round_up(shape[1], unit)
    insist_plausible(call, room, channels, depth, plane)

    def rearranged(values: Array) -> Array:
        padded = zero_padded(values.reshape(*shape[:3], plane), (room, channels, depth, plane))
        return padded.reshape(room, -1, unit, depth, plane).transpose(3, 1, 4, 0, 2).reshape(-1, unit)

    target = dst.packed((room * channels * depth * plane // unit, unit))
    step = copy(call, src.packed((src.rows, src.cols)), target, "")
    step.compute = step.flow = rearranged
    return step

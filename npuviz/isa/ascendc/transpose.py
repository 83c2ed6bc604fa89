"""High-level changes of layout: those of attention's heads, and those of a 3-D convolution's operands."""

from enum import IntEnum

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, library_call
from npuviz.isa.ascendc.rearrange import WIDE_TYPES, moves
from npuviz.isa.dtypes import BF16, F16, I16, U16, Array
from npuviz.isa.operands import OnChip, round_up
from npuviz.isa.pattern import listed

_BOX = 16  # the side of a fractal


class _Transpose(IntEnum):
    """The values of TransposeType that the high-level call takes on A2."""

    NZ2ND_0213 = 1
    NZ2NZ_0213 = 2
    NZ2NZ_012_WITH_N = 3
    NZ2ND_012_WITH_N = 4
    NZ2ND_012_WITHOUT_N = 5
    NZ2NZ_012_WITHOUT_N = 6
    ND2ND_ONLY = 7


def _offsets(matrix: Array, row: Array, col: Array, rows: int, cols: int, *, is_nz: bool) -> Array:
    """Place elements in a stack of matrices whose columns are padded to whole fractals."""
    cols = round_up(cols, _BOX)
    within = col // _BOX * rows * _BOX + row * _BOX + col % _BOX if is_nz else row * cols + col
    return np.asarray(matrix * rows * cols + within)


def _head_offsets(kind: _Transpose, batches: int, heads: int, length: int, depth: int) -> tuple[Array, Array]:
    """Give where each element of [batch, head, position, depth] lies in the source, and in the destination."""
    batch, head, position, at = np.indices((batches, heads, length, depth), sparse=True)
    to_nz = kind.name.startswith("NZ2NZ")

    def split(is_nz: bool) -> Array:
        return _offsets(batch * heads + head, position, at, length, depth, is_nz=is_nz)

    def merged(is_nz: bool) -> Array:
        return _offsets(batch, position, head * depth + at, length, heads * depth, is_nz=is_nz)

    if kind.name.endswith("0213"):
        return split(True), _offsets(batch * length + position, head, at, heads, depth, is_nz=to_nz)
    return (merged(True), split(to_nz)) if kind.name.endswith("WITH_N") else (split(True), merged(to_nz))


@library_call
def ConfusionTranspose(job: LibraryCall, kind_number: int, dst: OnChip, src: OnChip, *params: int) -> Steps:
    """`params` are the first fields of the tiling. Their meanings depend on the kind."""
    job.takes(src, WIDE_TYPES)
    is_known = min(_Transpose) <= kind_number <= max(_Transpose)
    job.call.insist(is_known, f"has no `TransposeType` {kind_number} on {job.call.target.name}")
    kind, phrase = _Transpose(kind_number), f"transposes {src.name} into {dst.name}"
    if kind == _Transpose.ND2ND_ONLY:
        rows, cols = params[1:3]
        job.needs_tiling("ConfusionTransposeTiling", param1=rows, param2=cols)
        job.call.require(rows % _BOX == cols % _BOX == 0, f"needs multiples of 16 rows and columns, not {rows}x{cols}")
        return moves(job, phrase, job.strided(src, (cols, rows), (1, cols)), job.matrix(dst, cols, rows))
    field = 4 if kind.name.endswith("0213") else 7 if kind == _Transpose.NZ2NZ_012_WITH_N else 6
    job.needs_tiling("ConfusionTransposeTiling", **{f"param{number}": params[number] for number in (1, 2, 3, field)})
    batches, heads, depth = params[1:4]
    length = params[field] * (1 if field == 4 else _BOX)
    job.needs_plausible(src, (batches, heads, length, depth))
    accesses = []
    for operand, offsets in zip((src, dst), _head_offsets(kind, batches, heads, length, depth), strict=True):
        job.call.require_aligned(operand)
        accesses.append(operand.covering(listed(src.dtype, offsets.reshape(-1, depth) * src.dtype.itemsize)))
    box_bytes = _BOX * _BOX * src.dtype.itemsize
    return moves(job, phrase, accesses[0], accesses[1], Room(box_bytes, 2 * box_bytes))


@library_call
def TransData(job: LibraryCall, is_fractal: bool, is_packing: bool, dst: OnChip, src: OnChip, *shape: int) -> Steps:
    """Go from NCDHW, whose planes are padded to whole blocks, to NDC1HWC0 or FRACTAL_Z_3D; or else back."""
    job.takes(src, (F16, BF16, I16, U16))
    n, c, d, h, w = shape
    job.call.insist(min(shape) > 0, f"is given the shape {shape}")
    plane, pitch = h * w, round_up(h * w, _BOX)
    padded_n, padded_c = round_up(n, _BOX) if is_fractal else n, round_up(c, _BOX)
    axes = padded_n, padded_c // _BOX, _BOX, d, plane  # N, C1, C0, D and HW
    order = (3, 1, 4, 0, 2) if is_fractal else (0, 3, 1, 4, 2)

    def pack(x: Array) -> Array:
        padding = (0, padded_n - n), (0, padded_c - c), (0, 0)
        return np.pad(x.reshape(n, c, -1), padding).reshape(axes).transpose(order).reshape(-1, _BOX)

    def unpack(x: Array) -> Array:
        unpacked = x.reshape([axes[axis] for axis in order]).transpose(np.argsort(order))
        return unpacked.reshape(padded_n, padded_c, -1)[:n, :c].reshape(-1, plane)

    plain = job.matrix(src if is_packing else dst, n * c * d, plane, pitch)
    packed = job.matrix(dst if is_packing else src, padded_n * padded_c // _BOX * d * plane, _BOX)
    read, write, move = (plain, packed, pack) if is_packing else (packed, plain, unpack)
    job.needs_apart(write, read)
    size_bytes = (padded_n if is_fractal else 1) * padded_c * d * pitch * src.dtype.itemsize
    phrase = f"changes the layout of {src.name} into {dst.name}"
    return job.steps(phrase, [read], [write], move, move, passes=4, room=Room(size_bytes, size_bytes))

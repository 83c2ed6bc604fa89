"""Instructions that move elements to other places without changing them."""

import numpy as np

from npuviz.isa.base import Compute, Instruction
from npuviz.isa.dtypes import Array, number_text
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile, round_up
from npuviz.isa.pto import in_place, inner_flags
from npuviz.isa.pto.matrix.fill import fill_pad_mat
from npuviz.isa.pto.matrix.reorder import reorder
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    INTEGERS,
    NUMBERS,
    Steps,
    check_row_major,
    check_sizes,
    check_tiles,
    check_valid,
    chosen,
    deferred,
    idle,
    rows_of,
    scratch,
    step,
)
from npuviz.isa.table import Call, declare, instruction, shape_text


def _moving(call: Call, phrase: str, reads: list[Access], writes: list[Access], move: Compute) -> Instruction:
    """Garbage goes where the elements go, so one function moves both."""
    return step(call, phrase, reads, writes, move, move)


def _fill_pad(call: Call, dst: Tile, src: Tile) -> Steps:
    check_row_major(call, dst, src)
    check_sizes(call, dst, src)
    call.require(dst.pad != 0, f"needs `{dst.name}` to have a PadValue", "give its type a PadValue other than Null")
    fits = dst.rows >= src.rows and dst.cols >= src.cols
    call.insist(
        fits if call.op == "TFILLPAD_EXPAND" else (dst.rows, dst.cols) == (src.rows, src.cols),
        f"cannot pad the {src.rows}x{src.cols} tile `{src.name}` into the {dst.rows}x{dst.cols} tile `{dst.name}`",
        "the tiles must have one shape, except that TFILLPAD_EXPAND takes a larger destination",
    )
    if 0 in dst.valid:
        return idle(call)
    value, (rows, cols) = dst.pad_value(), src.valid
    if call.rules.fill_trusts_load_padding and dst.pad == src.pad:
        cols = round_up(cols, BLOCK_BYTES // dst.dtype.itemsize)
    cols = min(cols, dst.cols)
    shape = max(rows, dst.valid_rows), dst.cols
    phrase = (
        f"pads {dst.name} with {number_text(value)} around the {shape_text(src.valid)} valid elements of {src.name}"
    )

    def padded(inside: Array, outside: Array | int) -> Array:
        out = np.full(shape, outside, inside.dtype)
        out[:rows, :cols] = inside
        return out

    if call.op == "TFILLPAD_INPLACE":
        margins = [dst.region(rows, dst.cols - cols, 0, cols), dst.region(shape[0] - rows, dst.cols, rows, 0)]
        margins = [margin for margin in margins if margin.pattern.size_bytes]
        work = step(call, phrase, [], margins, lambda: [value] * len(margins), barrier="inside")
    else:
        reads, writes = [rows_of(src, dst.dtype, rows, cols)], [dst.region(*shape)]
        work = step(call, phrase, reads, writes, lambda x: padded(x, value), lambda x: padded(x, 0), barrier="inside")
        in_place.check_in_order(call, dst.region(rows, cols), reads)
    by_scalar = call.rules.vector_needs_scalar_help and dst.dtype.itemsize == 1 and dst.pad != src.pad
    return inner_flags.relay(call, work, "S") if by_scalar else work


@instruction(pipe="V")
def TFILLPAD(call: Call, dst: Tile, src: Tile, *, pad: int = 1) -> Steps:
    """Copy the valid region of src, and fill the rest of dst with its PadValue. `pad` is for Mat tiles."""
    if dst.memory == "L1":
        return fill_pad_mat(call, dst, src, pad)
    return _fill_pad(call, dst, src)


declare(
    "TFILLPAD_INPLACE", "V", "Fill dst with its PadValue outside the valid region of src, copying nothing.", _fill_pad
)
declare("TFILLPAD_EXPAND", "V", "Like TFILLPAD, into a larger tile.", _fill_pad)


@instruction(pipe="V")
def TTRANS(call: Call, dst: Tile, src: Tile, tmp: Tile) -> Steps:
    """Transpose the valid region of src, or change a ConvTile's layout. On A2A3, some shapes need pipe S."""
    if dst.conv or src.conv:
        return reorder(call, dst, src, tmp)
    check_row_major(call, src)
    call.insist_in("UB", dst)
    check_sizes(call, dst, src)
    rows, cols = src.valid
    strip = 32 if src.dtype.itemsize == 1 else 16
    # A column-major destination is written as if its columns were rows.
    target = dst if dst.layout == "ND" else dst._replace(layout="ND", rows=dst.cols, cols=dst.rows)
    out = rows_of(target, src.dtype, cols, rows)._replace(tile=dst)
    work = _moving(call, f"transposes {src.name} into {dst.name}", [src.valid_region()], [out], np.transpose)
    is_direct = target.cols % strip != 0 or not call.rules.vector_stages_in_ub
    if is_direct and rows * cols > 1:
        in_place.check_apart(call, out, work.reads)
    if target.cols % strip or not work.writes:
        return scalar_handover.on_scalar_pipe(call, work)
    used = scratch(call, tmp, round_up(rows, strip) * round_up(cols * src.dtype.itemsize, BLOCK_BYTES))
    # A single strip of blocks is read whole before it is written, and rows that are in place already are not moved.
    is_one_strip = rows <= strip and cols * src.dtype.itemsize <= BLOCK_BYTES and tmp.address == src.address
    is_in_place = target.cols == round_up(rows, strip) and tmp.address == dst.address
    in_place.check_tmp(call, used, (() if is_one_strip else work.reads) + (() if is_in_place else work.writes))
    return inner_flags.changed(work, clobbers=tuple(used), barrier="inside" if used else None)


@instruction(pipe="V")
def TCONCAT(
    call: Call,
    dst: Tile,
    src0: Tile,
    src1: Tile,
    first: Tile | None = None,
    second: Tile | None = None,
    third: Tile | None = None,
) -> Steps:
    """Put src1 to the right of src0.

    Followed by (src0Idx, src1Idx) or (dstIdx, src0Idx, src1Idx), each row has lengths of its own.
    """
    check_tiles(call, NUMBERS, dst, src0, src1)
    rows = dst.valid_rows
    for source in (src0, src1):
        check_valid(call, (rows, source.valid_cols), source)
    phrase = f"joins the rows of {src0.name} and {src1.name} into {dst.name}"
    if first and second:
        return _concatenate_ragged(call, phrase, dst, src0, src1, [first, second, *([third] if third else [])])
    if first:
        raise TypeError("TCONCAT takes a tile of lengths for both sources, or for neither")
    cols = src0.valid_cols + src1.valid_cols
    call.require(cols <= dst.cols, f"makes rows of {cols} elements, but those of `{dst.name}` hold {dst.cols}")
    reads = [source.region(rows, source.valid_cols) for source in (src0, src1)]
    work = _moving(call, phrase, reads, [dst.region(rows, cols)], lambda a, b: np.hstack([a, b]))
    # The left part is copied first.
    in_place.check_apart(call, dst.region(rows, src0.valid_cols), reads[1:])
    in_place.check_in_order(call, dst.region(rows, src0.valid_cols), reads[:1])
    if call.rules.vector_needs_scalar_help and src0.valid_cols * dst.dtype.itemsize % BLOCK_BYTES:
        return [
            *scalar_handover.scalar_waits(call, "MTE2"),
            *inner_flags.relay(call, "V", inner_flags.as_scalar(call, work)),
        ]
    return work


def _concatenate_ragged(call: Call, phrase: str, dst: Tile, src0: Tile, src1: Tile, lengths: list[Tile]) -> Steps:
    """Each length is in a tile's first column, multiplied by the size of that tile's elements."""
    check_tiles(call, INTEGERS, *lengths)
    rows, cols, unit = dst.valid_rows, dst.valid_cols, lengths[0].dtype.itemsize
    *totals, left, right = (tile.region(rows, 1) for tile in lengths)

    def resolve(call: Call, left_lengths: Array, right_lengths: Array) -> Instruction:
        split = np.clip(left_lengths.astype(np.int64) // unit, 0, cols)
        end = np.clip(split + right_lengths.astype(np.int64) // unit, split, cols)
        column = np.arange(cols)

        def parts(tile: Tile, where: Array) -> Access:
            row, col = np.nonzero(where)
            return chosen(tile, (row * tile.cols + col)[None])

        from_left = (column < split)[column < end]

        def join(a: Array, b: Array) -> Array:
            out = np.empty((1, from_left.size), a.dtype)
            out[0, from_left], out[0, ~from_left] = a[0], b[0]
            return out

        return step(
            call,
            phrase,
            [left, right, parts(src0, column < split), parts(src1, column < end - split)],
            [parts(dst, column < end), *totals],
            lambda _, __, a, b: [join(a, b), end * unit],
            lambda m, n, a, b: [np.maximum(join(a, b), max(m.max(), n.max())), np.maximum(m, n)],
        )

    work = deferred(call, phrase, (left, right), rows * cols * dst.dtype.itemsize, resolve)
    if not call.rules.vector_needs_scalar_help:
        return work
    # S waits only for MTE2 before it reads the lengths.
    fetch, work = inner_flags.steered(call, work)
    return [*scalar_handover.scalar_waits(call, "MTE2"), fetch, *inner_flags.relay(call, work, "S", "V")]


@instruction(pipe="V")
def TINTERLEAVE(call: Call, dst1: Tile, dst0: Tile, src1: Tile, src0: Tile) -> Instruction:
    """Take elements from src0 and src1 in turn, filling each row of dst0 and then that of dst1."""
    check_tiles(call, call.dtypes(), dst0, dst1, src0, src1)
    check_valid(call, dst0.valid, dst1, src0, src1)
    cols = dst0.valid_cols

    def interleave(a: Array, b: Array) -> list[Array]:
        # Both halves start with an element of src0, even if the number of columns is odd.
        both = np.stack([a, b], axis=-1).reshape(len(a), -1)
        return [both[:, start : start + cols] for start in (0, cols - cols % 2)]

    return _moving(
        call,
        f"interleaves {src0.name} and {src1.name} into {dst0.name} and {dst1.name}",
        [src0.region(*dst0.valid), src1.region(*dst0.valid)],
        [dst0.valid_region(), dst1.region(*dst0.valid)],
        interleave,
    )


@instruction(pipe="V")
def TDEINTERLEAVE(call: Call, dst1: Tile, dst0: Tile, src1: Tile, src0: Tile | None = None) -> Instruction:
    """Deal the elements of each row of src0 and then src1, or of a single source, to dst0 and dst1 in turn."""
    sources = [src0, src1] if src0 else [src1]
    check_tiles(call, call.dtypes(), dst0, dst1, *sources)
    rows, cols = dst0.valid if src0 else (src1.valid_rows, src1.valid_cols // 2)
    if src0:
        check_valid(call, dst0.valid, dst1, *sources)
    return _moving(
        call,
        f"deals {' and '.join(source.name for source in sources)} to {dst0.name} and {dst1.name}",
        [source.region(rows, 2 * cols // len(sources)) for source in sources],
        [dst0.region(rows, cols), dst1.region(rows, cols)],
        lambda *parts: [np.hstack(parts)[:, start::2] for start in (0, 1)],
    )

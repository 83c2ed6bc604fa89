"""Gathering and scattering within UB: by indices, by a fixed pattern, or by a comparison."""

from enum import IntEnum

import numpy as np

from npuviz.isa.base import Instruction, Problem, worst_of_all
from npuviz.isa.dtypes import F32, I32, I64, U8, U32, Array
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile, round_up
from npuviz.isa.pto import in_place, inner_flags
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    FLOATS,
    LONGS,
    WORDS,
    Steps,
    check_row_major,
    check_sizes,
    check_tiles,
    check_types,
    choice,
    chosen,
    deferred,
    retyped,
    run_of,
    scratch,
    step,
)
from npuviz.isa.pto.vector.compare import SIGNS, CmpMode
from npuviz.isa.table import Call, choices, instruction


@choices
class MaskPattern(IntEnum):
    """Which of each four elements to take. The lowest digit stands for the first."""

    P0101, P1010, P0001, P0010, P0100, P1000, P1111 = range(1, 8)


@choices
class GatherAxis(IntEnum):
    """Whether a MaskPattern picks elements along each row, or whole rows."""

    GATHER_ROW, GATHER_COL = range(2)


@choices
class ScatterAxis(IntEnum):
    """Whether a MaskPattern places elements along each row, or whole rows."""

    SCATTER_ROW, SCATTER_COL = range(2)


_FIRST_AND_PERIOD = dict(zip(MaskPattern, [(0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4), (0, 1)], strict=True))


def _indexed(call: Call, tile: Tile, indices: Array, source: Tile) -> Access:
    """Cover the elements that `source` chooses. The device lets an index reach into the tile's neighbours."""
    count = tile.size_bytes // tile.dtype.itemsize
    if (outside := indices[(indices < 0) | (indices >= count)]).size:
        message = f"`{call.op}` finds index {outside[0]} in `{source.name}`, but `{tile.name}` has {count} elements"
        call.problems.append(Problem("out-of-bounds", message, "indices count elements from the start of the tile"))
    return chosen(tile, indices)


def _lattice(tile: Tile, shape: tuple[int, int], pattern: MaskPattern, by_rows: bool) -> Access:
    first, period = _FIRST_AND_PERIOD[pattern]
    strides = (period * tile.cols, 1) if by_rows else (tile.cols, period)
    address = (tile.address or 0) + first * (tile.cols if by_rows else 1) * tile.dtype.itemsize
    return tile.strided(shape, strides, 1, address)


@instruction(pipe="V")
def TGATHER(
    call: Call,
    dst: Tile,
    src: Tile,
    indices: Tile | None = None,
    first: Tile | None = None,
    second: Tile | None = None,
    offset: int = 0,
    *,
    maskPattern: int = MaskPattern.P1111,
    axis: int = GatherAxis.GATHER_ROW,
    cmpMode: int = CmpMode.GT,
) -> Steps:
    """Pick elements: (dst, src) by a MaskPattern, or (dst, src, indices, tmp) by their indices.

    As (dst, src, thresholds, counts, tmp, offset), it lists where each row passes a comparison with its threshold.
    """
    if indices and first and second:
        return _find(call, dst, src, indices, first, second, offset, choice(call, CmpMode, cmpMode))
    if indices:
        return _gather_indexed(call, dst, src, indices, first)
    check_row_major(call, dst, src)
    call.require_dtype(src, call.dtypes())
    check_sizes(call, dst, src)
    pattern, by_rows = choice(call, MaskPattern, maskPattern), bool(choice(call, GatherAxis, axis))
    start, period = _FIRST_AND_PERIOD[pattern]
    rows, cols = src.valid
    if by_rows:
        shape = len(range(start, rows, period)), cols
        out = retyped(dst, src.dtype).region(*shape)._replace(tile=dst)
    else:
        # The results are packed end to end, whatever the destination's rows are. Only 64-bit ones keep to rows.
        shape = rows, cols // period if src.dtype in LONGS else len(range(start, cols, period))
        pitch = dst.cols // period if src.dtype in LONGS else shape[1]
        out = retyped(dst, src.dtype).strided(shape, (pitch, 1), 1, dst.address or 0)._replace(tile=dst)
    phrase = f"picks the {'rows' if by_rows else 'elements'} of {src.name} that {pattern.name} marks into {dst.name}"
    cycles = call.target.costs.vector_cycles(call.op, "mask", rows, cols * src.dtype.itemsize)
    return step(call, phrase, [_lattice(src, shape, pattern, by_rows)], [out], np.copy, cycles=cycles)


def _gather_indexed(call: Call, dst: Tile, src: Tile, indices: Tile, tmp: Tile | None) -> Instruction:
    call.insist_in("UB", dst, src, indices)
    check_types(call, call.dtypes(), dst, src)
    call.require_dtype(indices, call.dtypes("indices"))
    out, where = dst.valid_region(), indices.region(*dst.valid)
    phrase = f"gathers the elements of {src.name} that {indices.name} names into {dst.name}"
    # Run in stages, it makes byte offsets of the indices: in dst if they fit, and otherwise in tmp.
    size_bytes = 4 * ((dst.valid_rows - 1) * dst.cols + dst.valid_cols)
    used = scratch(call, tmp, max(0, size_bytes)) if dst.dtype.itemsize == 2 else []
    if not tmp and dst.dtype.itemsize == 2 and call.rules.vector_stages_in_ub and dst.valid_rows:
        # The older form has no tmp, and the offsets of its last row run on past that row.
        used = [run_of(dst, dst.dtype, dst.valid_cols, (dst.valid_rows - 1) * dst.cols + dst.valid_cols)]

    def resolve(call: Call, values: Array) -> Instruction:
        reads = [where, _indexed(call, src, values.astype(I64), indices)]
        in_place.check_tmp(call, used, reads[1:])
        if call.rules.vector_stages_in_ub and not (used and tmp):
            in_place.check_apart(call, out, reads[1:])
        return step(call, phrase, reads, [out], lambda _, picked: picked, clobbers=used)

    work = deferred(call, phrase, [where], out.pattern.size_bytes, resolve, dst.valid_rows)
    return inner_flags.changed(work, barrier="inside") if call.rules.vector_stages_in_ub else work


def _find(call: Call, dst: Tile, src: Tile, limits: Tile, counts: Tile, tmp: Tile, offset: int, mode: CmpMode) -> Steps:
    check_tiles(call, (I32, U32), dst)
    check_tiles(call, call.dtypes("searched"), src)
    call.insist_in("UB", limits, counts)
    call.insist(mode in (CmpMode.GT, CmpMode.EQ), f"cannot compare by {mode.name}", "it has GT and EQ")
    rows, cols = src.valid
    as_unsigned, in_registers = call.rules.search_compares_unsigned, call.rules.search_counts_in_registers
    threshold_type = limits.dtype if as_unsigned else np.dtype(f"i{src.dtype.itemsize}")
    reads = [src.valid_region(), run_of(limits, threshold_type, rows)]
    phrase = f"lists in {dst.name} where {src.name} {SIGNS[mode]} {limits.name}, and counts them in {counts.name}"
    used = scratch(call, tmp, tmp.rows * tmp.cols + src.rows * src.cols * 4 + rows * src.dtype.itemsize)

    def resolve(call: Call, values: Array, thresholds: Array) -> Instruction:
        if not as_unsigned:
            thresholds = thresholds.astype(src.dtype)
        elif src.dtype == F32:
            values = np.rint(values).astype(I32).view(U32)
        elif src.dtype not in FLOATS:
            values = values.view(f"u{src.dtype.itemsize}")
        passes = values > thresholds.T if mode == CmpMode.GT else values == thresholds.T
        row, col = np.nonzero(passes)
        place = passes.cumsum(axis=1)[row, col] - 1
        found = (offset + row * (round_up(cols, 64) if in_registers else src.cols) + col)[None]
        totals = passes.sum(axis=1)[None] * (dst.dtype.itemsize if in_registers else 1)
        writes = [chosen(dst, (row * dst.cols + place)[None]), run_of(counts, counts.dtype, rows)]
        return step(call, phrase, reads, writes, lambda *_: [found, totals], worst_of_all, clobbers=used)

    work = deferred(call, phrase, reads, reads[0].pattern.size_bytes, resolve)
    if call.rules.vector_needs_scalar_help and src.dtype == I32:  # S copies these thresholds, and waits for no pipe
        return inner_flags.relay(call, inner_flags.scalar_read(call, reads[1]), work, "S", "V")
    return scalar_handover.scalar_last(call, work)


@instruction(pipe="V")
def TGATHERB(call: Call, dst: Tile, src: Tile, offset: Tile) -> Instruction:
    """Gather 32-byte blocks from src, at the byte offsets in a tile."""
    check_row_major(call, dst)
    call.insist_in("UB", src, offset)
    call.require_dtype(offset, (I32, U32))
    rows, row_bytes = dst.valid_rows, dst.valid_cols * dst.dtype.itemsize
    where, out = offset.region(rows, -(-row_bytes // BLOCK_BYTES)), dst.valid_region()
    phrase = f"gathers the blocks of {src.name} that {offset.name} names into {dst.name}"
    size, per_block = dst.dtype.itemsize, BLOCK_BYTES // dst.dtype.itemsize

    def along(per_offset: Array) -> Array:
        return per_offset.repeat(per_block, axis=1)[:, : dst.valid_cols]

    def resolve(call: Call, offsets_bytes: Array) -> Instruction:
        call.require(
            not (offsets_bytes % BLOCK_BYTES).any(), f"needs the offsets in `{offset.name}` to be multiples of 32"
        )
        indices = along(offsets_bytes.astype(I64) // size) + np.arange(dst.valid_cols) % per_block
        blocks = _indexed(call, retyped(src, dst.dtype), indices, offset)._replace(tile=src)
        in_place.check_in_order(call, out, [blocks])
        return step(call, phrase, [where, blocks], [out], lambda _, x: x, lambda m, x: np.maximum(along(m), x))

    return deferred(call, phrase, [where], out.pattern.size_bytes, resolve)


@instruction(pipe="V")
def TSCATTER(
    call: Call,
    dst: Tile,
    src: Tile,
    indices: Tile | None = None,
    *,
    maskPattern: int = MaskPattern.P1111,
    axis: int = ScatterAxis.SCATTER_ROW,
) -> Steps:
    """Zero the whole of dst, and put src's elements at their indices or by a MaskPattern. On A2A3, S does it."""
    check_tiles(call, call.dtypes(), dst, src)
    if indices:
        call.insist_in("UB", indices)
        call.require_dtype(indices, [dtype for dtype in WORDS if dtype.itemsize == min(4, max(2, src.dtype.itemsize))])
        reads = [src.region(*indices.valid), indices.valid_region()]
        phrase = f"scatters {src.name} to the places in {dst.name} that {indices.name} names"

        def resolve(call: Call, _: Array, values: Array) -> Instruction:
            return _placing(call, phrase, reads, dst, _indexed(call, dst, values.astype(I64), indices))

        return scalar_handover.on_scalar_pipe(call, deferred(call, phrase, reads, dst.size_bytes, resolve))
    pattern, by_rows = choice(call, MaskPattern, maskPattern), bool(choice(call, ScatterAxis, axis))
    phrase = f"spreads {src.name} over the {'rows' if by_rows else 'elements'} of {dst.name} that {pattern.name} marks"
    places = _lattice(dst, src.valid, pattern, by_rows)
    if pattern == MaskPattern.P1111:
        return step(call, phrase, [src.valid_region()], [places], np.copy)
    work = _placing(call, phrase, [src.valid_region()], dst, places)
    return scalar_handover.scalar_first(call, work) if by_rows else scalar_handover.on_scalar_pipe(call, work)


def _placing(call: Call, phrase: str, reads: list[Access], dst: Tile, places: Access) -> Instruction:
    zero = np.zeros((), U8)
    in_place.check_apart(call, dst.region(dst.rows, dst.cols), reads)
    return step(
        call,
        phrase,
        reads,
        [dst.region(dst.rows, dst.cols), places],
        lambda values, *_: [zero, values],
        lambda *marks: [zero, np.maximum.reduce(marks)],
    )

"""Moves of a product out of L0C, as NZ or as rows, with ReLU, conversion and quantisation on the way."""

from functools import partial
from typing import NamedTuple

import numpy as np

from npuviz.isa.atomics import store_as
from npuviz.isa.base import Instruction
from npuviz.isa.cce.transfers import (
    FRACTAL_ROWS,
    Place,
    columns,
    idle,
    insist_known_cube,
    insist_room,
    memory_of,
    stride_field,
    take_path,
    transfer,
)
from npuviz.isa.dtypes import BF16, F16, F32, I8, I32, U8, U64, Array, DType, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, OnChip, round_up
from npuviz.isa.pattern import listed
from npuviz.isa.quantisation import fixed, require_signedness
from npuviz.isa.table import Call, declare
from npuviz.isa.unit_flags import add_gate

_WIDTH = 16  # of a fractal in L0C
_SHIFTS_BIT = 36
_UNSET = -1


class _Mode(NamedTuple):
    name: str
    conversions: list[tuple[DType, DType]]
    words: str = ""  # "one" quantisation word for all the columns, or one for "each"


# By the values of QuantMode_t.
_MODES = {
    0: _Mode("NoQuant", [(F32, F32), (I32, I32)]),
    1: _Mode("F322F16", [(F32, F16)]),
    16: _Mode("F322BF16", [(F32, BF16)]),
    5: _Mode("DEQF16", [(I32, F16)], "one"),
    4: _Mode("VDEQF16", [(I32, F16)], "each"),
    3: _Mode("REQ8", [(I32, I8), (I32, U8)], "one"),
    2: _Mode("VREQ8", [(I32, I8), (I32, U8)], "each"),
    24: _Mode("QF322B8_PRE", [(F32, I8), (F32, U8)], "one"),
    23: _Mode("VQF322B8_PRE", [(F32, I8), (F32, U8)], "each"),
}


class _Fields(NamedTuple):
    """The instruction's fields and the registers that it reads, in the order of fixpipe.hpp."""

    cols: int
    rows: int
    dst_stride: int
    src_stride: int
    unit_flag: int
    mode: int
    relu: int
    splits: int
    to_rows: int
    matrices: int
    src_matrix: int
    dst_matrix: int
    word: int
    atomic: int


def _checked(call: Call, dst: Place, src: OnChip, given: _Fields) -> _Fields:
    if given.to_rows and memory_of(dst) != GM:
        raise call.unsupported("to L1 with a conversion to rows")
    call.insist(
        not given.to_rows or given.matrices != _UNSET,
        "converts to rows, but has not been told how many matrices there are",
        "call `SetFixpipeNz2ndFlag(1, 0, 0)` first",
    )
    matrices = call.field("ndNum", given.matrices, 16) if given.to_rows else 1
    fields = given._replace(
        cols=call.field("nSize", given.cols, 12),
        rows=call.field("mSize", given.rows, 16),
        src_stride=call.field("srcStride", given.src_stride, 16),
        matrices=matrices,
        src_matrix=stride_field(call, "srcNdStride", given.src_matrix, 16, matrices),
        dst_matrix=stride_field(call, "dstNdStride", given.dst_matrix, 16, matrices),
        atomic=given.atomic if memory_of(dst) == GM else 0,
    )
    insist_room(call, "L0C", (matrices * fields.rows, fields.cols), src.dtype)
    call.insist(
        not fields.splits or (src.dtype == dst.dtype == F32 and not fields.to_rows),
        "splits channels only from float to float in NZ",
    )
    if not fields.to_rows:
        unit = _WIDTH // 2 if fields.splits else _WIDTH
        message = f"stores NZ with an nSize of {fields.cols}, which is not a multiple of {unit}"
        call.require(fields.cols % unit == 0, message, f"round it up to {round_up(fields.cols, unit)}", "warning")
    return fields


def _mode(call: Call, dst: Place, src: OnChip, value: int) -> _Mode:
    conversion = src.dtype, dst.dtype
    fitting = [f"`QuantMode_t::{mode.name}`" for mode in _MODES.values() if conversion in mode.conversions]
    types = f"{cpp_name(src.dtype)} into {cpp_name(dst.dtype)}"
    call.insist(bool(fitting), f"cannot turn {types}")
    mode = _MODES.get(value, _Mode(str(value), []))
    call.insist(
        conversion in mode.conversions,
        f"turns {types}, but its quantPre is {mode.name}",
        f"the mode is never inferred: set quantPre to {' or '.join(fitting)}",
    )
    return mode


def _source(src: OnChip, fields: _Fields, rows: int, first: int, stop: int) -> Access:
    extents = fields.matrices, rows, -(-stop // _WIDTH), _WIDTH
    strides = fields.src_matrix * FRACTAL_ROWS * _WIDTH, _WIDTH, fields.src_stride * _WIDTH, 1
    return columns(src, src.dtype, extents, strides, first, stop)


def _target(dst: Place, fields: _Fields, first: int, stop: int) -> Access:
    size = dst.dtype.itemsize
    if fields.to_rows:
        rows = dst.strided((fields.matrices, fields.rows, stop - first), (fields.dst_matrix, fields.dst_stride, 1), 2)
        return rows._replace(address=rows.address + first * size)
    width = _WIDTH // 2 if fields.splits else 2 * _WIDTH if size == 1 else _WIDTH
    extents, strides = (
        (1, fields.rows, -(-stop // width), width),
        (0, width, fields.dst_stride * BLOCK_BYTES // size, 1),
    )
    target = columns(dst, dst.dtype, extents, strides, first, stop)
    if size > 1 or not 0 < stop % width <= _WIDTH:
        return target
    # Fractals of 8-bit results are merged in pairs. One that is left over keeps its rows of 16.
    offsets = target.pattern.offsets().copy()
    offsets[:, -(stop % width) :] -= np.arange(fields.rows)[:, None] * _WIDTH
    return target._replace(pattern=listed(dst.dtype, offsets))


def _quantised(dtype: DType, relu: bool, values: Array, words: Array) -> Array:
    """A word may ask for an integer to be shifted right, and clamped to 16 bits, before it is scaled."""
    if values.dtype == I32 and (shifts := words >> _SHIFTS_BIT & 1).any():
        shifted = np.clip(values >> ((words >> 32 & 15) + 1).astype(I32), -(2**15), 2**15 - 1)
        values = np.where(shifts, shifted, values)
    return fixed(dtype, relu, values, words)


def _move(call: Call, dst: Place, src: OnChip, fields: _Fields, span: tuple[int, int], words: OnChip) -> Instruction:
    """Move a span of the columns. `words` is where the first of them has its quantisation word, if it has its own."""
    step = transfer(call, dst, src, _target(dst, fields, *span), _source(src, fields, fields.rows, *span))
    if fields.unit_flag:
        # The flags are those of whole fractals, however few of their rows and columns are moved.
        whole = _source(src, fields, round_up(fields.rows, FRACTAL_ROWS), span[0], round_up(span[1], _WIDTH))
        add_gate(call, step, whole, fields.unit_flag)
    relu, kind = bool(fields.relu), _MODES[fields.mode].words
    step.compute = partial(_quantised if kind else fixed, dst.dtype, relu)
    if kind == "each":
        step.reads += (words.strided((1, span[1] - span[0]), (0, 1), 1, U64),)
    elif kind == "one":
        require_signedness(call, fields.word, dst.dtype)
        step.compute = partial(step.compute, words=np.array([fields.word % 2**64], U64))
    return store_as(call, step, fields.atomic, src.name, dst.name)


def _staged(call: Call, dst: Place, src: OnChip, fields: _Fields, workspace: OnChip) -> list[Instruction]:
    """Bring the words from L1 to the start of the Fixpipe buffer. If they do not all fit, go by half-buffers."""
    call.insist(workspace.memory == "L1", f"needs its quantisation words, `{workspace.name}`, in L1")
    call.require_aligned(workspace)
    room = call.target.memories["Scaling"].size_bytes // U64.itemsize
    chunk, staging, steps = room if fields.cols <= room else room // 2, OnChip("Scaling", 0, U64), []
    for first in range(0, fields.cols, chunk):
        stop = min(first + chunk, fields.cols)
        words = workspace._replace(address=workspace.address + first * U64.itemsize)
        target, source = (place.strided((1, stop - first), (0, 1), 1, U64) for place in (staging, words))
        steps += [
            transfer(call, staging, workspace, target, source),
            _move(call, dst, src, fields, (first, stop), staging),
        ]
    return steps


def _fixpipe(
    call: Call, dst: Place, src: OnChip, words_address: int, *numbers: int, workspace: OnChip | None = None
) -> list[Instruction]:
    take_path(call, dst, src, [("L0C", GM), ("L0C", "L1")])
    insist_known_cube(call)
    fields = _checked(call, dst, src, _Fields(*numbers))
    if not fields.matrices * fields.rows * fields.cols:
        return [idle(call)]
    mode = _mode(call, dst, src, fields.mode)
    if workspace:
        call.insist(mode.words == "each", f"is given a word for each column, which {mode.name} does not take")
        return _staged(call, dst, src, fields, workspace)
    call.insist(
        mode.words != "each" or words_address >= 0,
        f"has the mode {mode.name}, but no quantisation words",
        "pass `Fixpipe` a tensor of them in L1, or call `SetFixPipeConfig` first",
    )
    return [_move(call, dst, src, fields, (0, fields.cols), OnChip("Scaling", words_address, U64))]


declare("copy_matrix_cc_to_gm", "FIX", "Store a product.", _fixpipe, is_intrinsic=True)
declare("copy_matrix_cc_to_cbuf", "FIX", "Move a product to L1.", _fixpipe, is_intrinsic=True)

"""The steps of `Matmul` that no intrinsic stands for. include/ascendc/matmul/ issues them among the cube's own."""

import struct
from functools import partial

import numpy as np

from npuviz.isa.base import OTHER_CORES, REQUESTS, Compute, Flag, Instruction, Signal
from npuviz.isa.cce.cube import nibbles
from npuviz.isa.cce.transfers import FRACTAL_ROWS, boxed, idle, moved_dtype, take_path, transfer
from npuviz.isa.copying import block_elements, insist_plausible
from npuviz.isa.dtypes import I4, Array
from npuviz.isa.operands import BLOCK_BYTES, GM, OnChip, Tensor, Tile, round_up
from npuviz.isa.table import Call, declare

REQUEST = "matmul request"
# In the order of `Task` in job.hpp.
_REQUESTS = (
    "asks the cube core for a product",
    "asks the cube core for a block of C",
    "asks the cube core to store the block",
    "asks the cube core for a reply",
    "tells the cube core that it will ask no more",
)


def _request(call: Call, *words: int) -> Instruction:
    signal, message = Signal(REQUESTS, "partner"), struct.pack(f"<{len(words)}q", *words)
    return Instruction("MTE3", call.target.costs.sync_cycles, _REQUESTS[words[0]], sets=(signal,), message=message)


def _next_request(call: Call) -> Instruction:
    phrase = "takes a request from a vector core"
    return Instruction("S", call.target.costs.sync_cycles, phrase, waits=(REQUESTS,), replies=True)


def _reply(call: Call, subblock: int, event: int) -> Instruction:
    signal = Signal(Flag(OTHER_CORES, "", event), "partner", subblock)
    phrase = f"tells vector core {subblock} of its block that the result is stored"
    return Instruction("FIX", call.target.costs.sync_cycles, phrase, sets=(signal,))


def _padded(shape: tuple[int, int], values: Array) -> Array:
    if values.shape == shape:
        return values
    result = np.zeros(shape, values.dtype)
    result[: values.shape[0], : values.shape[1]] = values
    return result


def _paired_down(shape: tuple[int, int], pairs: Array) -> Array:
    """Take four-bit integers that are paired along their rows, and pair them down their columns."""
    return nibbles.packed(_padded((2 * shape[0], shape[1]), nibbles.unpacked(pairs)).T).T


def _paired_down_flow(shape: tuple[int, int], marks: Array) -> Array:
    single = _padded((2 * shape[0], shape[1]), marks.repeat(2, axis=1))
    return np.asarray(np.maximum(single[0::2], single[1::2]))


def _block_load(call: Call, dst: OnChip, src: OnChip, *numbers: int) -> Instruction:
    """Move a base block out of a slab, which is NZ, and pad it with zeros to whole fractals.

    `outer` is the block's extent along M or N. The vendor picks among several forms of LoadData by the element type.
    """
    slab_rows, is_transposed, outer, first_k, depth = numbers
    take_path(call, dst, src, [("L1", "L0A"), ("L1", "L0B")])
    dtype, is_left = moved_dtype(call, src), dst.memory == "L0A"
    width = BLOCK_BYTES // dtype.itemsize
    regroups = src.dtype == I4 and is_left == bool(is_transposed)
    call.insist(not (regroups and is_left), f"cannot transpose an A of int4b_t on {call.target.name}")
    terms = -(-depth // 2) if src.dtype == I4 else depth
    padded = round_up(outer, FRACTAL_ROWS), round_up(terms, width)
    if regroups:
        outer = -(-outer // 2)
    elif src.dtype == I4:
        first_k, depth = first_k // 2, terms

    # The transpose of a matrix in NZ is a matrix in ZN. Its other extent decides no stride.
    layout = "ZN" if is_transposed else "NZ"
    slab = Tile("", "", "L1", src.address, dtype, slab_rows, slab_rows, 0, 0, layout)
    source = slab.region(outer, depth, 0, first_k) if is_left else slab.region(depth, outer, first_k, 0)
    shape = padded if is_left else (padded[1], padded[0])
    target = boxed(dst, dtype, "ZZ" if is_left else "ZN", shape, shape)
    step = transfer(call, dst, src, target, source._replace(tile=src.buffer))
    moves: tuple[Compute, Compute] = (_paired_down, _paired_down_flow) if regroups else (_padded, _padded)
    step.compute, step.flow = (partial(move, shape) for move in moves)
    return step


def _bias_load(call: Call, dst: OnChip, src: OnChip, count: int) -> Instruction:
    take_path(call, dst, src, [("L1", "Bias")])
    shape = 1, round_up(count, FRACTAL_ROWS)
    step = transfer(call, dst, src, dst.strided(shape, (0, 1), 1), src.strided((1, count), (0, 1), 1))
    step.compute = step.flow = partial(_padded, shape)
    return step


def _fetch(call: Call, dst: OnChip, src: Tensor, count: int, spoiled_to: int) -> Instruction:
    """Load a result in whole blocks, and leave garbage from there up to element `spoiled_to`."""
    take_path(call, dst, src, [(GM, "UB")])
    if count <= 0:
        return idle(call)
    count = round_up(count, block_elements(dst))
    insist_plausible(call, count)
    step = transfer(call, dst, src, dst.strided((1, count), (0, 1), 1), src.strided((1, count), (0, 1), 1))
    if spoiled_to > count:
        rest = dst._replace(address=dst.address + count * dst.dtype.itemsize)
        step.clobbers = (rest.strided((1, spoiled_to - count), (0, 1), 1),)
    return step


declare(REQUEST, "MTE3", "Send a job to the block's cube core.", _request)
declare("matmul next request", "S", "Wait for a job from either vector core.", _next_request)
declare("matmul reply", "FIX", "Tell one vector core that its job is done.", _reply)
declare("matmul block load", "MTE1", "Move a base block from L1 to L0A or L0B.", _block_load)
declare("matmul bias load", "MTE1", "Move a block's bias to the bias table.", _bias_load)
declare("matmul fetch", "MTE2", "Load a result into UB.", _fetch)

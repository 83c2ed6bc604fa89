"""Products whose right operand keeps two of every four terms.

Two bits for each kept term say which it was. They lie in a buffer of their own, at a quarter of their terms' address.
"""

from dataclasses import replace

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.cce.cube.mad import mad
from npuviz.isa.cce.transfers import FRACTAL_BYTES, boxed, idle, take_path, transfer
from npuviz.isa.dtypes import I8, U8, Array
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip
from npuviz.isa.products import product, product_flow
from npuviz.isa.table import Call, declare

_PER_BYTE = 4  # indices
_DEPTH = 2 * BLOCK_BYTES  # the terms that one fractal of the right operand stands for


def _indices_of(weights: OnChip) -> OnChip:
    return OnChip("Index", weights.address // _PER_BYTE, U8)


def _load(call: Call, dst: OnChip, src: OnChip, indices: OnChip, start: int, repeats: int) -> Instruction:
    take_path(call, dst, src, [("L1", "L0B")])
    call.insist(indices.memory == "L1", f"needs its indices, `{indices.name}`, in L1")
    call.require_aligned(indices)
    start, repeats = call.field("startIndex", start, 16), call.field("repeatTimes", repeats, 8)
    if not repeats:
        return idle(call)

    def fractals(place: OnChip, first: int, size_bytes: int) -> Access:
        access = place.strided((repeats, size_bytes), (size_bytes, 1), 1)
        return access._replace(address=access.address + first * size_bytes)

    step = transfer(call, dst, src, fractals(dst, 0, FRACTAL_BYTES), fractals(src, start, FRACTAL_BYTES))
    step.reads += (fractals(indices, start, FRACTAL_BYTES // _PER_BYTE),)
    step.writes += (fractals(_indices_of(dst), 0, FRACTAL_BYTES // _PER_BYTE),)
    step.compute = step.flow = lambda *both: both
    return step


def _sparse_product(a: Array, kept: Array, packed: Array, total: Array | None = None) -> Array:
    """The first index of a pair counts from its group's first term, and the second from the second."""
    indices = (packed[:, None] >> 2 * np.arange(_PER_BYTE)[:, None] & 3).reshape(kept.shape)
    pair, second = np.divmod(np.arange(len(kept))[:, None], 2)
    terms = 4 * pair + np.minimum(indices + second, 3)
    full = np.zeros((a.shape[1], kept.shape[1]), np.int32)
    np.add.at(full, (terms, np.arange(kept.shape[1])), kept)
    return product(a, full, total)


def _sparse_flow(a: Array, kept: Array, packed: Array, *total: Array) -> Array:
    return worst_in_place(product_flow(a, kept, *total), packed.max(axis=0, keepdims=True))


def _mad(call: Call, c: OnChip, a: OnChip, b: OnChip, *numbers: int, bias: OnChip | None = None) -> Instruction:
    """This is a dense product of half the depth, but for its left operand and the indices."""
    m, k, n, *rest = numbers
    call.insist(a.dtype == I8, "multiplies only int8_t")
    if k % _DEPTH or m == 1:
        raise call.unsupported(f"with m = 1, or a k that {_DEPTH} does not divide")
    k = call.field("k", k, 12)
    dense = mad(call, c, a, b, m, k // 2, n, *rest, bias=bias)
    if not dense.reads:
        return dense
    (rows, _), (_, cols) = (access.pattern.shape for access in dense.reads[:2])
    width = BLOCK_BYTES // _PER_BYTE
    extents = k // _DEPTH, width, cols
    indices = _indices_of(b).strided(extents, (width * cols, 1, width), 2)
    reads = boxed(a, I8, "ZZ", (rows, k), (rows, k)), dense.reads[1], indices, *dense.reads[2:]
    return replace(dense, reads=reads, compute=_sparse_product, flow=_sparse_flow)


declare("sparse load", "MTE1", "Load a sparse right operand and its indices.", _load)
declare("sparse product", "M", "Multiply by a sparse right operand.", _mad)

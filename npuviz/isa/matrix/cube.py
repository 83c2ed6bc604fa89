"""Matrix products."""

from math import ceil

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, I8, I32, Array, cpp_name
from npuviz.isa.operands import Tile
from npuviz.isa.table import Call, instruction

_ACCUMULATOR_OF = {F16: F32, BF16: F32, F32: F32, I8: I32}
_MAX_EXTENT = 4095
_CHAINING_BOXES = 10  # with this many result boxes, a product is finished before the next one needs them


def _product(a: Array, b: Array, total: Array | None = None) -> Array:
    # NumPy multiplies only float32 and float64 quickly, and float64 holds any sum of int8 products exactly.
    product: Array
    if a.dtype == I8:
        product = (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int32)
    else:
        product = a.astype(np.float32) @ b.astype(np.float32)
    if total is not None:
        product += total
    return product


def _flow(a: Array, b: Array, *total: Array) -> Array:
    return worst_in_place(a.max(axis=1, keepdims=True), b.max(axis=0, keepdims=True), *total)


def _matmul(call: Call, c: Tile, a: Tile, b: Tile, accumulate: bool) -> Instruction:
    for memory, tile in (("L0C", c), ("L0A", a), ("L0B", b)):
        call.insist_in(memory, tile)
    call.insist(
        a.dtype == b.dtype and _ACCUMULATOR_OF.get(a.dtype) is c.dtype,
        f"cannot multiply {cpp_name(a.dtype)} by {cpp_name(b.dtype)} into {cpp_name(c.dtype)}",
        "half, bfloat16_t and float accumulate in float, and int8_t in int32_t",
    )
    (m, k), n = a.valid, b.valid_cols
    call.insist(
        all(1 <= extent <= _MAX_EXTENT for extent in (m, k, n)),
        f"has m={m}, k={k}, n={n}, but each must be 1 to {_MAX_EXTENT}",
    )
    call.require(k <= b.rows, f"sums over the {k} columns of `{a.name}`, but `{b.name}` has {b.rows} rows")
    call.require(m <= c.rows and n <= c.cols, f"has a {m}x{n} result, but `{c.name}` is {c.rows}x{c.cols}")
    out = c.region(m, n)
    return Instruction(
        "M",
        call.target.costs.cube_cycles(m, k, n, a.dtype.itemsize),
        f"adds {a.name} times {b.name} to {c.name}" if accumulate else f"multiplies {a.name} by {b.name} into {c.name}",
        reads=(a.region(m, k), b.region(k, n), *([out] if accumulate else [])),
        writes=(out,),
        compute=_product,
        flow=_flow,
        chains=ceil(m / 16) * ceil(n / 16) >= _CHAINING_BOXES,
    )


@instruction(pipe="M")
def TMATMUL(call: Call, c: Tile, a: Tile, b: Tile) -> Instruction:
    """Multiply a Left tile by a Right tile into an Acc tile. m and k are `a`'s valid shape, and n is `b`'s."""
    return _matmul(call, c, a, b, accumulate=False)


@instruction(pipe="M")
def TMATMUL_ACC(call: Call, c_out: Tile, c_in: Tile, a: Tile, b: Tile | None = None) -> Instruction:
    """Add a product to an Acc tile. As on the chip, it adds to what `c_out` holds; `c_in` may be left out."""
    if b is None:
        c_in, a, b = c_out, c_in, a
    call.require(
        c_in.address == c_out.address,
        f"adds to `{c_out.name}` and ignores its input accumulator `{c_in.name}`, which lies elsewhere",
        "pass the same tile as both accumulators",
    )
    return _matmul(call, c_out, a, b, accumulate=True)

"""The cube's matrix product. Its operands are packed: whole fractals, and no more of them than m, k and n need."""

from functools import partial

from npuviz.isa.base import Compute, Instruction
from npuviz.isa.cce.cube import nibbles
from npuviz.isa.cce.transfers import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    boxed,
    idle,
    insist_known_cube,
    insist_room,
    moved_dtype,
)
from npuviz.isa.dtypes import F32, I4, I32, Array, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, OnChip, round_up
from npuviz.isa.products import ACCUMULATOR_OF, chains, product, product_flow, tf32_product
from npuviz.isa.table import Call, declare
from npuviz.isa.unit_flags import add_gate

_POSITIONS = {"L0C": "CO1", "L0A": "A2", "L0B": "B2"}


def _check_operands(call: Call, c: OnChip, a: OnChip, b: OnChip) -> None:
    insist_known_cube(call)
    for (memory, position), operand in zip(_POSITIONS.items(), (c, a, b), strict=True):
        message = f"needs `{operand.name}` in {memory}, but it is in {operand.memory}"
        call.insist(operand.memory == memory, message, f"give it the position {position}")
        call.require_aligned(operand, FRACTAL_BYTES * (2 if operand is c else 1))
    call.insist(
        a.dtype == b.dtype and (ACCUMULATOR_OF | {I4: I32}).get(a.dtype) is c.dtype,
        f"cannot multiply {cpp_name(a.dtype)} by {cpp_name(b.dtype)} into {cpp_name(c.dtype)}",
        "half, bfloat16_t and float accumulate in float, and int8_t and int4b_t in int32_t",
    )


def _nibble_product(k: int, a: Array, b: Array, total: Array | None = None) -> Array:
    return product(nibbles.unpacked(a)[:, :k], nibbles.unpacked(b.T)[:, :k].T, total)


def _arithmetic(call: Call, a: OnChip, k: int, tf32: int) -> Compute:
    if a.dtype == I4:
        return partial(_nibble_product, k)
    return partial(tf32_product, call.rules.tf32_dropped_bits, tf32) if tf32 and a.dtype == F32 else product


def mad(call: Call, c: OnChip, a: OnChip, b: OnChip, *numbers: int, bias: OnChip | None = None) -> Instruction:
    """It adds to zero if `clears`, else to the bias if there is one, else to what `c` holds."""
    m, k, n, unit_flag, aligns_k, clears, tf32 = numbers
    _check_operands(call, c, a, b)
    m, k, n = call.field("m", m, 12), call.field("k", k, 12), call.field("n", n, 12)
    if not m * k * n:
        return idle(call)
    dtype, terms = moved_dtype(call, a), -(-k // 2) if a.dtype == I4 else k
    rows, cols = round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS)
    depth = round_up(terms, max(BLOCK_BYTES // dtype.itemsize, 16 if aligns_k else 1))
    insist_room(call, "L0A", (1 if m == 1 else rows, depth), dtype)
    insist_room(call, "L0B", (terms, cols), dtype)
    insist_room(call, "L0C", (rows, cols), c.dtype)
    # A single row lies in L0A as a plain vector.
    left = a.strided((1, terms), (0, 1), 1, dtype) if m == 1 else boxed(a, dtype, "ZZ", (rows, depth), (rows, terms))
    right = boxed(b, dtype, "ZN", (depth, cols), (terms, cols))
    out = boxed(c, c.dtype, "NZ", (rows, cols), (left.pattern.shape[0], cols))
    step = Instruction(
        "M",
        call.target.costs.cube_cycles(m, terms, n, dtype.itemsize),
        f"multiplies {a.name} by {b.name} into {c.name}",
        reads=(left, right),
        writes=(out,),
        compute=_arithmetic(call, a, k, tf32),
        flow=product_flow,
        chains=chains(rows, cols),
    )
    add_gate(call, step, boxed(c, c.dtype, "NZ", (rows, cols), (rows, cols)), unit_flag)
    if clears:
        return step
    if bias is None or bias.memory == "L0C":
        if bias and bias.address != c.address:
            raise call.unsupported("with a bias in L0C that is not its result")
        step.reads, step.phrase = (left, right, out), f"adds {a.name} times {b.name} to {c.name}"
        return step
    call.insist(bias.memory == "Bias", f"needs `{bias.name}` in the bias table", "give it the position C2")
    call.require_aligned(bias)
    step.reads += (bias.strided((1, cols), (0, 1), 1, c.dtype),)
    step.phrase = f"puts {a.name} times {b.name} plus {bias.name} in {c.name}"
    return step


declare("mad", "M", "Multiply matrices.", mad, is_intrinsic=True)
declare("mad_s4", "M", "Multiply matrices of four-bit integers.", mad, is_intrinsic=True)

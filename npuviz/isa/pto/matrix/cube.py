"""Matrix products.

The cube is told m, k and n but not the shapes of its tiles, so it takes each operand to be packed: whole boxes, and no
more of them than those sizes need. checks/layout_mismatch.py reports a tile that is written one way and read
the other.
"""

from functools import partial

from npuviz.isa.base import Instruction
from npuviz.isa.coded import HIF8, PAIRS
from npuviz.isa.copying import block_elements
from npuviz.isa.dtypes import F8_E4M3, F8_E5M2, F8_E8M0, F32, cpp_name
from npuviz.isa.microscaling import GROUP, scaled_product, scaled_product_flow
from npuviz.isa.operands import Tile, round_up
from npuviz.isa.pairs import in_pairs
from npuviz.isa.products import ACCUMULATOR_OF, chains, product, product_flow, tf32_product
from npuviz.isa.pto.matrix.from_l1 import as_cube_sees, as_vector
from npuviz.isa.pto.matrix.scales import ADDRESS_SHIFT, LAYOUT_IN
from npuviz.isa.table import Call, instruction
from npuviz.isa.unit_flags import add_gate
from npuviz.targets import Feature

_FP8 = {F8_E4M3, F8_E5M2}
_ACCUMULATOR_OF = ACCUMULATOR_OF | dict.fromkeys((*_FP8, HIF8), F32)
_MAX_EXTENT = 4095
_COUNTED_BY_B = ("TGEMV", "TGEMV_ACC", "TGEMV_BIAS")  # the others take k from their left operand
_MX_DEPTH = 2 * GROUP  # of a box of scales


def _check_types(call: Call, c: Tile, a: Tile, b: Tile) -> None:
    message = f"cannot multiply {cpp_name(a.dtype)} by {cpp_name(b.dtype)} into {cpp_name(c.dtype)}"
    if call.op.endswith("_MX"):
        are_alike = {a.dtype, b.dtype} <= _FP8 or {a.dtype, b.dtype} <= PAIRS
        call.insist(are_alike and c.dtype == F32, message, "it takes two 8-bit or two 4-bit floats, and gives float")
        return
    call.insist(
        (a.dtype == b.dtype or {a.dtype, b.dtype} == _FP8) and _ACCUMULATOR_OF.get(a.dtype) is c.dtype,
        message,
        "half, bfloat16_t and float accumulate in float, and int8_t in int32_t",
    )
    if a.dtype in (*_FP8, HIF8):
        call.insist_chip_has(Feature.FP8_PRODUCTS, "on 8-bit floats")


def _check(call: Call, c: Tile, a: Tile, b: Tile, m: int, k: int, n: int) -> None:
    for memory, tile in (("L0C", c), ("L0A", a), ("L0B", b)):
        call.insist_in(memory, tile)
    _check_types(call, c, a, b)
    call.insist(
        all(1 <= extent <= _MAX_EXTENT for extent in (m, k, n)),
        f"has m={m}, k={k}, n={n}, but each must be 1 to {_MAX_EXTENT}",
    )
    call.require(
        k <= min(a.cols, b.rows), f"sums {k} terms, but `{a.name}` has {a.cols} columns and `{b.name}` {b.rows} rows"
    )
    call.require(m <= c.rows and n <= c.cols, f"has a {m}x{n} result, but `{c.name}` is {c.rows}x{c.cols}")


def _multiply(call: Call, c: Tile, a: Tile, b: Tile, addend: Tile | None, phase: int, tf32: int) -> Instruction:
    """Make a product, and add to it the result's old value, or a Bias tile, or nothing."""
    is_gemv = call.op.startswith("TGEMV")
    m, k, n = (
        (1, *b.valid) if call.op in _COUNTED_BY_B else (1 if is_gemv else a.valid_rows, a.valid_cols, b.valid_cols)
    )
    _check(call, c, a, b, m, k, n)
    if a.dtype in PAIRS:
        a, b, k = in_pairs(as_cube_sees(call, a)), in_pairs(as_cube_sees(call, b)), -(-k // 2)
    rows, cols = round_up(m, 16), round_up(n, 16)
    depth = round_up(k, max(block_elements(a), 16 if a.k_aligned or b.k_aligned else 1))
    left = as_vector(a).region(1, k) if is_gemv else as_cube_sees(call, a).stored_as(rows, depth).region(rows, k)
    right = as_cube_sees(call, b).stored_as(depth, cols).region(k, cols)
    out = as_cube_sees(call, c).stored_as(rows, cols).region(left.pattern.shape[0], cols)
    step = Instruction(
        "M",
        call.target.costs.cube_cycles(m, k, n, a.dtype.itemsize),
        f"multiplies {a.name} by {b.name} into {c.name}",
        reads=(left, right),
        writes=(out,),
        compute=product,
        flow=product_flow,
        chains=chains(rows, cols),
    )
    add_gate(call, step, out, phase)
    if tf32 and a.dtype == F32:
        step.compute = partial(tf32_product, call.rules.tf32_dropped_bits, tf32)
    if addend is c:
        step.reads, step.phrase = (left, right, out), f"adds {a.name} times {b.name} to {c.name}"
    elif addend:
        call.insist_in("Bias", addend)
        call.insist(addend.dtype == c.dtype, f"needs {cpp_name(c.dtype)} in `{addend.name}`, as in `{c.name}`")
        step.reads += (addend.packed((1, cols)),)
        step.phrase = f"puts {a.name} times {b.name} plus {addend.name} in {c.name}"
    return step


def _accumulate(call: Call, c_out: Tile, c_in: Tile, a: Tile, b: Tile | None, phase: int, tf32: int) -> Instruction:
    if b is None:
        c_in, a, b = c_out, c_in, a
    call.require(
        c_in.address == c_out.address,
        f"adds to `{c_out.name}` and ignores its input accumulator `{c_in.name}`, which lies elsewhere",
        "pass the same tile as both accumulators",
    )
    return _multiply(call, c_out, a, b, c_out, phase, tf32)


def _multiply_scaled(call: Call, c: Tile, operands: tuple[Tile, ...], phase: int, placed: bool) -> Instruction:
    """Take the operands of any of the three forms: plain, with an accumulator before them, or with a bias after."""
    if len(operands) == 5 and operands[0].memory == "L0C":
        c_in, a, a_scales, b, b_scales = operands
        step = _accumulate(call, c, c_in, a, b, phase, 0)
    else:
        a, a_scales, b, b_scales, *bias = operands
        step = _multiply(call, c, a, b, bias[0] if bias else None, phase, 0)
    call.require(a.cols % _MX_DEPTH == 0, f"needs a multiple of {_MX_DEPTH} columns in `{a.name}`, not {a.cols}")
    a_scales, b_scales = _beside(call, a, a_scales, placed), _beside(call, b, b_scales, placed)
    (rows, cols), depth = step.writes[0].pattern.shape, a.valid_cols
    groups, stored = -(-depth // GROUP), round_up(depth, _MX_DEPTH) // GROUP
    left = (as_vector(a_scales) if rows == 1 else a_scales.stored_as(rows, stored)).region(rows, groups)
    step.reads = (*step.reads[:2], left, b_scales.stored_as(stored, cols).region(groups, cols), *step.reads[2:])
    step.compute, step.flow = partial(scaled_product, depth), scaled_product_flow
    step.phrase += f", scaled by {a_scales.name} and {b_scales.name}"
    return step


def _beside(call: Call, operand: Tile, scales: Tile, placed: bool) -> Tile:
    """Give the scales where the cube finds them. It is never told their address, which follows from the operand's."""
    memory = f"{operand.memory}_MX"
    call.insist_in(memory, scales)
    call.require_dtype(scales, (F8_E8M0,))
    address = (scales.address or 0) if placed else (operand.address or 0) >> ADDRESS_SHIFT
    call.require(
        scales.address == address,
        f"reads the scales of `{operand.name}` at {memory} {address:#06x}, but `{scales.name}` lies elsewhere",
        f"give it its address with `TGET_SCALE_ADDR({scales.name}, {operand.name})`, before it is filled",
    )
    return scales._replace(address=address, dtype=F8_E8M0, layout=LAYOUT_IN[memory], box_bytes=32)


@instruction(pipe="M")
def TMATMUL(call: Call, c: Tile, a: Tile, b: Tile, *, phase: int = 0, tf32: int = 0) -> Instruction:
    """Multiply a Left tile by a Right tile into an Acc tile. m and k are `a`'s valid shape, and n is `b`'s.

    Where a valid region is a whole box smaller than its tile, the tile must be compact.
    """
    return _multiply(call, c, a, b, None, phase, tf32)


@instruction(pipe="M")
def TMATMUL_ACC(
    call: Call, c_out: Tile, c_in: Tile, a: Tile, b: Tile | None = None, *, phase: int = 0, tf32: int = 0
) -> Instruction:
    """Add a product to an Acc tile. As on the chip, it adds to what `c_out` holds; `c_in` may be left out."""
    return _accumulate(call, c_out, c_in, a, b, phase, tf32)


@instruction(pipe="M")
def TMATMUL_BIAS(call: Call, c: Tile, a: Tile, b: Tile, bias: Tile, *, phase: int = 0, tf32: int = 0) -> Instruction:
    """Multiply as TMATMUL does, and add the Bias tile to every row."""
    return _multiply(call, c, a, b, bias, phase, tf32)


@instruction(pipe="M")
def TGEMV(call: Call, c: Tile, a: Tile, b: Tile, *, phase: int = 0, tf32: int = 0) -> Instruction:
    """Multiply a Left tile of one row by a Right tile, whose valid shape gives k and n, into the first row of `c`."""
    return _multiply(call, c, a, b, None, phase, tf32)


@instruction(pipe="M")
def TGEMV_ACC(call: Call, c_out: Tile, c_in: Tile, a: Tile, b: Tile, *, phase: int = 0, tf32: int = 0) -> Instruction:
    """Add the product of one row and a matrix to the first row of `c_out`."""
    return _accumulate(call, c_out, c_in, a, b, phase, tf32)


@instruction(pipe="M")
def TGEMV_BIAS(call: Call, c: Tile, a: Tile, b: Tile, bias: Tile, *, phase: int = 0, tf32: int = 0) -> Instruction:
    """Multiply as TGEMV does, and add the Bias tile."""
    return _multiply(call, c, a, b, bias, phase, tf32)


@instruction(pipe="M")
def TMATMUL_MX(
    call: Call,
    c: Tile,
    a: Tile,
    a_scales: Tile,
    b: Tile,
    b_scales: Tile,
    bias: Tile | None = None,
    *,
    phase: int = 0,
    placed: int = 0,
) -> Instruction:
    """Multiply 8-bit or 4-bit floats, of which each 32 along k share a scale. With `c` given twice, add to it.

    `placed` is for auto mode, where the scales are wherever their tiles were put.
    """
    return _multiply_scaled(call, c, (a, a_scales, b, b_scales, *filter(None, [bias])), phase, bool(placed))


@instruction(pipe="M")
def TGEMV_MX(
    call: Call,
    c: Tile,
    a: Tile,
    a_scales: Tile,
    b: Tile,
    b_scales: Tile,
    bias: Tile | None = None,
    *,
    phase: int = 0,
    placed: int = 0,
) -> Instruction:
    """Multiply as TMATMUL_MX does, for a Left tile of one row."""
    return _multiply_scaled(call, c, (a, a_scales, b, b_scales, *filter(None, [bias])), phase, bool(placed))

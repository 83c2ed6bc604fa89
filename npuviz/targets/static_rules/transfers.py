"""The rules for loads, stores, moves and products that A2A3 and A5 share, and the parts that their own are made of."""

from collections.abc import Callable, Mapping
from functools import partial
from math import prod

from npuviz.targets.ascend import FLOATS, INTEGERS, LONGS
from npuviz.targets.model import Memory
from npuviz.targets.static_rules.calls import BLOCK_BYTES, Operand, StaticCall
from npuviz.targets.static_rules.terms import (
    Form,
    at_most,
    boxed,
    converts,
    ends_in,
    holds,
    in_multiples,
    laid_out,
    need,
    one_row,
    one_size,
    one_type,
    placed,
)

PRODUCT_INPUTS = f"int8_t {FLOATS} bfloat16_t"
_MEMORY_OF_PLACE = {"Vec": "UB", "Mat": "L1", "Left": "L0A", "Right": "L0B", "Acc": "L0C"}


def pairs(tile: Operand, tensor: Operand, allowed: str) -> None:
    """`allowed` lists the layouts of the tile that the tensor's goes with."""
    message = f"cannot pair the {tensor.layout} layout of {tensor.name} with the {tile.layout} layout of {tile.name}"
    help = f"that tensor goes with a tile in layout {' or '.join(allowed.split())}" if allowed else ""
    need(tile.layout in allowed.split(), message, help)


def pairs_alike(tile: Operand, tensor: Operand) -> None:
    laid_out(tensor, "ND DN NZ")
    pairs(tile, tensor, tensor.layout)


def loads_convolution(dst: Operand, src: Operand, layouts: Mapping[str, str]) -> None:
    placed(dst, "Mat")
    pairs(dst, src, layouts.get(src.layout, ""))


def loads_filter(dst: Operand, src: Operand) -> None:
    if len(dst.shape) == 4:
        ends_in(dst, 16, [dst.block])
        ends_in(src, 16, [dst.block])


def box_widths(tensor: Operand) -> list[int]:
    """Give the widths of the boxes in which a result can be stored."""
    return sorted({tensor.block, *([16] if tensor.dtype in ("float", "int32_t") else [])})


def is_quantising(call: StaticCall) -> bool:
    return "quant" in call.scalars or len(call.operands) > 2


def stores_result(call: StaticCall, dst: Operand, src: Operand, layouts: str, quantised: Mapping[str, str]) -> None:
    laid_out(dst, layouts)
    plain = dict.fromkeys(("float", "int32_t"), f"{FLOATS} bfloat16_t int32_t")
    converts(dst, src, quantised if is_quantising(call) else plain)
    at_most(src, src.cols, 4095, "columns")
    at_most(src, src.rows, 8192 if dst.layout == "ND" else 65535, "rows")
    if dst.layout != "ND":
        in_multiples(src, 1, 16)
    if dst.layout == "NZ":
        ends_in(dst, 16, box_widths(dst))


def _stores(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    placed(dst, "GM")
    if needs_result(call):
        placed(src, "Acc")
    if call.options.get("AtomicType") == "AtomicAdd":
        holds(dst, f"{FLOATS} bfloat16_t int8_t int16_t int32_t")
    if src.place != "Acc":
        one_size(src, dst)
        if 1 not in src.shape:
            pairs_alike(src, dst)


def needs_result(call: StaticCall) -> bool:
    """Say whether a call is of one of the forms that take only an Acc tile."""
    has_relu = call.options.get("ReluPreMode", "NoRelu") != "NoRelu"
    return is_quantising(call) or has_relu or "AccToVecMode" in call.options


def is_vector(dst: Operand, src: Operand) -> bool:
    return dst.place == "Left" and src.rows == 1 and src.is_row_major


def is_transposing(dst: Operand, src: Operand) -> bool:
    box_orders = {"NZ": "rows", "ZZ": "rows", "ZN": "columns", "NN": "columns"}
    return box_orders.get(dst.layout) != box_orders.get(src.layout)


def feeds_vector(dst: Operand, src: Operand) -> None:
    for tile in (src, dst):
        in_multiples(tile, 1, 512 // tile.element_bytes)


def cube_layout(tile: Operand, left_layout: str) -> None:
    wanted = {"Left": left_layout, "Right": "ZN", "Acc": "NZ"}[tile.place]
    message = f"needs the {tile.place} tile {tile.name} in layout {wanted}, not {tile.layout}"
    need(tile.layout == wanted, message, f"declare it as a `Tile{tile.place}`, which has each chip's own layout")


def extracts_operand(dst: Operand, src: Operand, left_layout: str) -> None:
    if not is_vector(dst, src):
        laid_out(src, "NZ ZN")
    cube_layout(dst, left_layout)


def extracts_filter(dst: Operand, src: Operand, dtypes: str) -> None:
    placed(src, "Mat")
    placed(dst, "Right")
    holds(dst, dtypes)
    one_size(dst, src)
    laid_out(src, "FRACTAL_Z FRACTAL_Z_3D")
    laid_out(dst, "ZN")


def extracts_two(dtypes: str, src: Operand, *targets: Operand) -> None:
    placed(src, "Vec")
    laid_out(src, "ND")
    holds(src, dtypes)
    for dst in targets:
        placed(dst, "Vec")
        laid_out(dst, "NZ")
        one_type(src, dst)
        in_multiples(dst, 1, dst.block)


def unfolds(left_layout: str, dtypes: str, call: StaticCall, dst: Operand, src: Operand) -> None:
    placed(src, "Mat")
    placed(dst, "Left")
    laid_out(src, "NC1HWC0 NDC1HWC0")
    cube_layout(dst, left_layout)
    one_type(dst, src)
    holds(dst, dtypes)


def gathers_to_l1(dst: Operand, table: Operand, indices: Operand, *scratch: Operand) -> None:
    placed(dst, "Mat")
    placed(indices, "GM")
    laid_out(dst, "NZ")
    boxed(dst, 512)
    laid_out(table, "ND")
    in_multiples(dst, 16, dst.block)
    one_type(dst, *scratch)


def indexes(tile: Operand, indices: Operand, allowed: list[tuple[int, ...]]) -> None:
    """`allowed` lists the valid regions that the indices may have."""
    wanted = " or ".join(f"{rows}x{cols}".replace("-1", "DYNAMIC") for rows, cols in allowed)
    rows, cols = indices.valid
    message = f"needs {wanted} valid indices for {tile.name}, but the type of {indices.name} gives {rows}x{cols}"
    need(indices.valid in allowed, message.replace("-1", "DYNAMIC"))


def products(check: Callable[..., None]) -> list[Form]:
    """`check` takes the result and the two factors."""
    return [
        Form("TMATMUL TGEMV TMATMUL_ACC", "c a b", more=partial(_multiplies, check, (0, 1, 2))),
        Form("TMATMUL_ACC TGEMV_ACC", "out in a b", more=partial(_multiplies, check, (0, 2, 3))),
        Form("TMATMUL_BIAS TGEMV_BIAS", "c a b bias", more=partial(_multiplies, check, (0, 1, 2))),
        Form("TMATMUL_BIAS TGEMV_BIAS", "c a b bias", one_type="c bias", more=_adds_bias),
    ]


def _multiplies(check: Callable[..., None], positions: tuple[int, ...], call: StaticCall, *tiles: Operand) -> None:
    result, left, right = (tiles[position] for position in positions)
    placed(result, "Acc")
    placed(left, "Left")
    placed(right, "Right")
    check(result, left, right)


def _adds_bias(call: StaticCall, result: Operand, left: Operand, right: Operand, bias: Operand) -> None:
    placed(bias, "Bias")
    one_row(bias)


def _assigns(memories: Mapping[str, Memory], call: StaticCall, target: Operand) -> None:
    given = call.scalars.get("address", "")
    if target.place == "GM":
        message = f"needs a pointer to {target.dtype} for {target.name}, but is given {given}"
        need(given == f"{target.dtype}*", message, "cast the address to that type")
    elif given:
        message = f"needs an integer as the address of {target.name}, but is given {given}"
        need(call.is_auto or given in f"bool {INTEGERS} {LONGS}".split(), message, "cast it to uint64_t")
    elif memory := memories.get(_MEMORY_OF_PLACE.get(target.place, target.place)):
        address = int(call.options["Address"])
        end = address + (0 if target.is_conv else prod(target.shape) * target.element_bytes)
        message = f"makes {target.name} end at {end:#x}, but its memory ends at {memory.size_bytes:#x}"
        need(end <= memory.size_bytes, message, "give it a lower address, or make it smaller")
        message = f"puts {target.name} at {address:#x}"
        need(address % BLOCK_BYTES == 0, message, f"give it an address that {BLOCK_BYTES} divides")


def _views(call: StaticCall, dst: Operand, src: Operand) -> None:
    message = f"needs one BLayout for both tiles, but {dst.name} is {dst.layout} and {src.name} is {src.layout}"
    need(dst.is_row_major == src.is_row_major or not call.is_auto, message)


def scales_by_tile(call: StaticCall, dst: Operand, src: Operand, scales: Operand) -> None:
    placed(scales, "Scaling")


def _pops(call: StaticCall, dst: Operand) -> None:
    if dst.place != "GM":
        placed(dst, "Vec Mat Ctrl")


_FORMS = (
    Form("TLOAD", "dst src", one_size="dst src"),
    Form("TSTORE", "dst src", more=_stores),
    Form("TSTORE_FP", "dst src scales", more=_stores),
    Form("TMOV_FP TEXTRACT_FP", "dst src scales", more=scales_by_tile),
    Form("TSUBVIEW", "dst src", more=_views),
    Form("TPOP", "dst", more=_pops),
)


def forms(memories: Mapping[str, Memory]) -> list[Form]:
    return [*_FORMS, Form("TASSIGN", "target", more=partial(_assigns, memories))]

"""The rules of PTO's headers for A5."""

from collections.abc import Mapping
from functools import partial
from math import prod

from npuviz.targets.ascend import ARITHMETIC, FLOATS, FP8, INTEGERS, LONGS, NUMBERS, WORDS
from npuviz.targets.model import Memory
from npuviz.targets.static_rules import transfers, vector
from npuviz.targets.static_rules.calls import BLOCK_BYTES, Operand, StaticCall
from npuviz.targets.static_rules.terms import (
    ALL,
    Form,
    StaticRules,
    at_most,
    boxed,
    chosen,
    converts,
    ends_in,
    fits,
    holds,
    in_multiples,
    indexed,
    laid_out,
    need,
    one_row,
    one_shape,
    one_type,
    placed,
    row_major,
    two_dimensional,
)
from npuviz.targets.static_rules.transfers import PRODUCT_INPUTS
from npuviz.targets.static_rules.vector import BINARY, INDICES, SEARCHES, UNARY, UP_TO_WORDS, WITH_TMP, elementwise

_LEFT = "NZ"
_ANY_NUMBER = f"{NUMBERS} {LONGS}"
_DIVISIBLE = f"{FLOATS} {WORDS} {LONGS}"
_BYTE_FLOATS = f"{FP8} hifloat8_t"
_FP4 = "float4_e2m1x2_t float4_e1m2x2_t"
_FOR_CUBE = f"{PRODUCT_INPUTS} {_BYTE_FLOATS} float8_e8m0_t {_FP4}"
_IN_WINDOWS = f"{_FOR_CUBE} int32_t"
_CONVOLUTION_LAYOUTS = {
    "NC1HWC0": "NC1HWC0",
    "FRACTAL_Z": "FRACTAL_Z",
    "NHWC": "NC1HWC0",
    "NCHW": "NC1HWC0 FRACTAL_Z",
    "NCDHW": "NDC1HWC0 FRACTAL_Z_3D",
}
_QUANTISED = {
    "float": f"int8_t uint8_t {FLOATS} bfloat16_t hifloat8_t float8_e4m3_t",
    "int32_t": "int8_t uint8_t half bfloat16_t",
}


def _box_width(operand: Operand) -> int:
    return 64 if operand.dtype in _FP4.split() else operand.block


def _loads(call: StaticCall, dst: Operand, src: Operand) -> None:
    if dst.is_conv:
        holds(dst, f"{NUMBERS} {FP8}")
        transfers.loads_convolution(dst, src, _CONVOLUTION_LAYOUTS)
        if src.layout == "FRACTAL_Z":
            transfers.loads_filter(dst, src)
        return
    is_padded = dst.dtype in LONGS.split() and dst.pad not in ("Null", "Zero")
    need(not is_padded, f"pads 64-bit integers only with zero, but {dst.name} has another PadValue")
    if dst.place == "Vec":
        _loads_ub(dst, src)
    elif dst.place == "Mat" and not src.layout.startswith(("MX_", "HIF4_")) and (dst.rows, dst.layout) != (1, "ZZ"):
        _loads_l1(dst, src)


def _loads_ub(dst: Operand, src: Operand) -> None:
    transfers.pairs_alike(dst, src)
    if dst.layout == "NZ":
        ends_in(src, 16, [_box_width(dst)])
    elif dst.layout == "ND":
        extents = (prod(src.shape[:4]) if min(src.shape[:4]) > 0 else 0, src.cols)
        for valid, extent, noun in zip(dst.valid, extents, ("rows", "columns"), strict=True):
            message = f"loads {src.name}, which has {extent} {noun}, into {dst.name}, which has {valid} valid {noun}"
            need(min(valid, extent) <= 0 or valid == extent, message, "make the two agree")


def _loads_l1(dst: Operand, src: Operand) -> None:
    transfers.pairs(dst, src, {"ND": "ND NZ", "DN": "DN NZ ZN", "NZ": "NZ"}.get(src.layout, ""))
    at_most(dst, dst.rows, 16384, "rows")
    at_most(dst, dst.rows * dst.cols, 512 * 1024, "elements")
    if src.layout == "NZ":
        ends_in(src, 16, [_box_width(dst)])
    elif dst.layout == "NZ":
        boxed(dst, 512)
        need(dst.element_bytes < 8, f"cannot convert the layout of {dst.dtype}, the type of {dst.name}")
        two_dimensional(src)
        if dst.dtype in _FP4.split():
            laid_out(src, "ND")


def _stores(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    placed(src, "Vec Acc")
    if src.place == "Acc":
        transfers.stores_result(call, dst, src, "ND NZ NHWC NCHW NCDHW", _QUANTISED)
        return
    laid_out(dst, "ND DN NZ")
    along, across = src.shape[::-1] if dst.layout == "ND" else src.shape
    is_whole = dst.layout == "NZ" or along % src.block == 0 or (along == 1 and across % src.block == 0)
    need(is_whole, f"needs the lines that it stores from {src.name} to be a multiple of {BLOCK_BYTES} bytes long")
    if src.layout == "NZ":
        ends_in(dst, 16, sorted({*transfers.box_widths(dst), _box_width(dst)}))


def _moves_result(call: StaticCall, dst: Operand, src: Operand) -> None:
    placed(src, "Acc")
    laid_out(src, "NZ")
    plain = {"float": f"{FLOATS} bfloat16_t", "int32_t": "int32_t"}
    converts(dst, src, _QUANTISED if transfers.is_quantising(call) else plain)
    laid_out(dst, "ND DN NZ")
    if "AccToVecMode" in call.options:
        placed(dst, "Vec")
    if transfers.is_quantising(call) or dst.dtype != src.dtype or dst.layout == "DN":
        chosen(call, "AccToVecMode", ("SingleModeVec0", "SingleModeVec1"))


def _feeds_cube(dst: Operand, src: Operand) -> None:
    transfers.cube_layout(dst, _LEFT)
    if transfers.is_vector(dst, src):
        transfers.feeds_vector(dst, src)
    elif transfers.is_transposing(dst, src) and dst.compact != "Normal" and src.element_bytes > 1:
        in_multiples(src, 16, 16)
        in_multiples(dst, 16, 16)


def _fills_row(dst: Operand, src: Operand, unit_bytes: int) -> None:
    one_row(src)
    in_multiples(dst, 1, unit_bytes // dst.element_bytes)
    at_most(dst, dst.cols * dst.element_bytes, 4096, "bytes")


def _moves(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    route = (src.place, dst.place)
    if src.is_conv:
        return
    if src.place == "Acc" or transfers.needs_result(call):
        _moves_result(call, dst, src)
        return
    if src.place == "Mat":
        one_shape(dst, src)
    if route in (("Mat", "Left"), ("Mat", "Right"), ("Vec", "Mat")):
        holds(dst, _FOR_CUBE)
        one_type(dst, src)
        laid_out(src, "NZ ZN ND ZZ")
        if src.place == "Mat":
            _feeds_cube(dst, src)
    elif route == ("Mat", "Bias"):
        converts(dst, src, {"int32_t": "int32_t"} | dict.fromkeys(("float", "half", "bfloat16_t"), "float"))
        _fills_row(dst, src, 64)
    elif route == ("Mat", "Scaling"):
        holds(dst, LONGS)
        _fills_row(dst, src, 128)
    elif route == ("Vec", "Vec") and src.layout == "ND" and dst.layout in ("NZ", "ZN"):
        holds(dst, f"{PRODUCT_INPUTS} int32_t uint8_t {_BYTE_FLOATS} {_FP4}")
        if dst.layout == "ZN":
            in_multiples(src, dst.block, 16)


def _moves_with_tile(call: StaticCall, dst: Operand, src: Operand, third: Operand) -> None:
    if "AccToVecMode" in call.options:
        placed(third, "Scaling")
    if third.place == "Scaling":
        _moves_result(call, dst, src)
        return
    holds(dst, "uint8_t hifloat8_t float8_e8m0_t")
    one_type(dst, src, third)
    laid_out(src, "ND")
    laid_out(dst, "ZZ")


def _copies_window(part: Operand, whole: Operand) -> None:
    if part.is_row_major and whole.is_row_major:
        fits(part, whole)
    elif part.layout == whole.layout == "NZ":
        at_most(part, part.cols, whole.cols, "columns")
    elif part.is_row_major != whole.is_row_major:
        laid_out(part, whole.layout)


def _extracts(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    if transfers.needs_result(call) or (src.place == "Acc" and dst.place in ("Mat", "Vec")):
        placed(dst, "Mat Vec")
        laid_out(dst, "ND" if "AccToVecMode" in call.options else "NZ ND")
        _moves_result(call, dst, src)
        if dst.place == "Vec":
            in_multiples(dst, 1, dst.block)
    elif src.is_conv:
        transfers.extracts_filter(dst, src, NUMBERS)
        if len(src.shape) == 4:
            ends_in(src, 16, [src.block])
    elif dst.place == src.place == "Vec":
        one_type(dst, src)
        holds(dst, _IN_WINDOWS)
        _copies_window(dst, src)
    else:
        holds(dst, _FOR_CUBE)
        if src.place != "Acc":
            one_type(dst, src)
        if dst.place in ("Left", "Right"):
            transfers.extracts_operand(dst, src, _LEFT)
            _feeds_cube(dst, src)


def _extracts_with_tile(call: StaticCall, first: Operand, second: Operand, third: Operand) -> None:
    if "AccToVecMode" in call.options:
        placed(third, "Scaling")
        _extracts(call, first, second)
    else:
        transfers.extracts_two(_IN_WINDOWS, third, first, second)


def _inserts(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    if "TInsertMode" in call.options:
        placed(dst, "Mat")
        placed(src, "Vec")
        laid_out(src, "NZ")
    elif transfers.needs_result(call) or (src.place == "Acc" and dst.place in ("Mat", "Vec")):
        placed(dst, "Mat Vec")
        _moves_result(call, dst, src)
        if dst.place == "Mat":
            laid_out(dst, "NZ")
        return
    one_type(dst, src)
    holds(src, _IN_WINDOWS)
    if dst.place == src.place == "Vec":
        _copies_window(src, dst)
    elif (src.place, dst.place, src.layout) == ("Vec", "Mat", "ZN"):
        laid_out(dst, "ZN")


def _multiplies(result: Operand, left: Operand, right: Operand) -> None:
    converts(result, left, dict.fromkeys(f"{PRODUCT_INPUTS} {_BYTE_FLOATS}".split(), "float") | {"int8_t": "int32_t"})
    holds(right, FP8 if left.dtype in FP8.split() else left.dtype)
    for tile in (left, right, result):
        transfers.cube_layout(tile, _LEFT)


def _looks_up(call: StaticCall, tile: Operand, table: Operand, indices: Operand) -> None:
    """The headers compare these extents as unsigned numbers, so DYNAMIC matches only DYNAMIC."""
    placed(tile, "Vec")
    placed(indices, "Vec")
    rows, cols = tile.valid
    if call.options["Coalesce"] == "Elem":
        transfers.indexes(tile, indices, [tile.valid])
        return
    transfers.indexes(tile, indices, [(1, rows), (rows, 1)])
    message = f"needs the rows of {table.name} to be as long as the valid rows of {tile.name}"
    need(table.cols == cols, message, "give both types the same number of columns, or make both DYNAMIC")


def _gathers(call: StaticCall, dst: Operand, table: Operand, indices: Operand, *scratch: Operand) -> None:
    if scratch or dst.place == "Mat":
        transfers.gathers_to_l1(dst, table, indices, *scratch)
    else:
        _looks_up(call, dst, table, indices)
    if call.options.get("GatherExec") == "Simt":
        chosen(call, "Coalesce", ("Elem",))


def _scatters(call: StaticCall, table: Operand, src: Operand, indices: Operand) -> None:
    _looks_up(call, src, table, indices)
    if (atomic := call.options["ScatterAtomicOp"]) != "None":
        holds(src, f"{FLOATS} bfloat16_t {INDICES}" if atomic == "Add" else f"float {INDICES}")


def _scatters_by_pattern(call: StaticCall, dst: Operand, src: Operand) -> None:
    if call.options["MaskPattern"] == "P1111":
        _moves(call, dst, src)
    else:
        Form("", UNARY, vec=ALL, one_type=ALL, types={"dst": _ANY_NUMBER}).check(call)


def _gathers_by_index(call: StaticCall, dst: Operand, src: Operand, indices: Operand, tmp: Operand) -> None:
    if dst.element_bytes == 8:
        holds(indices, INDICES)


def _gathers_by_pattern(call: StaticCall, dst: Operand, src: Operand) -> None:
    if src.element_bytes == 8:
        chosen(call, "GatherAxis", ("GATHER_ROW",))


def _divides(call: StaticCall, dst: Operand, src: Operand) -> None:
    if "scalar" in call.scalars:  # the form that divides a number by a tile asserts no types
        holds(dst, _DIVISIBLE)


def _raises(call: StaticCall, dst: Operand, *others: Operand) -> None:
    is_precise = call.options["PowAlgorithm"] == "HIGH_PRECISION"
    holds(dst, f"{FLOATS} bfloat16_t" if is_precise else f"{FLOATS} {INTEGERS}")


def _fills(call: StaticCall, dst: Operand) -> None:
    placed(dst, "Vec Mat")
    if dst.place == "Vec" and dst.element_bytes == 8:
        row_major(dst)
    elif dst.place == "Mat" and not dst.is_conv:
        at_most(dst, dst.rows * dst.cols // dst.block, 32767, "blocks of 32 bytes")


def _spreads(call: StaticCall, dst: Operand, src: Operand) -> None:
    message = f"needs one valid column in {src.name}, but its type gives {src.valid[1]}"
    need(src.valid[1] in (1, -1), message, "give it 1 as its number of valid columns")


def _transposes(call: StaticCall, dst: Operand, src: Operand, tmp: Operand) -> None:
    if not src.is_conv:
        in_multiples(src, 1, src.block)
        in_multiples(dst, 1, dst.block)
        indexed_tile = dst if src.rows < src.cols else src
        if src.element_bytes < 4 and indexed_tile.is_row_major:
            at_most(indexed_tile, prod(indexed_tile.shape), 1 << 16, "elements")


def _counts_bytes(call: StaticCall, dst: Operand, src: Operand, indices: Operand) -> None:
    if src.dtype == "uint16_t":
        chosen(call, "HistByte", ("BYTE_0", "BYTE_1"))
        laid_out(indices, "DN")
        at_most(indices, indices.cols, 1, "column")
    elif rows := 3 - int(str(call.options["HistByte"])[-1]):
        row_major(indices)
        message = f"needs {indices.name} to be {rows}x{src.cols}, not {indices.rows}x{indices.cols}"
        need(indices.shape == (rows, src.cols), message, "it has a row for each byte above the one that is counted")


def _draws(call: StaticCall, dst: Operand) -> None:
    chosen(call, "Rounds", (7, 10))


def _adds_bias(call: StaticCall, result: Operand, left: Operand, right: Operand, bias: Operand) -> None:
    row_major(bias)


def _pushes(call: StaticCall, src: Operand) -> None:
    split = call.options.get("TileSplitAxis")
    is_on_chip = call.options.get("DirType") in (1, 3)  # DIR_C2V and DIR_BOTH
    if src.place == "Acc" and is_on_chip and split in ("TILE_UP_DOWN", "TILE_LEFT_RIGHT"):
        in_multiples(src, *((2, 1) if split == "TILE_UP_DOWN" else (1, 32)))


def _prints(call: StaticCall, src: Operand, scratch: Operand) -> None:
    placed(src, "Vec Acc")
    placed(scratch, "GM")


def _waits_for_pipe(call: StaticCall) -> None:
    chosen(call, "pipe", ("MTE2", "MTE3", "ALL"))


_TABLE_TYPES = {"tile": f"{NUMBERS} {_BYTE_FLOATS}", "indices": INDICES}
_PATTERN_TYPES = f"{_ANY_NUMBER} {_BYTE_FLOATS}"

_VECTOR = (
    elementwise("TADD TSUB TMAX TMIN", BINARY, _ANY_NUMBER),
    elementwise("TMUL", BINARY, f"{_DIVISIBLE} bfloat16_t"),
    elementwise("TDIV", BINARY, _DIVISIBLE),
    elementwise("TREM", WITH_TMP, _DIVISIBLE),
    elementwise("TFMOD", BINARY, f"{FLOATS} {WORDS}"),
    Form("TPARTADD TPARTMAX TPARTMIN", BINARY, one_type=ALL, types={"dst": _ANY_NUMBER}),
    Form("TPARTMUL", BINARY, one_type=ALL, types={"dst": NUMBERS}),
    Form("TAND TOR", BINARY, row_major=ALL, one_type=ALL, sizes={"dst": UP_TO_WORDS}),
    elementwise("TXOR", WITH_TMP, INTEGERS),
    elementwise("TSHL TSHR", BINARY, f"{INTEGERS} {LONGS}"),
    Form("TPOW", WITH_TMP, vec=BINARY, row_major=BINARY, one_type=BINARY, more=_raises),
    Form("TPOWS", "dst src tmp", vec=UNARY, row_major=UNARY, one_type=UNARY, more=_raises),
    elementwise("TABS", UNARY, f"{ARITHMETIC} int8_t", vec=ALL),
    elementwise("TNOT", UNARY, INTEGERS, vec=ALL),
    Form("TADDS TSUBS TMAXS TMINS", UNARY, vec=ALL, types={"dst": _ANY_NUMBER}),
    Form("TMULS TNEG", UNARY, vec=ALL, types={"dst": f"{_DIVISIBLE} bfloat16_t"}),
    Form("TDIVS TRECIP", UNARY, vec=ALL, more=_divides),
    Form("TSHLS TSHRS", UNARY, vec=ALL, types={"dst": f"{INTEGERS} {LONGS}"}),
    Form("TANDS TORS", UNARY, row_major=ALL, one_type=ALL, sizes={"dst": UP_TO_WORDS}),
    Form("TXORS", "dst src tmp", row_major=UNARY, one_type=UNARY, sizes={"dst": UP_TO_WORDS}),
    Form("TFMODS", UNARY, vec=ALL, one_type=ALL, sizes={"dst": (2, 4)}),
    Form("TREMS", "dst src tmp", vec=UNARY, one_type=UNARY, sizes={"dst": (2, 4, 8)}),
    Form("TAXPY", UNARY, vec="dst"),
    Form("TCMP", BINARY, row_major=ALL, types={"src0": _ANY_NUMBER}),
    *(Form("TCMPS", tiles, types={"src0": _ANY_NUMBER}) for tiles in ("dst src0", BINARY)),
    Form("TSELS", "dst mask src tmp", row_major="mask", types={"dst": f"{FLOATS} {INTEGERS} {LONGS}"}),
    Form("TEXPANDS", "dst", types={"dst": _ANY_NUMBER}, more=_fills),
    Form("TTRI", "dst", types={"dst": _ANY_NUMBER}),
    *(Form("TCI", tiles, types={"dst": WORDS}) for tiles in ("dst", "dst tmp")),
    Form("TRANDOM", "dst", row_major=ALL, types={"dst": INDICES}, more=_draws),
    Form("TTRANS", "dst src tmp", more=_transposes),
    Form("TROWEXPAND", UNARY, more=_spreads),
    *vector.row_broadcasts("ADD SUB MUL DIV MAX MIN", NUMBERS),
    vector.column_broadcasts("ADD SUB MUL DIV MAX MIN", NUMBERS),
    Form("TROWSUM", "dst src tmp", types={"src": f"{ARITHMETIC} {LONGS}"}),
    Form("TROWMAX TROWMIN", "dst src tmp", types={"src": f"{ARITHMETIC} int8_t uint8_t {LONGS}"}),
    vector.column_reductions("TCOLSUM TCOLMAX TCOLMIN", UNARY, _ANY_NUMBER),
    vector.column_reductions("TCOLSUM", "dst src tmp", _ANY_NUMBER),
    vector.column_reductions("TCOLPROD", UNARY, f"{FLOATS} bfloat16_t {WORDS}"),
    *(Form("TCOLARGMAX TCOLARGMIN", tiles, sizes={"src": UP_TO_WORDS}) for tiles in SEARCHES),
    Form(
        "THISTOGRAM",
        "dst src indices",
        row_major=UNARY,
        types={"dst": "uint32_t", "src": "uint16_t uint32_t", "indices": "uint8_t"},
        more=_counts_bytes,
    ),
    *vector.row_searches("TROWARGMIN"),
    Form("TCONCAT", BINARY, row_major=ALL),
    elementwise("TINTERLEAVE TDEINTERLEAVE", "dst dst0 src1 src0", NUMBERS),
    elementwise("TDEINTERLEAVE", "dst dst0 src", NUMBERS),
    Form("TGATHER", "dst src indices tmp", sizes={"indices": (2, 4)}, more=_gathers_by_index),
    Form("TGATHER", UNARY, types={"dst": _PATTERN_TYPES, "src": _PATTERN_TYPES}, more=_gathers_by_pattern),
    Form("TGATHER", "dst src limits counts tmp", types={"src": f"{FLOATS} {INTEGERS}", "limits": "uint16_t uint32_t"}),
    Form("TSCATTER", "dst src indices", types={"dst": _ANY_NUMBER}),
    Form("TSCATTER", UNARY, more=_scatters_by_pattern),
    *(
        Form("MGATHER", f"tile table indices{rest}", one_type="tile table", types=_TABLE_TYPES, more=_gathers)
        for rest in ("", " scratch")
    ),
    Form("MSCATTER", "table tile indices", one_type="tile table", types=_TABLE_TYPES, more=_scatters),
    Form("TPRINT", "src scratch", more=_prints),
)

_TRANSFERS = (
    Form("TLOAD", UNARY, more=_loads),
    Form("TSTORE", UNARY, more=_stores),
    Form("TSTORE_FP", "dst src scales", more=_stores),
    Form("TMOV", UNARY, more=_moves),
    Form("TMOV TMOV_FP", "dst src third", more=_moves_with_tile),
    Form("TEXTRACT", UNARY, more=_extracts),
    Form("TEXTRACT", "first second third", more=_extracts_with_tile),
    Form("TEXTRACT_FP", "dst src scales", more=_extracts),
    Form("TINSERT", UNARY, more=_inserts),
    Form("TINSERT TINSERT_FP", "dst src scales", more=_inserts),
    Form("TIMG2COL", UNARY, more=partial(transfers.unfolds, _LEFT, NUMBERS)),
    *transfers.products(_multiplies),
    Form("TMATMUL_BIAS", "c a b bias", more=_adds_bias),
    Form("TPUSH", "src", more=_pushes),
    Form("TSYNC", "", more=_waits_for_pipe),
)


def rules(memories: Mapping[str, Memory]) -> StaticRules:
    return indexed(*vector.forms(memories), *_VECTOR, *transfers.forms(memories), *_TRANSFERS)

"""The rules of PTO's headers for A2A3."""

from collections.abc import Mapping
from functools import partial

from npuviz.targets.ascend import ARITHMETIC, FLOATS, INTEGERS, LONGS, NUMBERS, WORDS
from npuviz.targets.model import Memory
from npuviz.targets.static_rules import transfers, vector
from npuviz.targets.static_rules.calls import Operand, StaticCall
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
    one_size,
    one_type,
    placed,
    two_dimensional,
)
from npuviz.targets.static_rules.transfers import PRODUCT_INPUTS
from npuviz.targets.static_rules.vector import BINARY, INDICES, SEARCHES, UNARY, UP_TO_WORDS, WITH_TMP, elementwise

_LEFT = "ZZ"
_CONVOLUTION_LAYOUTS = {name: name for name in ("NC1HWC0", "NDC1HWC0", "FRACTAL_Z", "FRACTAL_Z_3D")}


def _is_plain_if_long(tile: Operand, tensor: Operand) -> None:
    holds(tile, f"{NUMBERS} {LONGS}")
    if tile.element_bytes == 8:
        laid_out(tile, "ND DN")
        transfers.pairs_alike(tile, tensor)


def _loads(call: StaticCall, dst: Operand, src: Operand) -> None:
    if dst.is_conv:
        holds(dst, NUMBERS)
        transfers.loads_convolution(dst, src, _CONVOLUTION_LAYOUTS)
        if src.layout.startswith("FRACTAL_Z"):
            transfers.loads_filter(dst, src)
        return
    placed(dst, "Vec Mat")
    _is_plain_if_long(dst, src)
    if dst.place == "Vec":
        transfers.pairs_alike(dst, src)
    else:
        transfers.pairs(dst, src, {"ND": "ND NZ", "DN": "DN ZN", "NZ": "NZ"}.get(src.layout, ""))
    lines, noun = (dst.rows, "rows") if src.layout == "ND" else (dst.cols, "columns")
    if dst.layout in ("NZ", "ZN"):
        boxed(dst, 512)
    if src.layout == "NZ":
        ends_in(src, 16, [dst.block])
    elif dst.place == "Mat" and (dst.layout != src.layout or lines == 1):
        two_dimensional(src)
        at_most(dst, lines, 16384, noun)
    elif dst.place == "Vec" and src.layout == "ND":
        at_most(dst, lines, 4095, noun)


def _stores(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    placed(src, "Vec Mat Acc")
    if src.place == "Acc":
        quantised = {"float": "int8_t uint8_t", "int32_t": "int8_t uint8_t half"}
        transfers.stores_result(call, dst, src, "ND NZ NC1HWC0 NDC1HWC0", quantised)
        if dst.layout == "NC1HWC0":
            ends_in(dst, dst.shape[-2], transfers.box_widths(dst))
        return
    _is_plain_if_long(src, dst)
    if src.layout == "NZ":
        ends_in(dst, 16, [src.block])


def _moves_result(call: StaticCall, dst: Operand, src: Operand) -> None:
    placed(src, "Acc")
    placed(dst, "Mat")
    laid_out(src, "NZ")
    laid_out(dst, "NZ")
    boxed(dst, 512)
    quantised = {"float": "int8_t", "int32_t": "int8_t uint8_t half int16_t"}
    converts(dst, src, quantised if transfers.is_quantising(call) else {"float": "half bfloat16_t"})


def _feeds_cube(dst: Operand, src: Operand) -> None:
    if transfers.is_vector(dst, src):
        transfers.feeds_vector(dst, src)
        return
    box = (16, src.block) if dst.place == "Left" else (src.block, 16)
    square = (max(16, src.block),) * 2
    transposes = transfers.is_transposing(dst, src)
    in_multiples(src, *(square if transposes else box))
    if dst.compact != "Normal" and not (transposes and dst.place == "Right" and src.element_bytes == 1):
        in_multiples(dst, *(square if transposes else box))
    elif dst.place == "Right":
        in_multiples(dst, *box)


def _moves(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    if src.is_conv:
        return
    if src.place == "Acc" or transfers.needs_result(call):
        _moves_result(call, dst, src)
        if transfers.needs_result(call):
            return
    placed(src, "Vec Mat Acc")
    placed(dst, {"Vec": "Vec", "Mat": "Left Right Bias Scaling", "Acc": "Mat"}[src.place])
    one_shape(dst, src)
    if dst.place == "Vec":
        one_size(dst, src)
    elif dst.place in ("Left", "Right"):
        _feeds_cube(dst, src)
    elif dst.place == "Bias":
        if src.dtype in ("int32_t", "float", "half"):
            converts(dst, src, {"int32_t": "int32_t", "float": "float", "half": "float"})
        one_row(src)
        in_multiples(src, 1, 2 * src.block)
    elif dst.place == "Scaling":
        one_type(dst, src)
        holds(dst, LONGS)
        one_row(src)
        in_multiples(src, 1, 4 * src.block)


def _copies_window(part: Operand, whole: Operand) -> None:
    one_type(part, whole)
    holds(part, NUMBERS)
    if not (part.is_row_major and whole.is_row_major):
        laid_out(part, whole.layout)
        if part.layout != "NZ":
            return
        in_multiples(part, 16, part.block)
        in_multiples(whole, 16, whole.block)
    fits(part, whole)
    is_odd = part.valid != (1, 1) and part.valid[1] * part.element_bytes % 2
    message = f"moves pairs of bytes, so the type of {part.name} must give an even number of valid columns"
    need(not is_odd, message, "that number cannot be DYNAMIC for 8-bit elements")


def _extracts(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    if transfers.needs_result(call):
        _moves_result(call, dst, src)
    elif src.is_conv:
        transfers.extracts_filter(dst, src, PRODUCT_INPUTS)
    elif dst.place == src.place == "Vec":
        _copies_window(dst, src)
    else:
        holds(dst, PRODUCT_INPUTS)
        if src.place != "Acc":
            one_type(dst, src)
        if dst.place in ("Left", "Right"):
            transfers.extracts_operand(dst, src, _LEFT)
            _feeds_cube(dst, src)
        elif (src.place, dst.place) == ("Acc", "Mat"):
            _moves_result(call, dst, src)


def _extracts_two(call: StaticCall, first: Operand, second: Operand, src: Operand) -> None:
    if "AccToVecMode" not in call.options:
        transfers.extracts_two(f"{PRODUCT_INPUTS} int32_t", src, first, second)
        for dst in (first, second):
            need(dst.compact != "RowPlusOne", f"cannot fill {dst.name}, whose CompactMode is RowPlusOne")


def _inserts(call: StaticCall, dst: Operand, src: Operand, *scales: Operand) -> None:
    if dst.place == src.place == "Vec" and not transfers.needs_result(call):
        _copies_window(src, dst)
    else:
        _moves_result(call, dst, src)


def _multiplies(result: Operand, left: Operand, right: Operand) -> None:
    one_type(left, right)
    converts(result, left, dict.fromkeys(PRODUCT_INPUTS.split(), "float") | {"int8_t": "int32_t"})


def _looks_up(call: StaticCall, tile: Operand, table: Operand, indices: Operand) -> None:
    placed(tile, "Vec")
    placed(indices, "Vec")
    laid_out(indices, "ND")
    laid_out(table, "ND NZ")
    transfers.pairs(tile, table, table.layout)
    if table.layout == "NZ":
        boxed(tile, 512)
        ends_in(table, 16, [tile.block])
        in_multiples(tile, 16, tile.block)
    if call.options["Coalesce"] == "Elem":
        fixed = (own if min(own, given) > 0 else given for own, given in zip(tile.valid, indices.valid, strict=True))
        transfers.indexes(tile, indices, [tuple(fixed)])
    elif min(tile.valid[0], *indices.valid) > 0:
        transfers.indexes(tile, indices, [(1, tile.valid[0])])


def _gathers(call: StaticCall, dst: Operand, table: Operand, indices: Operand, *scratch: Operand) -> None:
    if scratch or dst.place == "Mat":
        transfers.gathers_to_l1(dst, table, indices, *scratch)
    else:
        _looks_up(call, dst, table, indices)


def _scatters(call: StaticCall, table: Operand, src: Operand, indices: Operand) -> None:
    _looks_up(call, src, table, indices)
    chosen(call, "ScatterAtomicOp", ("None", "Add"))
    if call.options["ScatterAtomicOp"] == "Add":
        holds(src, f"{ARITHMETIC} bfloat16_t int8_t")


def _scatters_by_pattern(call: StaticCall, dst: Operand, src: Operand) -> None:
    if call.options["MaskPattern"] == "P1111":
        _moves(call, dst, src)
    else:
        Form("", UNARY, vec=ALL, one_type=ALL, types={"dst": NUMBERS}).check(call)


def _searches_by_comparing(call: StaticCall, dst: Operand, src: Operand, *others: Operand) -> None:
    holds(src, f"{FLOATS} int32_t" if call.options["CmpMode"] == "EQ" else FLOATS)


def _fills(call: StaticCall, dst: Operand, *others: Operand) -> None:
    placed(dst, "Vec Mat")


def _masks_triangle(call: StaticCall, dst: Operand) -> None:
    chosen(call, "Upper", (0, 1))


def _pushes(call: StaticCall, src: Operand) -> None:
    if src.place != "GM":
        placed(src, "Acc Vec Ctrl")


def _prints(call: StaticCall, src: Operand, scratch: Operand) -> None:
    placed(src, "Vec Mat Acc")
    placed(scratch, "GM")


_TABLE_TYPES = {"tile": NUMBERS, "indices": INDICES}

_VECTOR = (
    elementwise("TADD TSUB TMUL TMAX TMIN TPARTADD TPARTMUL TPARTMAX TPARTMIN", BINARY, ARITHMETIC),
    Form("TDIV", BINARY, row_major=ALL, types={"dst": FLOATS}),
    Form("TFMOD", BINARY, row_major=ALL, types={"dst": "float"}),
    Form("TREM", WITH_TMP, row_major=BINARY, one_type="dst src0", types={"dst": "float int32_t"}),
    elementwise("TAND TOR", BINARY, ""),
    Form("TXOR", WITH_TMP, vec="dst", row_major=ALL, one_type=ALL),
    elementwise("TSHL TSHR", BINARY, INTEGERS),
    elementwise("TPOW", WITH_TMP, f"float {INTEGERS}", vec=BINARY),
    elementwise("TPOWS", "dst src tmp", f"float {INTEGERS}", vec=UNARY),
    Form("TPRELU", WITH_TMP, vec="src0 tmp", row_major="tmp", types={"tmp": "uint8_t"}),
    Form("TADDDEQRELU", WITH_TMP, vec="tmp", row_major="tmp", types={"tmp": "int32_t"}),
    elementwise("TABS", UNARY, FLOATS, vec=ALL),
    elementwise("TNOT", UNARY, "", vec=ALL),
    Form("TADDS TSUBS TMULS TMINS TNEG", UNARY, vec="src", one_type=ALL, types={"dst": ARITHMETIC}),
    Form("TDIVS TMAXS TRECIP", UNARY, vec=ALL, one_type=ALL, types={"dst": ARITHMETIC}),
    Form("TSHLS TSHRS", UNARY, vec="src", one_type=ALL, types={"dst": WORDS}),
    Form("TANDS TORS", UNARY, row_major=ALL, one_type=ALL, types={"dst": NUMBERS}, more=_fills),
    Form("TXORS", "dst src tmp", vec="dst", row_major=ALL, one_type=ALL, types={"dst": NUMBERS}),
    elementwise("TFMODS", UNARY, "float", vec=ALL),
    elementwise("TREMS", "dst src tmp", "float int32_t", vec=UNARY),
    Form("TLRELU", UNARY, one_type=ALL),
    Form("TAXPY", UNARY, vec="src"),
    Form("TCMP", BINARY, types={"src0": f"{FLOATS} int32_t"}),
    *(Form("TCMPS", tiles, types={"src0": f"{ARITHMETIC} uint16_t"}) for tiles in ("dst src0", BINARY)),
    Form("TSEL", "dst mask src0 src1 tmp", sizes={"dst": (2, 4)}),
    Form("TSELS", "dst mask src tmp", sizes={"dst": (2, 4)}),
    Form("TEXPANDS", "dst", types={"dst": NUMBERS}, more=_fills),
    Form("TTRI", "dst", row_major=ALL, types={"dst": f"{FLOATS} {WORDS}"}, more=_masks_triangle),
    Form("TROWEXPAND TCOLEXPAND", UNARY, sizes={"src": UP_TO_WORDS}),
    *vector.row_broadcasts("ADD SUB MUL MAX MIN", ARITHMETIC),
    *vector.row_broadcasts("DIV", FLOATS),
    *(Form("TROWEXPANDEXPDIF", tiles, vec="dst") for tiles in (BINARY, WITH_TMP)),
    vector.column_broadcasts("ADD SUB MUL MAX MIN", ARITHMETIC),
    vector.column_broadcasts("DIV", FLOATS),
    Form("TROWSUM TROWMAX TROWMIN", "dst src tmp", types={"src": ARITHMETIC}),
    vector.column_reductions("TCOLSUM TCOLPROD TCOLMAX TCOLMIN", UNARY, ARITHMETIC),
    Form("TCOLSUM", "dst src tmp", vec=ALL, row_major=ALL, plain=ALL, one_type=UNARY, types={"src": ARITHMETIC}),
    *(Form("TROWARGMAX", tiles, types={"src": ARITHMETIC}) for tiles in SEARCHES),
    *(
        Form("TCOLARGMAX TCOLARGMIN", tiles, one_type="src tmp", types={"src": f"{FLOATS} uint16_t uint32_t"})
        for tiles in SEARCHES
    ),
    *(Form("TQUANT", f"dst src scale {rest}", one_type="src scale") for rest in ("offset", "tmp offset")),
    Form("TCONCAT", BINARY, vec=ALL),
    *(Form("TCONCAT", f"{BINARY} {indices}", one_type=BINARY) for indices in ("a b", "a b c")),
    Form("TGATHER", "dst src indices tmp", one_type="indices tmp", sizes={"dst": (2, 4), "indices": (4,)}),
    Form("TGATHER", UNARY, sizes={"src": (2, 4)}),
    Form("TGATHER", "dst src thresholds counts tmp", vec=UNARY, more=_searches_by_comparing),
    Form("TGATHERB", "dst src offsets", row_major="dst"),
    Form("TSCATTER", "dst src indices", types={"dst": NUMBERS}),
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
    Form("TMOV_FP", "dst src scales", more=_moves),
    Form("TEXTRACT", UNARY, more=_extracts),
    Form("TEXTRACT", "first second src", more=_extracts_two),
    Form("TEXTRACT_FP", "dst src scales", more=_extracts),
    Form("TINSERT", UNARY, more=_inserts),
    Form("TINSERT_FP", "dst src scales", more=_inserts),
    Form("TINSERT_FP", "dst src scales", more=transfers.scales_by_tile),
    Form("TIMG2COL", UNARY, more=partial(transfers.unfolds, _LEFT, PRODUCT_INPUTS)),
    *transfers.products(_multiplies),
    Form("TPUSH", "src", more=_pushes),
)


def rules(memories: Mapping[str, Memory]) -> StaticRules:
    return indexed(*vector.forms(memories), *_VECTOR, *transfers.forms(memories), *_TRANSFERS)

"""The rules for vector instructions that A2A3 and A5 share."""

from collections.abc import Mapping
from functools import partial

from npuviz.targets.ascend import ARITHMETIC, FLOATS, INTEGERS, NUMBERS, WORDS
from npuviz.targets.model import Memory
from npuviz.targets.static_rules.calls import Operand, StaticCall
from npuviz.targets.static_rules.terms import (
    ALL,
    Form,
    at_most,
    chosen,
    converts,
    fits,
    holds,
    laid_out,
    need,
    one_row,
    one_shape,
    one_size,
    one_type,
    placed,
    row_major,
    sized,
)

INDICES = "int32_t uint32_t"
UP_TO_WORDS = (1, 2, 4)
UNARY, BINARY, WITH_TMP = "dst src", "dst src0 src1", "dst src0 src1 tmp"
SEARCHES = ("indices src tmp", "values indices src tmp")


def elementwise(ops: str, operands: str, dtypes: str, *, vec: str = "") -> Form:
    """For instructions whose tiles, but for `tmp`, are row-major and have one of these types."""
    tiles = operands.removesuffix(" tmp")
    return Form(ops, operands, vec, row_major=tiles, one_type=tiles, types={"dst": dtypes} if dtypes else {})


def row_broadcasts(names: str, dtypes: str) -> list[Form]:
    ops = " ".join(f"TROWEXPAND{name}" for name in names.split())
    return [Form(ops, tiles, row_major="dst", one_type=BINARY, types={"dst": dtypes}) for tiles in (BINARY, WITH_TMP)]


def column_broadcasts(names: str, dtypes: str) -> Form:
    ops = " ".join(f"TCOLEXPAND{name}" for name in names.split())
    return Form(ops, BINARY, row_major="dst", types={"dst": dtypes})


def column_reductions(ops: str, operands: str, dtypes: str) -> Form:
    return Form(ops, operands, vec=UNARY, row_major=UNARY, plain=UNARY, one_type=UNARY, types={"src": dtypes})


def row_searches(op: str) -> list[Form]:
    return [Form(op, tiles, vec="src", row_major="src", plain="src", more=_searches_rows) for tiles in SEARCHES]


def _merges(ub_bytes: int) -> list[Form]:
    lists = (UNARY, "dst tmp a b", "dst tmp a b c", "dst tmp a b c d")
    fit = partial(_merge_fits, ub_bytes)
    return [Form("TMRGSORT", tiles, ALL, ALL, one_type=ALL, types={"dst": FLOATS}, more=fit) for tiles in lists]


def _merge_fits(ub_bytes: int, call: StaticCall, *tiles: Operand) -> None:
    one_row(*tiles[:5])
    tmp, first, *others = tiles[1:] if len(tiles) > 2 else tiles
    message = f"needs {tmp.name} and {first.name} to fit in UB together"
    need((tmp.cols + first.cols) * tmp.element_bytes <= ub_bytes, message, "merge shorter lists")
    for tile in others:
        at_most(tile, tile.cols * tile.element_bytes, ub_bytes, "bytes")


def _narrows(call: StaticCall, dst: Operand, src0: Operand, src1: Operand) -> None:
    converts(dst, src0, {"float": "half", "half": "int8_t", "int16_t": "int8_t"})


def _accumulates(call: StaticCall, dst: Operand, src: Operand) -> None:
    converts(dst, src, {"float": "float", "half": "half float"})


def _selects(call: StaticCall, dst: Operand, mask: Operand, src0: Operand, src1: Operand, tmp: Operand) -> None:
    if dst.dtype != src1.dtype:
        one_type(dst, src0)


def _quantises(call: StaticCall, dst: Operand, src: Operand, *others: Operand) -> None:
    results = {"INT8_SYM": "int8_t", "INT8_ASYM": "uint8_t"}
    if result := results.get(str(call.options.get("QuantType"))):
        converts(dst, src, {"float": result})


def _counts(call: StaticCall, dst: Operand, *tmp: Operand) -> None:
    start = call.scalars["start"]
    need(start == dst.dtype, f"counts in {start}, but {dst.name} holds {dst.dtype}", "give it the tile's element type")
    one_row(dst)


def _pads(call: StaticCall, dst: Operand, src: Operand) -> None:
    sized(dst, UP_TO_WORDS)
    if dst.place == "Mat":
        laid_out(dst, "NZ")
        need(dst.pad in ("Zero", "Null"), f"pads a Mat tile only with zero, but {dst.name} has another PadValue")
        return
    if call.op == "TFILLPAD_EXPAND" or call.options.get("TFillPadMode") == "Expand":
        fits(src, dst)
    else:
        one_shape(dst, src)
    message = f"has nothing to pad {dst.name} with, because its PadValue is Null"
    need(dst.pad != "Null", message, "declare it with PadValue::Zero, Min or Max")
    one_size(dst, src)


def _row_result(dst: Operand) -> None:
    placed(dst, "Vec")
    laid_out(dst, "ND DN" if dst.cols == 1 else "ND")


def _reduces_rows(call: StaticCall, dst: Operand, src: Operand, tmp: Operand) -> None:
    _row_result(dst)


def _searches_rows(call: StaticCall, *tiles: Operand) -> None:
    *values, indices, src, _ = tiles
    for result in (*values, indices):
        _row_result(result)
    if values:
        sized(src, (2, 4))
        one_type(src, *values)
    holds(indices, WORDS if values and src.element_bytes == 2 else INDICES)


def _searches_columns(call: StaticCall, *tiles: Operand) -> None:
    *values, indices, src, _ = tiles
    for result in (*values, indices):
        placed(result, "Vec")
        laid_out(result, "ND")
    if values:
        sized(src, (2, 4))
        one_type(src, *values)
    holds(indices, "int16_t uint16_t" if values and src.element_bytes == 2 else INDICES)


def _picks_with_indices(call: StaticCall, dst: Operand, src0: Operand, src1: Operand, *indices: Operand) -> None:
    one_type(*indices)
    holds(indices[0], WORDS if dst.dtype == "half" else INDICES)


def _joins(call: StaticCall, dst: Operand, src0: Operand, src1: Operand, *indices: Operand) -> None:
    one_type(*indices)
    holds(indices[0], INTEGERS)


def _scatters(call: StaticCall, dst: Operand, src: Operand, indices: Operand) -> None:
    holds(indices, INDICES if dst.element_bytes >= 4 else "int16_t uint16_t")


def _searches_by_comparing(call: StaticCall, *tiles: Operand) -> None:
    chosen(call, "CmpMode", ("GT", "EQ"))


def _transposes(call: StaticCall, dst: Operand, src: Operand, tmp: Operand) -> None:
    if not src.is_conv:
        row_major(src)


def _prints(call: StaticCall, src: Operand) -> None:
    if src.place != "GM":
        message = f"needs a GlobalTensor as scratch space to print {src.name}, which is no Vec tile"
        need(src.place == "Vec", message, "pass one as a second argument")


_FORMS = (
    elementwise("TSUBRELU TMULADDDST TFUSEDMULADD TFUSEDMULADDRELU", BINARY, FLOATS),
    elementwise("TPRELU", WITH_TMP, FLOATS),
    elementwise("TEXP TLOG TSQRT TRSQRT", UNARY, FLOATS, vec=ALL),
    elementwise("TRSQRT", "dst src tmp", FLOATS, vec=UNARY),
    elementwise("TRELU", UNARY, f"{FLOATS} int32_t", vec=ALL),
    elementwise("TPAIRREDUCESUM", UNARY, FLOATS),
    Form("TLRELU", UNARY, vec=ALL, types={"dst": FLOATS}),
    Form("TAXPY", UNARY, more=_accumulates),
    Form("TADDRELUCONV TSUBRELUCONV", BINARY, ALL, ALL, one_type="src0 src1", more=_narrows),
    Form("TADDDEQRELU", WITH_TMP, BINARY, BINARY, types={"dst": "half", "src0": "int32_t", "src1": "int32_t"}),
    Form("TCMP", BINARY, vec=ALL, one_type="src0 src1"),
    Form("TCMPS", UNARY, vec=ALL, row_major="dst"),
    Form("TCMPS", BINARY, vec="dst src0", row_major="dst", one_type="src0 src1"),
    Form("TSEL", "dst mask src0 src1 tmp", row_major=BINARY, more=_selects),
    Form("TSELS", "dst mask src tmp", row_major=UNARY, one_type=UNARY),
    *(Form("TQUANT", f"dst src scale {rest}", more=_quantises) for rest in ("offset", "tmp offset")),
    Form(
        "TDEQUANT",
        "dst src scale offset",
        row_major=UNARY,
        types={"dst": "float", "src": "int8_t int16_t", "scale": "float"},
    ),
    *(Form("TCI", tiles, sizes={"dst": (2, 4)}, more=_counts) for tiles in ("dst", "dst tmp")),
    Form("TFILLPAD TFILLPAD_INPLACE TFILLPAD_EXPAND", UNARY, more=_pads),
    Form("TTRANS", "dst src tmp", one_size=UNARY, sizes={"src": UP_TO_WORDS}, more=_transposes),
    Form("TROWEXPAND", UNARY, vec=ALL, row_major="dst", plain=ALL, one_type=ALL),
    Form("TCOLEXPAND", UNARY, vec=ALL, row_major=ALL, plain=ALL, one_type=ALL),
    *row_broadcasts("EXPDIF", FLOATS),
    column_broadcasts("EXPDIF", FLOATS),
    Form("TROWSUM TROWPROD TROWMAX TROWMIN", "dst src tmp", "src", "src", "src", UNARY, more=_reduces_rows),
    Form("TROWPROD", "dst src tmp", types={"src": ARITHMETIC}),
    *row_searches("TROWARGMAX"),
    *(Form("TCOLARGMAX TCOLARGMIN", tiles, vec="src", plain="src", more=_searches_columns) for tiles in SEARCHES),
    Form(
        "TPARTARGMAX TPARTARGMIN",
        f"{BINARY} dstIdx src0Idx src1Idx",
        one_type=BINARY,
        types={"dst": FLOATS},
        more=_picks_with_indices,
    ),
    Form("TCONCAT", BINARY, one_type=ALL, types={"dst": NUMBERS}),
    *(
        Form("TCONCAT", f"{BINARY} {indices}", vec=BINARY, one_type="dst src0", types={"dst": NUMBERS}, more=_joins)
        for indices in ("src0Idx src1Idx", "dstIdx src0Idx src1Idx")
    ),
    Form("TGATHER", "dst src indices tmp", one_type=UNARY),
    Form("TGATHER", UNARY, vec=ALL, row_major=ALL, one_size=ALL),
    Form("TGATHER", "dst src thresholds counts tmp", types={"dst": INDICES}, more=_searches_by_comparing),
    Form("TGATHERB", "dst src offsets", sizes={"dst": UP_TO_WORDS}),
    Form("TSCATTER", "dst src indices", vec=ALL, one_type=UNARY, more=_scatters),
    *(
        Form("TSORT32", tiles, "dst src idx", "dst src idx", one_type=UNARY, types={"dst": FLOATS, "idx": "uint32_t"})
        for tiles in ("dst src idx", "dst src idx tmp")
    ),
    Form("TPRINT", "src", more=_prints),
    Form("GetValue SetValue", "tile", vec=ALL),
)


def forms(memories: Mapping[str, Memory]) -> list[Form]:
    return [*_FORMS, *_merges(memories["UB"].size_bytes)]

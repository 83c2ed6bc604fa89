"""Reductions, broadcasts, and instructions that fill or rearrange a tile."""

import numpy as np
from support.vector import Case, Operand, blank, column, make_test, numbers

A2A3, A5 = ("a2a3",), ("a5",)
a, b = numbers(np.float32, 5, 21), numbers(np.float32, 5, 21)
wide, m = numbers(np.float32, 5, 200), numbers(np.int32, 5, 21, low=-3, high=3)
per_row, per_column, block = numbers(np.float32, 5, 1), numbers(np.float32, 1, 21), numbers(np.float32, 5, 8)
words = numbers(np.uint16, 2, 70, high=1024)
REDUCTIONS = {"SUM": np.sum, "PROD": np.prod, "MAX": np.max, "MIN": np.min}
BROADCASTS = {
    "ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "DIV": np.divide, "MAX": np.maximum, "MIN": np.minimum,
    "EXPDIF": lambda p, q: np.exp(p - q),
}  # fmt: skip


def case(call, wanted, **operands):
    return Case(call, operands, {"d": wanted}, tolerance=1e-4)


def reduced(name, values, axis):
    return REDUCTIONS[name](values.astype(object), axis, keepdims=True).astype(values.dtype)


def first_places(name, values):
    return np.array([[list(row).index(REDUCTIONS[name](row))] for row in values], np.int32)


def padded(values, shape, value):
    return np.pad(
        values, [(0, whole - part) for whole, part in zip(shape, values.shape, strict=True)], constant_values=value
    )


def cumulative_counts(rows):
    return np.array([[sum(value <= limit for value in row) for limit in range(256)] for row in rows], np.uint32)


ragged = np.hstack([a[0, :3], b[0, :5]]), np.hstack([a[1, :6], b[1, :2]])
woven = np.dstack([a[:, :20], b[:, :20]]).reshape(5, 40)

test_shapes = make_test([
    *(case(f"TROW{name}(d, x, tmp)", reduced(name, a, 1), x=a) for name in REDUCTIONS),
    *(case(f"TCOL{name}(d, x)", reduced(name, a, 0), x=a) for name in REDUCTIONS),
    case("TROWSUM(d, x, tmp)", reduced("SUM", wide, 1), x=wide, d=blank(np.float32, 5, 1, column_major=True)),
    case("TROWMAX(d, x, tmp)", reduced("MAX", m, 1), x=m),
    case("TCOLSUM(d, x, tmp, 1)", reduced("SUM", a, 0), x=a),
    # Half loses each 1 that is added to 2048, so the order of the additions shows.
    Case("TCOLSUM(d, x)", {"x": np.float16([[2048], [1], [1]])}, {"d": np.float16([[2048]])}, A2A3),
    Case("TCOLSUM(d, x)", {"x": np.float16([[2048], [1], [1]])}, {"d": np.float16([[2050]])}, A5),
    case("TPAIRREDUCESUM(d, x)", a[:, :20].reshape(5, 10, 2).sum(2), x=a, d=blank(np.float32, 5, 21)),
    *(
        item
        for name in ("MAX", "MIN")
        for values in [wide.round()]  # with ties
        for item in (
            case(f"TROWARG{name}(d, x, tmp)", first_places(name, values), x=values),
            case(f"TCOLARG{name}(d, x, tmp)", first_places(name, values.T).T, x=values),
            Case(f"TROWARG{name}(v, d, x, tmp)", {"x": a}, {"v": reduced(name, a, 1), "d": first_places(name, a)}),
            Case(f"TCOLARG{name}(v, d, x, tmp)", {"x": a}, {"v": reduced(name, a, 0), "d": first_places(name, a.T).T}),
        )
    ),
    case("TROWEXPAND(d, x)", per_row.repeat(21, 1), x=per_row),
    Case(
        "TROWEXPAND(d, x)", {"x": Operand(a[:1, :8], cols=8), "d": blank(np.float32, 8, 8, cols=8)},
        {"d": a[:1, :8].T.repeat(8, 1)}, A2A3,
    ),
    case("TCOLEXPAND(d, x)", per_column.repeat(5, 0), x=per_column),
    *(case(f"TROWEXPAND{name}(d, x, y)", f(a, per_row), x=a, y=column(per_row)) for name, f in BROADCASTS.items()),
    *(case(f"TCOLEXPAND{name}(d, x, y)", f(a, per_column), x=a, y=per_column) for name, f in BROADCASTS.items()),
    case("TROWEXPANDSUB(d, y, x, tmp)", per_row - a, x=a, y=column(per_row)),
    case("TROWEXPANDDIV(d, x, y)", a / np.tile(block, 3)[:, :21], x=a, y=block),
    case("TCOLEXPANDSUB(d, y, x)", per_column - a, x=a, y=per_column),
    case("TEXPANDS(d, 7)", np.full((5, 21), 7, np.float16)),
    Case(
        "TCI<D, int32_t, 1>(d, 5)", {}, {"d": np.int32([[5, 4, 3]])}, python="TCI(d, 5, descending=True)", last_pipe="S"
    ),
    Case("TCI<D, TMP, int16_t, 0>(d, 5, tmp)", {}, {"d": np.int16([[5, 6, 7]])}, python="TCI(d, 5, tmp)"),
    Case("TTRI<D, 0>(d, -1)", {}, {"d": np.tril(np.ones_like(a), -1)}, python="TTRI(d, -1)"),
    Case("TTRI<D, 1>(d, 2)", {}, {"d": np.triu(np.ones_like(a), 2)}, python="TTRI(d, 2, upper=True)"),
    # The published answer of Philox 4x32-10 for a key and a counter made of pi's digits.
    Case(
        "TRandomKey k = {0xa4093822, 0x299f31d0}; TRandomCounter c = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};"
        "TRANDOM(d, k, c)",
        {}, {"d": np.uint32([[0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]])}, A5,
        python="TRANDOM(d, 0x299F31D0A4093822, 0x85A308D3243F6A88, 0x0370734413198A2E)",
    ),
    case(
        "TFILLPAD(d, x)", padded(a, (6, 24), -np.inf),
        x=Operand(a, rows=6), d=blank(np.float32, 6, 24, cols=24, pad="Min"),
    ),
    case("TFILLPAD_EXPAND(d, x)", padded(m, (7, 32), 2**31 - 1), x=m, d=blank(np.int32, 7, 32, cols=32, pad="Max")),
    case(
        "TFILLPAD_INPLACE(d, x)", padded(b[:3, :9], (5, 24), 0),
        x=Operand(a[:3, :9], 24, 5), d=Operand(padded(b, (5, 24), 1), cols=24, pad="Zero"),
    ),
    case("TTRANS(d, x, tmp)", a.T, x=a),
    case("TTRANS(d, x, tmp)", a.T, x=a, d=blank(np.float32, 21, 5, cols=16)),
    case("TCONCAT(d, x, y)", np.hstack([a[:, :8], b]), x=a[:, :8], y=b),
    Case("TCONCAT(d, x, y)", {"x": a, "y": b}, {"d": np.hstack([a, b])}, A2A3, last_pipe="S"),
    Case(
        "TCONCAT(d, x, y, n, p, q)",
        {"x": a[:2], "y": b[:2], "p": 4 * np.int32([[3], [6]]), "q": 4 * np.int32([[5], [9]])},
        {"d": np.vstack(ragged), "n": 4 * np.int32([[8], [8]])},
    ),
    Case("TINTERLEAVE(q, p, y, x)", {"x": a[:, :20], "y": b[:, :20]}, {"p": woven[:, :20], "q": woven[:, 20:]}, A5),
    Case("TDEINTERLEAVE(y, x, q, p)", {"p": woven[:, :20], "q": woven[:, 20:]}, {"x": a[:, :20], "y": b[:, :20]}, A5),
    Case("TDEINTERLEAVE(y, x, p)", {"p": woven}, {"x": a[:, :20], "y": b[:, :20]}, A5),
    Case(
        "THISTOGRAM<HistByte::BYTE_1>(d, x, k)", {"x": words, "k": blank(np.uint8, 2, 1, column_major=True)},
        {"d": cumulative_counts(words // 256)}, A5, python="THISTOGRAM(d, x, k, byte=HistByte.BYTE_1)",
    ),
    Case(
        "THISTOGRAM<HistByte::BYTE_0>(d, x, k)", {"x": words, "k": column(np.uint8([[1], [3]]))},
        {"d": cumulative_counts([row[row // 256 == high] % 256 for row, high in zip(words, (1, 3), strict=True)])}, A5,
        python="THISTOGRAM(d, x, k, byte=HistByte.BYTE_0)",
    ),
])  # fmt: skip

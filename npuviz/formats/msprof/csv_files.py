"""A CSV file as msprof writes it, or as a spreadsheet saves it again."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from math import nan
from unicodedata import normalize

from npuviz.util.errors import SourceError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_SUMMARY = re.compile(r"((grand|sub) ?)?total|sum|average|mean|合计|总计|平均值?", re.IGNORECASE)
_LINES_ABOVE_HEADER = 20
# Spellings that can be read in only one way: not one to three digits, a mark, and three more digits.
_DECIMAL = r"[-+]?(?:\d+(?:{1}\d{{3}})+{0}\d+|\d*{0}(?:\d{{1,2}}|\d{{4,}})|(?:0|\d{{4,}}){0}\d+)(?:[eE][-+]?\d+)?%?"
_IS_DECIMAL = {mark: re.compile(_DECIMAL.format(re.escape(mark), re.escape(other))) for mark, other in (".,", ",.")}


class UnknownTable(SourceError):
    """The text has none of the headers that were looked for."""


def key(column: str) -> str:
    """Give what is left of a column's name however it is retyped."""
    return re.sub(r"[\s_-]+", "", normalize("NFKC", column).casefold().replace("μ", "u"))


class CsvTable:
    """The rows under the first line that has all the columns of one of `headers`."""

    def __init__(self, text: str, headers: Mapping[str, Collection[str]]) -> None:
        lines = io.StringIO(text.rstrip("\x1a"), newline=None).readlines()
        self.kind, self._above, delimiter, self.columns = _header(lines, headers)
        self._index = {key(column): at for at, column in reversed(list(enumerate(self.columns))) if column}
        self._rows = list(self._body(lines, delimiter))
        cells = [cell for _, row in self._rows for cell in row]
        marks = [mark for mark, pattern in _IS_DECIMAL.items() if any(map(pattern.fullmatch, cells))]
        self._mark = marks[0] if marks else "." if delimiter == "," else ""

    def _body(self, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines[self._above + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
        width, number = max(at for at, column in enumerate(self.columns) if column) + 1, self._above + 1
        try:
            for row in reader:
                number, row = self._above + 1 + reader.line_num, [_plain(cell) for cell in row]
                filled = [cell for cell in row if cell]
                is_remark = len(filled) == 1 and filled[0].startswith(("#", "```"))
                if not filled or is_remark or _SUMMARY.fullmatch(filled[0]) or row[:width] == self.columns[:width]:
                    continue
                # Spreadsheets may drop empty cells from the end of a row, and only `detail` is ever empty.
                if len(row) < width - (key(self.columns[width - 1]) == "detail") or any(row[len(self.columns) :]):
                    raise SourceError(f"line {number} has {len(row)} cells, but the header names {width} columns")
                yield number, row + [""] * (width - len(row))
        except csv.Error as error:
            raise SourceError(f"line {number + 1} is cut short or wrongly quoted ({error})") from None

    def __len__(self) -> int:
        return len(self._rows)

    def line(self, row: int) -> int:
        return self._rows[row][0]

    def has(self, column: str) -> bool:
        return key(column) in self._index

    def texts(self, column: str) -> list[str]:
        """Give a column's cells; empty ones, if there is no such column."""
        at = self._index.get(key(column))
        return ["" if at is None else row[at] for _, row in self._rows]

    def numbers(self, column: str) -> list[float]:
        """Give a column's numbers, with NaN for those that are missing."""
        return [self._number(row, column, cell) for row, cell in enumerate(self.texts(column))]

    def counts(self, column: str) -> list[int]:
        """Give a column in which every cell must be a whole number."""
        found = []
        for row, cell in enumerate(self.texts(column)):
            if re.fullmatch(r"0[xX][0-9a-fA-F]{1,15}", cell):
                found.append(int(cell, 16))
                continue
            # In a whole number, a mark that could be either separates thousands.
            value = self._number(row, column, cell, self._mark or ("." if "," in cell else ","))
            if not value.is_integer() or not 0 <= value < 2**63:
                raise SourceError(f"line {self.line(row)}: `{column}` is {cell!r:.40}, not a whole number")
            found.append(int(value))
        return found

    def _number(self, row: int, column: str, cell: str, mark: str = "") -> float:
        if cell.casefold() in _MISSING:
            return nan
        mark, where = mark or self._mark, f"line {self.line(row)}: `{column}` is {cell!r:.40}"
        if not mark and re.fullmatch(r"[-+]?\d+[.,]\d+", cell):
            raise SourceError(f"{where}, which can be read in two ways; save the file with no thousands separators")
        group = rf"[\s'’{',' if mark != ',' else '.'}]"  # noqa: RUF001
        form = rf"([-+]?(?:\d{{1,3}}(?:{group}\d{{3}})+|\d*))(?:[{mark or '.'}](\d*))?([eE][-+]?\d+)?\s?(%?)"
        found = re.fullmatch(form, normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-"))
        if not found or not re.search(r"\d", found[1] + (found[2] or "")):
            if cell.casefold() in ("inf", "-inf", "-nan"):  # the profiler divided by zero
                return nan
            raise SourceError(f"{where}, not a number")
        return float(f"{re.sub(group, '', found[1])}.{found[2] or 0}{found[3] or ''}") / (100 if found[4] else 1)


def _plain(cell: str) -> str:
    """Undo the ways in which spreadsheets are told that a cell is text."""
    cell = cell.strip().removeprefix("\ufeff")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell.removeprefix("'")


def _header(lines: list[str], headers: Mapping[str, Collection[str]]) -> tuple[str, int, str, list[str]]:
    nearest: tuple[int, list[str]] = (0, [])
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in ",;\t|":
            try:
                columns = [
                    _plain(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
            except csv.Error:
                continue
            keys = set(map(key, columns))
            for kind, needed in headers.items():
                if not (absent := [column for column in needed if key(column) not in keys]):
                    return kind, number, delimiter, [normalize("NFKC", column) for column in columns]
                nearest = max(nearest, (len(needed) - len(absent), absent), key=lambda it: (it[0], -len(it[1])))
    if nearest[0] >= len(nearest[1]) > 0:
        raise UnknownTable(f"its header has no column {' or '.join(f'`{column}`' for column in nearest[1])}")
    raise UnknownTable("it is not a trace, a `visualize_data.bin`, a `timeline.bin`, a dump or a table of `msprof op`")

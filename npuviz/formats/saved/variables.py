"""The program's scalar variables, as a log of their changes."""

from typing import Any

from npuviz.formats.saved.archive import Damaged
from npuviz.formats.saved.codecs import COLUMN, COUNT, TEXT, converted, many, plain, within
from npuviz.record.variables import Variables

_COLUMNS = ("core", "moments", "entries", "start", "layout", "key", "kind", "number", "text")
_LOG = plain(names=many(TEXT), texts=many(TEXT), layouts=many(many(many(COUNT))), **dict.fromkeys(_COLUMNS, COLUMN))


def _packed(variables: Variables) -> dict[str, Any]:
    words, columns = variables.pack()
    return words | columns


def _unpacked(saved: dict[str, Any]) -> Variables:
    within(saved["core"], 0, 2**62, "a core")
    try:
        return Variables.unpack(saved, saved)
    except ValueError as error:
        raise Damaged(str(error)) from None


VARIABLES = converted(_LOG, _packed, _unpacked)

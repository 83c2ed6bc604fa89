"""How source files are named to the user."""

import re
from pathlib import PurePath


def is_cell(file: str) -> bool:
    """Say whether a source is a notebook's cell: Python, or C++ that a magic has put in the cache."""
    path = PurePath(file)
    return short_name(file) == "cell" or (path.stem == "cell" and path.parent.name.startswith("cell-"))


def short_name(file: str) -> str:
    """Give a file's name without its folder. IPython names a cell after a temporary file."""
    path = PurePath(file)
    return (
        "cell"
        if path.parent.name.startswith("ipykernel_") or file.startswith("<ipython-input")
        else printable(path.name)
    )


def printable(text: str) -> str:
    """Python keeps the bytes of a path that are not UTF-8 as surrogates, which cannot be printed."""
    return re.sub(r"[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)

"""The `%%cpp_file` cell magic: a cell becomes one file of a C++ project."""

from pathlib import Path
from typing import Any

from npuviz.util.errors import ArgumentError, Error


def write_cell(line: str, cell: str) -> None:
    """Write the cell to a C++ file, in place of any that is there, and make its folders.

    %%cpp_file PATH
    """
    path = Path(line.strip()).expanduser()
    if not path.name:
        raise ArgumentError("the file's name is missing. Usage: %%cpp_file PATH")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A comment stands for the magic's own line, so that the file's lines are numbered as the cell's are.
        path.write_text(f"// {path.name}\n{cell}", encoding="utf-8")
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    print(f"Wrote {path}")


def register(shell: Any) -> None:
    shell.register_magic_function(write_cell, "cell", "cpp_file")

"""How source files are named to the user."""

from pathlib import PurePath


def short_name(file: str) -> str:
    """Give a file's name without its folder. IPython names a cell after a temporary file."""
    path = PurePath(file)
    return "cell" if path.parent.name.startswith("ipykernel_") or file.startswith("<ipython-input") else path.name

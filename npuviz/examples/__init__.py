"""Kernels that ship with npuviz."""

from pathlib import Path

from npuviz.util.errors import SourceError

__all__ = ["path"]

_HERE = Path(__file__).parent


def path(name: str) -> Path:
    """Give the path of an example, such as "pingpong_add.cpp", to pass to `npuviz.load` or to copy and edit."""
    files = {file.stem: file for file in sorted(_HERE.glob("*.cpp"))}
    if (file := files.get(str(name).removesuffix(".cpp"))) is None:
        raise SourceError(
            f"there is no example {name!r}; the examples are {', '.join(file.name for file in files.values())}"
        )
    return file

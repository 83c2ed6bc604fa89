"""Finds what a kernel's own code calls an object."""

from collections.abc import Iterator, Mapping
from types import ModuleType

_MAX_DEPTH = 3
_MAX_ITEMS = 256


def path_to(wanted: object, variables: Mapping[str, object]) -> str | None:
    """Give an expression such as `tiles[1]`. A place in a container beats a plain name, which may be a loop's."""
    paths = [path for name, value in variables.items() for path in _paths(wanted, value, name, 0)]
    # Among equals, the variable that the function assigns first.
    return min(paths, key=lambda path: path.isidentifier(), default=None)


def _paths(wanted: object, value: object, path: str, depth: int) -> Iterator[str]:
    if value is wanted:
        yield path
    elif depth < _MAX_DEPTH:
        for suffix, item in _parts(wanted, value):
            yield from _paths(wanted, item, path + suffix, depth + 1)


def _parts(wanted: object, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, list | tuple) and len(value) <= _MAX_ITEMS:
        fields = getattr(value, "_fields", None)
        yield from ((f".{fields[index]}" if fields else f"[{index}]", item) for index, item in enumerate(value))
    elif isinstance(value, dict) and len(value) <= _MAX_ITEMS:
        yield from ((f"[{key!r}]", item) for key, item in value.items())
    elif hasattr(value, "__dict__") and not callable(value) and not isinstance(value, ModuleType | type(wanted)):
        yield from ((f".{name}", item) for name, item in vars(value).items())

"""Chips as data: memories, pipes, core kinds, flag capacity, queue depths and costs."""

from npuviz.errors import ArgumentError
from npuviz.targets.ascend import A2A3, A5
from npuviz.targets.model import Core, Target

__all__ = ["A2A3", "A5", "ARCHS", "Core", "Target", "by_name"]

_TARGETS = {target.name: target for target in (A2A3, A5)}
ARCHS = tuple(_TARGETS)


def by_name(arch: str) -> Target:
    """Look up the value of an `arch` option."""
    if not isinstance(arch, str) or arch.lower() not in _TARGETS:
        raise ArgumentError(f"arch must be one of {', '.join(map(repr, _TARGETS))}, not {arch!r}")
    return _TARGETS[arch.lower()]

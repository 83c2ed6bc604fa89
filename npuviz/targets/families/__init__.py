"""The chips that `arch` can name. Each file here describes one family as `TARGET`, and is found by itself."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from npuviz.targets.model import Target


def find() -> dict[str, Target]:
    targets = [import_module(f"{__name__}.{module.name}").TARGET for module in iter_modules(__path__)]
    return {target.name: target for target in targets}


FAMILIES = find()


def names_where(holds: Callable[[Target], bool]) -> list[str]:
    """List the families of which something is true, for a finding to name."""
    return [name for name, target in FAMILIES.items() if holds(target)]


def reopened(**saved: Any) -> Target:
    """Make a saved run's chip. The file has its figures; its rules are its family's, if that is known here."""
    family = FAMILIES.get(saved["name"])
    return replace(family, **saved) if family else Target(**saved)

"""Real chips, and the figures of the timing model as plain data that a user can change."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any, TypeVar

from npuviz.targets.costs import Transfer, Vector
from npuviz.targets.families import FAMILIES
from npuviz.targets.model import Target
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import real_number, whole_number

_T = TypeVar("_T")


def _names() -> tuple[str, ...]:
    return (*FAMILIES, *(name for family in FAMILIES.values() for name in family.products))


CHIPS = _names()


def _named(name: object) -> Target:
    plain = name.upper().removeprefix("ASCEND") if isinstance(name, str) else ""
    if plain.lower() in FAMILIES:
        return FAMILIES[plain.lower()]
    for family in FAMILIES.values():
        if plain in family.products:
            return _product(family, plain)
    raise ArgumentError(f"arch must be one of {', '.join(map(repr, _names()))}, or an npuviz.Chip, not {name!r}")


def _product(family: Target, name: str) -> Target:
    product = family.products[name]
    costs = family.costs
    costs = replace(
        costs,
        clock_mhz=product.clock_mhz,
        cache_mib=product.cache_mib,
        memory_gb_per_s=costs.memory_gb_per_s * product.memory_share,
        cache_gb_per_s=round(costs.cache_gb_per_s * product.clock_mhz / costs.clock_mhz),
        transfers={**costs.transfers, **product.transfers},
    )
    kinds = {key: replace(kind, count=product.cube_cores * kind.per_mixed_block) for key, kind in family.kinds.items()}
    return replace(family, chip=name, kinds=kinds, costs=costs)


def _truth(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ArgumentError(f"{name} must be True or False, not {value!r:.60}")
    return value


_cycles = partial(real_number, highest=10**6)
_rate = partial(real_number, lowest=0.001, highest=10**9)
_SCALARS: dict[str, Callable[[str, Any], Any]] = {
    "clock_mhz": partial(real_number, lowest=1, highest=10**5),
    "launch_us": partial(real_number, highest=10**6),
    "next_block_us": partial(real_number, highest=10**6),
    "cold_start_us": partial(real_number, highest=10**6),
    "warm": _truth,
    "memory_gb_per_s": _rate,
    "cache_gb_per_s": _rate,
    "cache_mib": partial(real_number, highest=10**6),
    "issue_cycles": partial(whole_number, lowest=1, highest=10**6),
    "sync_cycles": partial(whole_number, lowest=1, highest=10**6),
    "scalar_access_cycles": partial(whole_number, lowest=1, highest=10**6),
    "cross_core_cycles": partial(whole_number, highest=10**6),
    "cube_fixed_cycles": partial(whole_number, highest=10**6),
    "cube_box_cycles": partial(real_number, lowest=0.001, highest=10**6),
    "partial_repeat_cycles": partial(whole_number, highest=10**6),
    "vector_overlap_cycles": partial(whole_number, highest=10**6),
    "bank_groups": partial(whole_number, lowest=1, highest=10**6),
    "bank_conflict_cycles": _cycles,
    "scalar_miss_cycles": partial(whole_number, highest=10**6),
    "call_cycles": partial(whole_number, highest=10**6),
    "matmul_block_cycles": partial(whole_number, highest=10**6),
    "scalar_operation_cycles": _cycles,
    "branch_cycles": _cycles,
    "transfer_gap_cycles": partial(whole_number, highest=10**6),
    "row_cycles": _cycles,
    "sector_bytes": partial(whole_number, lowest=1, highest=10**6),
    "line_bytes": partial(whole_number, lowest=1, highest=10**6),
}


def _entries(name: str, given: object, known: Iterable[str]) -> Mapping[str, Any]:
    known = list(known)
    if not isinstance(given, Mapping):
        raise ArgumentError(f"{name} must be a dict with keys such as {known[0]!r}, not {given!r:.60}")
    for key in given:
        if key not in known:
            close = get_close_matches(str(key), known, 1)
            advice = f"did you mean {close[0]!r}?" if close else f"it has {', '.join(known[:40])}"
            raise ArgumentError(f"{name} has no {key!r:.60}; {advice}")
    return given


def _merged(name: str, given: object, old: Mapping[str, _T], change: Callable[[str, Any, _T], _T]) -> dict[str, _T]:
    changes = _entries(name, given, old).items()
    return {**old, **{key: change(f"{name}[{key!r}]", value, old[key]) for key, value in changes}}


def _vector(name: str, given: object, old: Vector) -> Vector:
    changes = _entries(name, given, Vector._fields).items()
    return old._replace(**{field: _cycles(f"{name}[{field!r}]", value) for field, value in changes})


def _vectors(given: object, old: Mapping[str, Vector]) -> dict[str, Vector]:
    """A change to an instruction is also one to those of its forms that are not given."""
    changes = _entries("vector", given, old)
    inherited = {key: changes[op] for key in old if (op := key.partition(".")[0]) in changes}
    return _merged("vector", {**changes, **inherited, **changes}, old, _vector)


def _transfer(name: str, given: object, old: Transfer) -> Transfer:
    changes = _entries(name, given, Transfer._fields)
    startup = _cycles(f"{name}['startup_cycles']", changes.get("startup_cycles", old.startup_cycles))
    rates, name = changes.get("bytes_per_cycle", dict(old.bytes_per_cycle)), f"{name}['bytes_per_cycle']"
    table = {}
    for size, rate in (rates if isinstance(rates, Mapping) and rates else {1024: rates}).items():
        number = int(size) if isinstance(size, str) and size.isdecimal() else size  # JSON's keys are text
        table[whole_number(f"a size in {name}", number, 2**40, lowest=1)] = _rate(name, rate)
    return Transfer(startup, tuple(sorted(table.items())))


def _queue_depth(name: str, given: object, _old: int) -> int:
    return whole_number(name, given, 10**6, lowest=1)


def _changed(target: Target, figures: Mapping[str, Any]) -> Target:
    costs, depths, kinds = target.costs, dict(target.queue_depths), dict(target.kinds)
    for name, kind in kinds.items():
        count = figures.get(f"{name}_cores", kind.count)
        kinds[name] = replace(kind, count=whole_number(f"{name}_cores", count, 4096, lowest=kind.per_mixed_block))
    queued = {pipe: depth for pipe, depth in depths.items() if pipe != target.issue_pipe}
    depths |= _merged("queue_depths", figures.get("queue_depths", {}), queued, _queue_depth)
    costs = replace(
        costs,
        **{name: check(name, figures[name]) for name, check in _SCALARS.items() if name in figures},
        vector=_vectors(figures.get("vector", {}), costs.vector),
        transfers=_merged("transfers", figures.get("transfers", {}), costs.transfers, _transfer),
    )
    return replace(target, chip=f"changed {target.chip or target.name}", kinds=kinds, queue_depths=depths, costs=costs)


class Chip:
    """A chip to estimate times for, with any of its figures changed. Pass it as `arch`.

    Args:
        name: "a2a3", "a5", or a real chip such as "910B3".
        figures: any of the keys of `figures`. A table needs only the entries that change.
    """

    def __init__(self, name: str = "a2a3", /, **figures: object) -> None:
        self._target = _named(name)
        self._shown = ", ".join([repr(name), *(f"{key}={value!r}" for key, value in figures.items())])
        if figures:
            self._target = _changed(self._target, _entries("a Chip", figures, self.figures))

    @property
    def figures(self) -> dict[str, Any]:
        """A copy of every figure, as data that JSON can hold and that `Chip` takes back."""
        target, costs = self._target, self._target.costs
        return {
            **{f"{name}_cores": kind.count for name, kind in target.kinds.items()},
            **{name: getattr(costs, name) for name in _SCALARS},
            "queue_depths": {pipe: depth for pipe, depth in target.queue_depths.items() if pipe != target.issue_pipe},
            "vector": {op: cost._asdict() for op, cost in costs.vector.items()},
            "transfers": {
                path: {"startup_cycles": startup, "bytes_per_cycle": dict(rates)}
                for path, (startup, rates) in costs.transfers.items()
            },
        }

    def __target__(self) -> Target:
        """Give the model's description. A special method, because it is no part of what users are offered."""
        return self._target

    def __repr__(self) -> str:
        return f"npuviz.Chip({self._shown})"


def by_name(arch: str | Chip) -> Target:
    """Look up the value of an `arch` option."""
    return arch.__target__() if isinstance(arch, Chip) else _named(arch)

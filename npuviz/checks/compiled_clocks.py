"""Works out the clocks of long programs in clocks.cpp."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from npuviz.isa.base import Flag
from npuviz.isa.dtypes import Array
from npuviz.util import native

if TYPE_CHECKING:
    from npuviz.checks.clocks import Program, Role

_MAX_LANES = 16
_BARRIERS = (None, "pipe", "core", "inside")


class CompiledClocks:
    def __init__(self, library: native.Library, roles: Sequence["Role"], lanes: int) -> None:
        self._advance, self._lanes = library.function("advance_clocks", 10), lanes
        numbers: dict[Flag, int] = {}
        table, flags = [], list[int]()
        for lane, waits, sets, barrier, _ in roles:
            table.append((lane, _BARRIERS.index(barrier), len(waits), len(sets), len(flags)))
            flags += [numbers.setdefault(flag, len(numbers)) for flag in waits + sets]
        self._roles, self._flags, self._flag_count = np.array(table, np.int64), np.array(flags, np.int64), len(numbers)

    @classmethod
    def of(cls, roles: Sequence["Role"], lanes: int) -> "CompiledClocks | None":
        suits = lanes <= _MAX_LANES and not any(role.gate for role in roles)
        library = native.library(Path(__file__).with_name("clocks.cpp")) if suits else None
        return cls(library, roles, lanes) if library else None

    def clocks(self, program: "Program") -> Array:
        columns = [np.ascontiguousarray(column, np.int64) for column in (program.at, program.after, program.sources)]
        issuer, out = (np.empty((size, self._lanes), np.int32) for size in (program.at.max() + 1, len(program.at)))
        tables = *map(native.address_of, (self._roles, self._flags)), self._flag_count, self._lanes
        steps = *map(native.address_of, columns), len(out)
        native.checked(self._advance(*tables, *steps, native.address_of(issuer), native.address_of(out)))
        return out

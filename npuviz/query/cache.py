"""A record, with whatever has been worked out from it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from npuviz.engine.history import History
from npuviz.engine.state import State
from npuviz.record.steps import Record

_T = TypeVar("_T")


class RecordCache:
    """Questions about one record share it, so that each index is built and each step is replayed only once."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._history = History(record)
        self._derived: dict[Hashable, Any] = {}

    def state(self, position: int) -> State:
        """Give the memory as it is once this many steps are done."""
        return self._history.at(position)

    def derived(self, make: Callable[..., _T], *arguments: Hashable) -> _T:
        """Give `make(record, *arguments)`, worked out once."""
        key = (make, *arguments)
        if key not in self._derived:
            self._derived[key] = make(self.record, *arguments)
        result: _T = self._derived[key]
        return result

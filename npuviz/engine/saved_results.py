"""Results that are looked up, not computed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NoReturn

from npuviz.isa.dtypes import Array
from npuviz.util.errors import UnsupportedError


class SavedResults(ABC):
    """The `compute` of an opened run's instructions. It has no formula, but knows what each step wrote."""

    @abstractmethod
    def written(self, step: int, read: Callable[[int], Array]) -> Sequence[tuple[Array, Array | None]]:
        """Give each write's values, and their marks unless all are DEFINED. They share no buffer's memory.

        `read` gives the values of one of the step's reads.
        """

    def __call__(self, *_: Array) -> NoReturn:
        raise UnsupportedError("a saved run holds what its instructions wrote, and cannot work out anything else")

"""Checks of the numbers that users pass."""

import operator
from typing import SupportsIndex

from npuviz.util.errors import ArgumentError


def whole_number(name: str, value: object, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex) or not 0 <= operator.index(value) <= highest:
        raise ArgumentError(f"{name} must be a whole number from 0 to {highest}, not {value!r}")
    return operator.index(value)

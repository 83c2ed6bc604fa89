"""Checks of the numbers that users pass. True and False are refused unless `allow_bool` is set."""

import operator
from numbers import Integral, Real
from typing import Any

import numpy as np

from npuviz.util.errors import ArgumentError

_NO_LIMIT = 2**62


def shown(value: object) -> str:
    """Give a value as an error quotes it."""
    try:
        text = repr(value)
    except ValueError:  # Python refuses to write out thousands of digits
        return "a number with thousands of digits"
    return text if len(text) <= 60 else f"{text[:57]}..."


def whole_number(name: str, value: Any, highest: int = _NO_LIMIT, *, lowest: int = 0, allow_bool: bool = False) -> int:
    """Check a whole number from `lowest` to `highest`, both included."""
    is_bool = isinstance(value, bool | np.bool_)
    try:
        number = int(value) if is_bool else operator.index(value)
    except TypeError:
        number = None
    if number is None or (is_bool and not allow_bool) or not lowest <= number <= highest:
        limit = "up" if highest == _NO_LIMIT else f"to {highest}"
        raise ArgumentError(f"{name} must be a whole number from {lowest} {limit}, not {shown(value)}")
    return number


def real_number(name: str, value: object, highest: float, *, lowest: float = 0, allow_bool: bool = False) -> float:
    """Check a number from `lowest` to `highest`, both included. A whole number stays whole."""
    number = _plain_number(value, allow_bool)
    if number is None or not lowest <= number <= highest:
        limit = "up" if highest >= _NO_LIMIT else f"to {highest}"
        raise ArgumentError(f"{name} must be a number from {lowest} {limit}, not {shown(value)}")
    return number


def positive_number(name: str, value: object, below: int = _NO_LIMIT, *, allow_bool: bool = False) -> float:
    """Check a number between 0 and `below`, neither included. A whole number stays whole."""
    number = _plain_number(value, allow_bool)
    if number is None or not 0 < number < below:
        limit = "" if below == _NO_LIMIT else f" below {below}"
        raise ArgumentError(f"{name} must be a positive number{limit}, not {shown(value)}")
    return number


def _plain_number(value: object, allow_bool: bool) -> float | None:
    if not isinstance(value, Real) or (isinstance(value, bool) and not allow_bool):
        return None
    try:
        return int(value) if isinstance(value, Integral) else float(value)
    except OverflowError:
        return None

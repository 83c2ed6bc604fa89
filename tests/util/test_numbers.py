import math

import numpy as np
import pytest

from npuviz import ArgumentError
from npuviz.util.numbers import positive_number, real_number, whole_number

NOT_NUMBERS = [None, "3", True, np.True_, [3], np.arange(3), 3j, math.nan]


@pytest.mark.parametrize("value", [2, 9, np.uint8(2), np.array(9)])
def test_a_whole_number_comes_back_as_an_int(value):
    number = whole_number("n", value, 9, lowest=2)
    assert type(number) is int
    assert number == value


@pytest.mark.parametrize("value", [*NOT_NUMBERS, 0, 10, 3.0])
def test_what_is_no_whole_number_in_the_range_is_refused(value):
    with pytest.raises(ArgumentError, match="n must be a whole number from 1 to 9, not "):
        whole_number("n", value, 9, lowest=1)


@pytest.mark.parametrize("value", [*NOT_NUMBERS, 0, -1.5, math.inf, 10**400])
def test_what_is_no_real_number_in_the_range_is_refused(value):
    with pytest.raises(ArgumentError, match=r"x must be a number from 0\.5 to 9, not "):
        real_number("x", value, 9, lowest=0.5)
    with pytest.raises(ArgumentError, match="x must be a positive number, not "):
        positive_number("x", value)


def test_numbers_come_back_as_pythons_own():
    assert repr(real_number("x", np.int8(9), 9)) == "9"
    assert repr(positive_number("x", np.float16(0.5))) == "0.5"
    assert repr(whole_number("flag", np.True_, 1, allow_bool=True)) == "1"

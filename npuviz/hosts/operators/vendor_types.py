"""The vendor's element types and formats, by their numbers."""

import numpy as np

from npuviz.frontends.cpp.operator_project import NUMBERS, TYPE_NAMES
from npuviz.isa.dtypes import BY_CPP_NAME, I4, DType
from npuviz.util.errors import UnsupportedError

UNDEFINED, ND = NUMBERS["DT_UNDEFINED"], NUMBERS["FORMAT_ND"]
# An array lies in these as it is written. The others, such as FRACTAL_NZ, have a stored shape of their own.
PLAIN_FORMATS = [NUMBERS[f"FORMAT_{name}"] for name in "ND NCHW NHWC NCDHW NDHWC NCL HWCN DHWCN CHWN NC CN".split()]

_CPP_NAMES = {NUMBERS[name]: cpp for cpp, name in TYPE_NAMES.items() if cpp in BY_CPP_NAME}
# NumPy gives each int4 a byte, where a device packs two.
_DTYPES = {number: BY_CPP_NAME[cpp] for number, cpp in _CPP_NAMES.items() if BY_CPP_NAME[cpp] != I4}
_CPP_NAMES[NUMBERS["DT_COMPLEX64"]], _DTYPES[NUMBERS["DT_COMPLEX64"]] = "complex64", np.dtype("complex64")


def type_name(number: int) -> str:
    return _name("DT_", number)


def format_name(number: int) -> str:
    return _name("FORMAT_", number)


def _name(prefix: str, number: int) -> str:
    return next((name for name, known in NUMBERS.items() if known == number and name.startswith(prefix)), str(number))


def spoken(number: int) -> str:
    """Name a type as NumPy does, if it can."""
    return _DTYPES[number].name if number in _DTYPES else type_name(number)


def number_of(dtype: DType) -> int | None:
    return next((number for number, known in _DTYPES.items() if known == dtype.newbyteorder("=")), None)


def has_dtype(number: int) -> bool:
    return number in _DTYPES


def dtype_of(number: int) -> DType:
    if number not in _DTYPES:
        raise UnsupportedError(f"npuviz does not model operands of the type `{type_name(number)}`")
    return _DTYPES[number]


def cpp_name(number: int) -> str:
    """The vendor's build, too, calls a type that kernels lack `unknown`."""
    return _CPP_NAMES.get(number, "unknown")

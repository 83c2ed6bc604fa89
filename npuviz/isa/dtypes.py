"""Element types, by their C++ names."""

from functools import cache
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from npuviz.isa.coded import CODED, F4_E1M2_X2, F4_E2M1_X2, HIF8, PAIRS, decode, encode

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

F16, F32, BF16 = np.dtype("float16"), np.dtype("float32"), np.dtype(ml_dtypes.bfloat16)
I8, I16, I32, I64 = np.dtype("int8"), np.dtype("int16"), np.dtype("int32"), np.dtype("int64")
U8, U16, U32, U64 = np.dtype("uint8"), np.dtype("uint16"), np.dtype("uint32"), np.dtype("uint64")
F8_E4M3, F8_E5M2 = np.dtype(ml_dtypes.float8_e4m3fn), np.dtype(ml_dtypes.float8_e5m2)
F8_E8M0, I4 = np.dtype(ml_dtypes.float8_e8m0fnu), np.dtype(ml_dtypes.int4)

BY_CPP_NAME: dict[str, DType] = {
    "half": F16,
    "float": F32,
    "bfloat16_t": BF16,
    "float8_e4m3_t": F8_E4M3,
    "float8_e5m2_t": F8_E5M2,
    "float8_e8m0_t": F8_E8M0,
    "hifloat8_t": HIF8,
    "float4_e2m1x2_t": F4_E2M1_X2,
    "float4_e1m2x2_t": F4_E1M2_X2,
    "int4b_t": I4,
    "double": np.dtype("float64"),
    "bool": np.dtype("bool"),
    **{f"{dtype.name}_t": dtype for dtype in (I8, I16, I32, I64, U8, U16, U32, U64)},
}
_CPP_NAMES = {dtype: name for name, dtype in BY_CPP_NAME.items()}
# As include/npuviz/numbers.hpp spells them, in at most eight letters.
BY_RECORD_NAME = {dtype.name: dtype for dtype in (F16, F32, BF16, I8, I16, I32, I64, U8, U16, U32, U64)} | {
    "e4m3": F8_E4M3,
    "e5m2": F8_E5M2,
    "e8m0": F8_E8M0,
    "hifloat8": HIF8,
    "e2m1x2": F4_E2M1_X2,
    "e1m2x2": F4_E1M2_X2,
    "int4b": I4,
}
UNSIGNED: dict[int, DType] = {1: U8, 2: U16, 4: U32, 8: U64}


def cpp_name(dtype: DType) -> str:
    return _CPP_NAMES.get(dtype) or dtype.name


def numpy_name(dtype: DType) -> str:
    """NumPy has no name for a coded type, which keeps C++'s."""
    return cpp_name(dtype) if dtype in CODED else dtype.name


@cache
def named(cpp_names: str) -> tuple[DType, ...]:
    """Read one of the lists of element types in a chip's data."""
    return tuple(BY_CPP_NAME[name] for name in cpp_names.split())


def is_float(dtype: DType) -> bool:
    return dtype.kind == "f" or "float" in dtype.name


def is_numeric(dtype: DType) -> bool:
    """Say whether it holds real numbers, or booleans."""
    return dtype.kind in "iub" or is_float(dtype) or "int" in dtype.name


def scalar(value: float, dtype: DType) -> Array:
    """Convert a number as C++ would: floats round, integers truncate and wrap. A pair holds it twice."""
    if dtype in CODED:
        return encode(np.full(2 if dtype in PAIRS else 1, float(value)), dtype).reshape(())
    with np.errstate(all="ignore"):
        if is_float(dtype):
            return np.array(value, np.float64).astype(dtype)
        return np.array(int(value) % 2**64 if np.isfinite(float(value)) else 0, np.uint64).astype(dtype)


def item(value: Array) -> Any:
    """Give one element as a Python number, or a pair as a tuple of two."""
    return tuple(decode(value).tolist()) if value.dtype in PAIRS else decode(value).item()


def number_text(value: Array) -> str:
    if value.dtype in CODED:
        return " and ".join(f"{number:g}" for number in decode(value).ravel())
    return f"{float(value):g}" if is_float(value.dtype) else str(value)

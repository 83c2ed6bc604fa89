"""The PyPTO runtime's reads, for Python kernels."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from npuviz.frontends.pypto import reads
from npuviz.frontends.python.tracing import current
from npuviz.isa.dtypes import I32, I64, U64, DType, is_float


def _read(what: str, dtype: DType, *operands: SupportsIndex) -> Any:
    tracer = current()
    numbers = [operator.index(operand) for operand in operands]
    step, stop = reads.read(tracer.request.runtime, tracer.target, f"runtime {what}", numbers, tracer.stack())
    reply = tracer.send([step])
    if stop:
        tracer.halt(stop)
    return np.frombuffer(reply, dtype)[0].item()


def RUNTIME_GetInputShapeDimSize(index: SupportsIndex) -> int:
    """Give the number of dimensions of a tensor. Tensors are the launch's arrays, counted from 0."""
    return int(_read("rank", I32, False, index))


def RUNTIME_GetInputShapeDim(index: SupportsIndex, n: SupportsIndex) -> int:
    """Give a tensor's extent along its n-th dimension."""
    return int(_read("dim", I32, False, index, n))


def RUNTIME_GetInputData(index: SupportsIndex, dtype: DTypeLike, *indices: SupportsIndex) -> Any:
    """Read one element of a tensor, by 1 to 4 indices. It waits for no pipe."""
    if not 1 <= len(indices) <= 4:
        raise TypeError(f"RUNTIME_GetInputData(index, dtype, ...) takes 1 to 4 indices, not {len(indices)}")
    element = np.dtype(dtype)
    return _read("data", element, False, index, element.itemsize, is_float(element), *indices)


def RUNTIME_GetSymbol(index: SupportsIndex) -> int:
    """Give the value of one of the launch's symbols, counted from 0."""
    context = current().request.runtime
    is_negative = context and any(value < 0 for _, value in context.symbols[operator.index(index) :][:1])
    return int(_read("symbol", I64 if is_negative else U64, index))


def WaitAicoreStart() -> None:
    """Look at the start flag. The launch has already waited for it."""
    _read("start", U64)

"""A launch's tensor list, symbols and start flag, laid out as include/tilefwk/aikernel_data.h declares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import I32, U64, Array, DType
from npuviz.isa.operands import array_address
from npuviz.targets import Target
from npuviz.util.errors import ArgumentError, Error

MAX_DIMS = 6
_START_TIMEOUT_US = 960 * 10**6
# Of the three arrays that follow the tensors:
TENSOR_LIST, SYMBOLS, START_ARGS = range(3)
# A tensor's entry, in 32-bit words:
RANK_WORD, FIRST_DIM_WORD, ENTRY_WORDS = 2, 3, 10
# DevStartArgsBase, DynFuncData and CoreFuncParam follow each other, in 64-bit words:
SYNC_FLAG_WORD, FUNC_DATA_WORD, PARAM_WORD = 5, 6, 7

_DATA_TYPES = {"int4": 0, "int8": 1, "int16": 2, "int32": 3, "int64": 4, "float16": 6, "float32": 7, "bfloat16": 8}
_DATA_TYPES |= {"uint8": 11, "uint16": 12, "uint32": 13, "uint64": 14, "bool": 15, "float64": 16}


class NeedsRuntime(Error):
    """The kernel reads the runtime, and was launched without it; launch again with one."""


class Tensor(NamedTuple):
    name: str
    dtype: DType
    shape: tuple[int, ...]


class Timer(NamedTuple):
    """The counter of the AICPU, which waits for the start flag."""

    mhz: int
    limit_ticks: int

    @staticmethod
    def of(target: Target) -> "Timer":
        return Timer(target.rules.aicpu_timer_mhz, _START_TIMEOUT_US * target.rules.aicpu_timer_mhz)


@dataclass(frozen=True, eq=False)
class Context:
    """The tensors are the launch's arrays, in order."""

    tensors: Sequence[Tensor]
    outputs: int
    symbols: Sequence[tuple[str, int]]  # with their names, which may be empty
    is_raised: bool  # the start flag, by the time that the launch begins

    def index(self, part: int) -> int:
        """Give the index of one of the runtime's own arrays."""
        return len(self.tensors) + part

    def pointer(self, part: int, word: int = 0) -> int:
        return array_address(self.index(part)) + 8 * word

    def arrays(self) -> Mapping[str, Array]:
        entries = np.zeros((len(self.tensors), ENTRY_WORDS), I32)
        for index, (name, dtype, shape) in enumerate(self.tensors):
            if len(shape) > MAX_DIMS or max(shape, default=0) >= 2**31:
                raise ArgumentError(f"the runtime holds {MAX_DIMS} dimensions of 31 bits, but `{name}` has {shape}")
            entries[index, :RANK_WORD] = np.array([array_address(index)], U64).view(I32)
            entries[index, RANK_WORD : FIRST_DIM_WORD + len(shape)] = (len(shape), *shape)
            entries[index, -1] = _DATA_TYPES.get(dtype.name, -1)
        start = [self.pointer(TENSOR_LIST), len(self.tensors) - self.outputs, self.outputs, 0, 0, self.is_raised]
        start += [self.pointer(START_ARGS), self.pointer(START_ARGS, FUNC_DATA_WORD), self.pointer(SYMBOLS)]
        return {
            "devTensorList": entries,
            "exprTbl": np.array([0, *(value % 2**64 for _, value in self.symbols)], U64),
            "startArgs": np.array(start, U64),
        }

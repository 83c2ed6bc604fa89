"""Stores that combine with what global memory holds.

A store's `atomic` operand is 0, or has the operation in bits 0-1 and the core's atomic type in bits 2-4, as
include/npuviz/cce/atomics.hpp puts them. Type 0 stands for the destination's own.
"""

from dataclasses import replace

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import BF16, F16, F32, I8, I16, I32, Array, DType, cpp_name
from npuviz.isa.table import Call, declare

_DTYPES: tuple[DType, ...] = (F32, F16, I16, I32, I8, BF16)
_HELP = f"it takes {', '.join(map(cpp_name, _DTYPES))}"
_OPERATIONS = {
    1: (np.add, "adds {0} to {1}"),
    2: (np.maximum, "keeps the larger of {0} and {1} in {1}"),
    3: (np.minimum, "keeps the smaller of {0} and {1} in {1}"),
}


def atomic_dtype(atomic: int) -> DType | None:
    """Give the type that the core was told to combine in, if any."""
    return _DTYPES[(atomic >> 2) - 1] if atomic >> 2 else None


def store_as(call: Call, store: Instruction, atomic: int, source_name: str, target_name: str) -> Instruction:
    """Make a store atomic, if `atomic` says so."""
    if not atomic:
        return store
    call.insist(atomic & 3 > 0 and 0 <= atomic >> 2 <= len(_DTYPES), f"has no atomic mode {atomic}")
    dtype, convert = store.writes[0].pattern.dtype, store.compute
    assert convert
    if (wanted := atomic_dtype(atomic)) and wanted != dtype:
        raise call.unsupported(f"of {cpp_name(dtype)} while the atomic type is {cpp_name(wanted)}")
    check = call.insist if dtype in CODED else call.require
    check(dtype in _DTYPES, f"cannot add {cpp_name(dtype)} atomically", _HELP)
    combine, phrase = _OPERATIONS[atomic & 3]

    def combined(*values: Array) -> Array:
        return np.asarray(combine(values[-1], np.asarray(convert(*values[:-1])).astype(dtype)))

    return replace(
        store,
        phrase=phrase.format(source_name, target_name),
        reads=(*store.reads, *store.writes),
        compute=combined,
        flow=worst_in_place,
        atomic=True,
    )


def _no_atomic_type(call: Call) -> Instruction:
    call.require(False, f"is given a type that {call.target.name} cannot store atomically, so stores stay plain", _HELP)
    return Instruction("S", call.target.costs.sync_cycles, "leaves the atomic type as it was")


declare("no atomic type", "S", "Ask for atomic stores of a type that has none.", _no_atomic_type)

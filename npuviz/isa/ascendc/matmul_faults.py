"""Words for the misuses of `Matmul` that include/ascendc/matmul/ reports."""

from typing import NamedTuple

from npuviz.isa.base import Instruction, Severity
from npuviz.isa.operands import MEMORY_OF_TILE_TYPE
from npuviz.isa.table import Call, declare


class _Fault(NamedTuple):
    """Both texts have places for the numbers that come with it, or for what the first number stands for."""

    message: str
    help: str
    severity: Severity = "error"
    names: tuple[str, ...] = ()


_OPERANDS = ("A", "B")
_MEMORIES = tuple(MEMORY_OF_TILE_TYPE.values())  # in the order of `Memory` in buffers.hpp
_FAULTS = {
    "no tiling": _Fault(
        "has a tiling whose baseM, baseN and baseK are {0}, {1} and {2}",
        "pass the object and a tiling that is already filled in to `REGIST_MATMUL_OBJ`, "
        "and check that `GetTiling` did not give -1",
    ),
    "no operand": _Fault("has no matrix {0}", "call `SetTensor{0}` first", names=_OPERANDS),
    "empty shape": _Fault(
        "is asked for a product whose M, N and K are {0}, {1} and {2}",
        "a core that has no part of the matrix must not call it: compare `GetBlockIdx()` with `usedCoreNum`",
    ),
    "no room": _Fault(
        "needs {1:,} bytes of {0} for a base block, and {0} has {2:,}",
        "make the tiling's baseM, baseN or baseK smaller",
        names=_MEMORIES,
    ),
    "undeclared transpose": _Fault(
        "transposes {0}, but the `MatmulType` of {0} does not allow that, and the vendor warns of wrong results",
        "give that `MatmulType` `true` as its fourth argument",
        "warning",
        _OPERANDS,
    ),
    "bias without isBias": _Fault(
        "sets a bias, but the tiling's isBias is 0, so no room is kept for one",
        "call `EnableBias(true)` on the host before `GetTiling`",
    ),
    "no bias": _Fault(
        "adds no bias, though the tiling's isBias is 1",
        "call `SetBias` before it; or `DisableBias`, if this product has none",
        "warning",
    ),
    "bias used up": _Fault(
        "adds no bias: in a mixed kernel, `SetBias` holds for only one product",
        "call `SetBias` before each product; or `DisableBias`, if this one has none",
        "warning",
    ),
    "no scales": _Fault(
        "must quantise its result to give C's type, but has no scale", "call `SetQuantScalar` or `SetQuantVector` first"
    ),
    "atomic": _Fault("is given {0} as its enAtomic", "it takes 0 for none, 1 to add, 2 for max and 3 for min"),
    "no workspace": _Fault("keeps its results in a workspace, but has none", "call `SetWorkspace` first"),
    "no system workspace": _Fault(
        "is given a null workspace, through which the cores would talk", "pass it `GetSysWorkSpacePtr()`"
    ),
    "nothing to get": _Fault(
        "has no result to get", "call it once for each block, as in `while (mm.Iterate()) mm.GetTensorC(...)`"
    ),
    "nothing to wait for": _Fault(
        "has no reply coming, and on a device would wait for ever",
        "ask for one, as in `IterateAll<false>(c, 0, false, true)` or `IterateBatch<false, true>(...)`",
    ),
    "no layout": _Fault(
        "needs a `LayoutMode` for A and B", "give each `MatmulType` one as its fifth argument, such as `NORMAL`"
    ),
    "no layout sizes": _Fault(
        "has a tiling without the sizes of its layouts",
        "on the host, call `SetBatchInfoForNormal`; or `SetALayout`, `SetBLayout` and `SetCLayout`",
    ),
    "batch counts": _Fault(
        "is given batches of {0} and {1} matrices",
        "one must be a multiple of the other. With `ASCENDC_CUBE_ONLY`, give them to `SetBatchNum`",
    ),
    "not isNBatch": _Fault("does nothing unless the configuration has isNBatch", "set it in the `MatmulConfig`"),
}


def _fault(call: Call, kind: bytes, *numbers: int) -> Instruction:
    message, help, severity, names = _FAULTS[kind.decode()]
    values = (names[numbers[0]], *numbers[1:]) if names else numbers
    call.require(False, message.format(*values), help.format(*values), severity)
    return Instruction("S", call.target.costs.sync_cycles, "finds a fault")


declare("matmul fault", "S", "Report a misuse of Matmul.", _fault)

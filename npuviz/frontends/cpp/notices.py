"""What include/ascendc tells of a kernel's assertions, its workspace, its control register and its Matmul objects."""

from collections.abc import Sequence
from math import prod
from typing import Any

from npuviz.frontends.program import ArrayArgument, Request
from npuviz.isa.base import Problem, Remark, Stack
from npuviz.isa.operands import locate

NAMES = ("assertion", "saturation", "user workspace", "matmul registration", "matmul signed off")
_SYSTEM_WORKSPACE_BYTES = 16 << 20
_SATURATION = Problem(
    "saturation",
    "the kernel makes floating-point results saturate from here on, which npuviz does not model",
    "if a later result overflows or is NaN, it is infinite or NaN here, and the largest value or 0 on a device",
    "warning",
)
_UNSERVED = Problem(
    "core-type",
    "`REGIST_MATMUL_OBJ` has a cube core serve vector cores, but this launch has only one kind of core",
    "make the kernel `__mix__(1, 2)`; or, for cube cores alone, define `ASCENDC_CUBE_ONLY` before the includes",
)
_SIGNED_OFF = Problem(
    "invalid-instruction",
    "a `Matmul` is used after the end of the scope that registered it, when its cube core has stopped serving",
    "move `REGIST_MATMUL_OBJ` to the kernel's own function",
)


def remarks(request: Request, name: str, operands: Sequence[Any], stack: Stack) -> list[Remark]:
    if name == "matmul registration":
        return [] if request.core_type == "mix" else [Remark(_UNSERVED, stack, "core")]
    if name == "matmul signed off":
        return [Remark(_SIGNED_OFF, stack, "core")]
    if name == "saturation":
        return [Remark(_SATURATION, stack)]
    return [_assertion(stack, *operands)] if name == "assertion" else _workspace(request, stack, *operands)


def _assertion(stack: Stack, macro: bytes, condition: bytes, stops: int) -> Remark:
    spelled = condition.decode(errors="replace")
    message = f"`{macro.decode()}{spelled if macro == b'ASSERT' else f'({spelled})'}` fails"
    if stops:
        return Remark(Problem("trap", message), stack, "core")
    help = "only the vendor's CPU build stops here; a device goes on, and so does this run"
    return Remark(Problem("trap", message, help, "warning"), stack)


def _workspace(request: Request, stack: Stack, pointer: int) -> list[Remark]:
    """Speak up where an array is large enough to have been made with room for the system's part."""
    arrays = [value for value in request.values if isinstance(value, ArrayArgument)]
    array = next((item for item in arrays if locate(item.pointer)[0] == locate(pointer)[0]), None)
    if array is None or prod(array.shape) * array.dtype.itemsize < _SYSTEM_WORKSPACE_BYTES:
        return []
    name = request.array_name(pointer)
    problem = Problem(
        "workspace",
        f"`GetUserWorkspace` gives the start of `{name}` here; on a device, 16 MiB for the system come before it",
        f"pass only the kernel's own part of the workspace, and look for its data at the start of `{name}`",
        "note",
    )
    return [Remark(problem, stack)]

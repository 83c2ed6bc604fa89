"""Words for the misuses of the vector mask register that runtime/mask.cpp reports."""

from npuviz.isa.base import Frame, Problem, Remark, Stack

NAMES = ("mask left counting", "mask replaced", "mask not counting")
_LEFT_COUNTING = Problem(
    "vector-mask",
    "the vector mask is still in counter mode when the kernel ends, and the next kernel on the core finds it so",
    "after the last call that counts, add `SetMaskNorm()` and `ResetMask()`, "
    "or `set_mask_norm()` and `set_vector_mask(-1, -1)`",
    "warning",
)


def remark(name: str, call: str, stack: Stack, site: Frame) -> Remark:
    """`site` is where the kernel set the register."""
    if name == "mask left counting":
        return Remark(_LEFT_COUNTING, (site,))
    if name == "mask replaced":
        fault = f"another call has replaced the mask of line {site.line} before anything used it"
    else:
        fault = f"the register is in normal mode, and line {site.line} set it for counter mode"
    message = f"{f'`{call}`' if call else 'a call'} is told not to set the vector mask, but {fault}"
    help = "set the mode and the mask just before this call: one that takes a count resets both"
    return Remark(Problem("vector-mask", message, help, "warning"), stack)

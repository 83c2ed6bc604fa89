"""C++'s atomic operations on global memory. Each is one step, which goes past the data cache and orders no other."""

from collections.abc import Callable

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.table import Call

# By LLVM's name: the sort of number, the new value from the old one and the operand, and what the step does.
_UPDATES: dict[str, tuple[str, Callable[[Array, Array], Array], str]] = {
    "add": ("u", np.add, "adds to"),
    "sub": ("u", np.subtract, "subtracts from"),
    "and": ("u", np.bitwise_and, "clears bits of"),
    "nand": ("u", lambda old, operand: ~(old & operand), "changes bits of"),
    "or": ("u", np.bitwise_or, "sets bits of"),
    "xor": ("u", np.bitwise_xor, "flips bits of"),
    "max": ("i", np.maximum, "takes a maximum into"),
    "min": ("i", np.minimum, "takes a minimum into"),
    "umax": ("u", np.maximum, "takes a maximum into"),
    "umin": ("u", np.minimum, "takes a minimum into"),
    "fadd": ("f", np.add, "adds to"),
    "fsub": ("f", np.subtract, "subtracts from"),
    "fmax": ("f", np.fmax, "takes a maximum into"),
    "fmin": ("f", np.fmin, "takes a minimum into"),
    "xchg": ("u", lambda _, operand: operand, "exchanges"),
    "store": ("u", lambda _, operand: operand, "writes"),
    "cmpxchg": ("u", lambda _, operand: operand, "compares and exchanges"),
}
EXCHANGES = tuple(f"atomically {_UPDATES[name][2]} " for name in ("xchg", "store", "cmpxchg"))


def step(call: Call, access: Access, name: str, letters: int, data: bytes, expected: int) -> Instruction:
    """`letters` spells LLVM's name for the operation. A `cmpxchg` writes `data` only over the bits `expected`."""
    operation, cycles = letters.to_bytes(8, "little").rstrip(b"\0").decode(), call.target.costs.scalar_access_cycles
    if operation == "load":
        return Instruction("S", cycles, f"atomically reads {name}", reads=(access,), replies=True)
    call.insist(operation in _UPDATES, f"is an atomic `{operation}`, which npuviz does not model")
    sort, update, verb = _UPDATES[operation]
    operand = np.frombuffer(data, f"<{sort}{len(data)}").reshape(1, 1)

    def compute(old: Array) -> Array:
        if operation == "cmpxchg" and old.item() != expected:
            return old
        with np.errstate(all="ignore"):
            return update(old.view(operand.dtype), operand).view(old.dtype)

    phrase = f"atomically {verb} {name}"
    return Instruction("S", cycles, phrase, (access,), (access,), compute=compute, replies=True, atomic=True)

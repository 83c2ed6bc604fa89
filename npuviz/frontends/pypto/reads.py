"""The RUNTIME_ reads as steps of the scalar unit. The device checks none of them."""

from collections.abc import Callable, Sequence
from math import prod

from npuviz.frontends.pypto import context as layout
from npuviz.frontends.pypto.context import Context, NeedsRuntime
from npuviz.isa.base import Instruction, Problem, Remark, Stack
from npuviz.isa.dtypes import I32, U64, UNSIGNED, DType, cpp_name, is_float
from npuviz.isa.operands import GM, Access, locate
from npuviz.isa.pattern import pattern
from npuviz.targets import Target

_MAX_INDICES = 4


class _Outside(Exception):
    """The read has no value that the kernel could go on with."""

    def __init__(self, message: str, help: str) -> None:
        self.message, self.help = message, help


def _span(count: int, noun: str) -> str:
    return f"no {noun}s" if not count else f"only {noun} 0" if count == 1 else f"{noun}s 0 to {count - 1}"


def _reading(array: int, dtype: DType, index: int, phrase: str, *problems: Problem) -> Instruction:
    access = Access(GM, array, index * dtype.itemsize, pattern(dtype, (1, 1), (0, 1)))
    return Instruction("", 0, phrase, reads=(access,), replies=True, problems=problems)


def _tensor(context: Context, is_entry: int, which: int) -> int:
    if is_entry:
        array, offset = locate(which)
        which, inside = divmod(offset, layout.ENTRY_WORDS * I32.itemsize)
        if inside or array != context.index(layout.TENSOR_LIST):
            raise _Outside("is given a pointer to no entry of the tensor list", "pass `&devTensorList[index]`")
    if not 0 <= which < len(context.tensors):
        names = ", ".join(f"{index} is `{tensor.name}`" for index, tensor in enumerate(context.tensors))
        help = "the list has the launch's arrays, in order" + (names and f": {names}")
        raise _Outside(f"asks for tensor {which}, but the list has {_span(len(context.tensors), 'tensor')}", help)
    return which


def _entry(context: Context, index: int, word: int, phrase: str) -> Instruction:
    return _reading(context.index(layout.TENSOR_LIST), I32, index * layout.ENTRY_WORDS + word, phrase)


def _rank(context: Context, is_entry: int, which: int) -> Instruction:
    name, _, shape = context.tensors[index := _tensor(context, is_entry, which)]
    return _entry(context, index, layout.RANK_WORD, f"reads the rank of {name}, {len(shape)}")


def _dim(context: Context, is_entry: int, which: int, dim: int) -> Instruction:
    name, _, shape = context.tensors[index := _tensor(context, is_entry, which)]
    if not 0 <= dim < len(shape):
        message = f"asks for dimension {dim} of `{name}`, whose shape is {shape}"
        raise _Outside(message, "dimensions count from 0, and `RUNTIME_GetInputShapeDimSize` gives their number")
    return _entry(context, index, layout.FIRST_DIM_WORD + dim, f"reads {name}.shape[{dim}], {shape[dim]}")


def _data(context: Context, is_entry: int, which: int, size_bytes: int, is_real: int, *indices: int) -> Instruction:
    name, dtype, shape = context.tensors[index := _tensor(context, is_entry, which)]
    element, count = f"{name}[{', '.join(map(str, indices))}]", len(indices)
    help = "check the index against `RUNTIME_GetInputShapeDim`"
    if not 1 <= count <= min(_MAX_INDICES, max(1, len(shape))):
        raise _Outside(f"reads `{element}`, but its shape is {shape}", "give one index for each dimension")
    # As on the device, the first extent is never used, and so a single index runs over the whole tensor.
    offset = sum(at * prod(shape[dim + 1 : count]) for dim, at in enumerate(indices))
    if size_bytes not in UNSIGNED or not 0 <= offset < prod(shape) * dtype.itemsize // size_bytes:
        size = f" as {size_bytes}-byte values" * (size_bytes != dtype.itemsize)
        raise _Outside(f"reads `{element}`{size}, outside a tensor of {cpp_name(dtype)} with the shape {shape}", help)
    problems = []
    if (size_bytes, bool(is_real)) != (dtype.itemsize, is_float(dtype)):
        sort = f"{size_bytes}-byte {'floats' if is_real else 'integers'}"
        message = f"`RUNTIME_GetInputData` reads `{name}` as {sort}, but it holds {cpp_name(dtype)}"
        problems.append(Problem("invalid-instruction", message, "change the type, or convert the array", "warning"))
    if 1 < count < len(shape):
        message = f"`RUNTIME_GetInputData` gives {count} indices for `{name}`, whose shape is {shape}"
        problems.append(Problem("invalid-instruction", message, "give one index for each dimension", "warning"))
    elif count > 1 and not all(0 <= at < extent for at, extent in zip(indices, shape, strict=True)):
        message = f"`RUNTIME_GetInputData` reads `{element}`, outside the shape {shape}, and gets another element"
        problems.append(Problem("out-of-bounds", message, help))
    return _reading(index, UNSIGNED[size_bytes], offset, f"reads {element}", *problems)


def _symbol(context: Context, index: int) -> Instruction:
    if not 0 <= index < len(context.symbols):
        message = f"asks for symbol {index}, but the launch has {_span(len(context.symbols), 'symbol')}"
        raise _Outside(message, "pass `launch` the symbols' values, as `runtime=npuviz.Runtime(symbols=[...])`")
    name, value = context.symbols[index]
    return _reading(context.index(layout.SYMBOLS), U64, 1 + index, f"reads the symbol {name or index}, {value}")


def _start(context: Context) -> Instruction:
    phrase = "finds the start flag raised" if context.is_raised else "has given up on the start flag"
    return _reading(context.index(layout.START_ARGS), U64, layout.SYNC_FLAG_WORD, phrase)


def _arguments(context: Context) -> Instruction:
    return _reading(context.index(layout.START_ARGS), U64, layout.FUNC_DATA_WORD, "finds the start arguments")


# By the name of its record: what the kernel calls it, and its builder.
NAMES: dict[str, tuple[str, Callable[..., Instruction]]] = {
    "runtime rank": ("RUNTIME_GetInputShapeDimSize", _rank),
    "runtime dim": ("RUNTIME_GetInputShapeDim", _dim),
    "runtime data": ("RUNTIME_GetInputData", _data),
    "runtime symbol": ("RUNTIME_GetSymbol", _symbol),
    "runtime start": ("WaitAicoreStart", _start),
    "runtime arguments": ("RuntimeGetStartArgs", _arguments),
}


def read(
    context: Context | None, target: Target, what: str, operands: Sequence[int], stack: Stack
) -> tuple[Instruction, Remark | None]:
    """Give the step; and if it has no value, what then stops the core."""
    if context is None:
        raise NeedsRuntime("a host wrapper cannot read the PyPTO runtime; only the kernel that it launches can")
    (op, build), stop = NAMES[what], None
    try:
        step = build(context, *operands)
    except _Outside as outside:
        step = Instruction("", 0, f"cannot run {op}")
        stop = Remark(Problem("out-of-bounds", f"`{op}` {outside.message}", outside.help), stack, "core")
    step.pipe, step.cycles, step.op, step.stack = target.issue_pipe, target.costs.scalar_access_cycles, op, stack
    return step, stop

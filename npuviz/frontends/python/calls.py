"""The functions that a Python kernel calls, made from the instruction table."""

import inspect
import operator
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, get_args

import numpy as np

from npuviz.frontends.program import SUBBLOCK_NOTE
from npuviz.frontends.python.operands import GlobalTensor, Pointer, Tile
from npuviz.frontends.python.tracing import Prepared, Tracer, current
from npuviz.isa import operands
from npuviz.isa.base import Remark
from npuviz.isa.control import data_cache
from npuviz.isa.control.cross_core import SyncCoreType
from npuviz.isa.control.sync import PIPES
from npuviz.isa.operands import Mask
from npuviz.isa.pto import leftover_mask
from npuviz.isa.table import Declaration

_SUBBLOCK = "own subblock"  # an option that the core gives, not the kernel
_OBJECTS = (Tile, GlobalTensor)
_CROSS_CORE = ("ffts_cross_core_sync", "wait_flag_dev", "set_intra_block", "wait_intra_block")
_PIPE_PARAMETERS = ("source", "target", "pipe")
_WORDS = {
    operands.Tile: "a Tile",
    operands.Tensor: "a GlobalTensor",
    float: "a number",
    int: "an integer",
    str: "a string",
}


def _operand(value: object) -> object:
    return value.__operand__() if isinstance(value, _OBJECTS) else value


def _convert(op: str, parameter: inspect.Parameter, value: object) -> object:
    if parameter.kind == parameter.VAR_POSITIONAL and isinstance(value, tuple):
        return tuple(_convert(op, parameter.replace(kind=parameter.POSITIONAL_ONLY), item) for item in value)
    allowed = get_args(parameter.annotation) or (parameter.annotation,)
    if type(value) in (operands.Tile, operands.Tensor) and type(value) in allowed:
        return value
    if isinstance(value, int | np.integer) and (int in allowed or float in allowed):
        return operator.index(value)
    if isinstance(value, Real | np.generic) and float in allowed:
        return float(value)
    if isinstance(value, str) and str in allowed:
        return value
    if value is None and type(None) in allowed:
        return None
    wanted = " or ".join(_WORDS[sort] for sort in allowed if sort in _WORDS)
    given = "GlobalTensor" if isinstance(value, operands.Tensor) else type(value).__name__
    raise TypeError(f"`{parameter.name}` of {op} must be {wanted}, not {given}")


def _note_kind_of_work(tracer: Tracer, op: str, values: dict[str, Any]) -> None:
    if op in _CROSS_CORE or (op == "SYNCALL" and values.get("cores") == SyncCoreType.Mix):
        tracer.needs("mix")
    used = {value.memory for value in values.values() if isinstance(value, operands.Tile)}
    used |= {PIPES[values[name]] for name in _PIPE_PARAMETERS if values.get(name) in range(len(PIPES))} - {"ALL"}
    able = [name for name, kind in tracer.target.kinds.items() if used <= {*kind.memories, *kind.pipes}]
    if len(able) == 1:
        tracer.needs(able[0])


def function_for(declaration: Declaration) -> Callable[..., None]:
    op, full = declaration.name, inspect.signature(declaration.build)
    signature = inspect.Signature([item for item in list(full.parameters.values())[1:] if item.name != "subblock"])
    needs_subblock = "subblock" in full.parameters

    def prepare(tracer: Tracer, arguments: tuple[object, ...], keywords: Mapping[str, object]) -> Prepared:
        try:
            bound = signature.bind(*arguments, **{name: keywords[name] for name in keywords if name != _SUBBLOCK})
        except TypeError as error:
            raise TypeError(f"{op}({', '.join(signature.parameters)}): {error}") from None
        for name, value in bound.arguments.items():
            bound.arguments[name] = _convert(op, signature.parameters[name], value)
        _note_kind_of_work(tracer, op, bound.arguments)
        own = {"subblock": keywords[_SUBBLOCK]} if needs_subblock else {}
        return bound.args, bound.kwargs | own

    def call(*arguments: object, **keywords: object) -> None:
        options = {name: _operand(value) for name, value in keywords.items()} if keywords else keywords
        if needs_subblock:
            options[_SUBBLOCK] = current().core.subblock
        current().issue(op, tuple(map(_operand, arguments)), options, prepare)

    call.__name__ = call.__qualname__ = op
    call.__doc__ = declaration.doc
    plain = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    call.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
    return call


def get_block_idx() -> int:
    """Give this block's index. The cores of a mixed block share it."""
    return current().core.block


def get_block_num() -> int:
    """Give the launch's block_dim."""
    return current().request.block_dim


def get_subblockid() -> int:
    """Give this vector core's index within a mixed block, and otherwise 0."""
    tracer = current()
    if tracer.request.inferred and tracer.request.core_type == "vector":
        tracer.note(Remark(SUBBLOCK_NOTE, tracer.stack()))
    return tracer.core.subblock


def get_subblockdim() -> int:
    """Give the number of cores of this kind in the block."""
    tracer = current()
    return tracer.request.subblock_count(tracer.target, tracer.core.kind)


def is_cube() -> bool:
    """Say whether this is a cube core, as `__DAV_CUBE__` does in C++. A kernel that asks is launched as mixed."""
    tracer = current()
    tracer.needs("mix")
    return tracer.core.kind == "cube"


def set_mask_norm() -> None:
    """Do nothing: a Python kernel's vector mask is always in normal mode."""


def set_vector_mask(high: int, low: int) -> None:
    """Set the vector mask's bits. Tile instructions rely on a full one, which is `set_vector_mask(-1, -1)`."""
    mask = Mask(operator.index(high) % 2**64, operator.index(low) % 2**64, is_counter=False)
    current().mask = leftover_mask.FULL if mask == leftover_mask.FULL else mask


def dcci(pointer: Pointer | int | None, extent: int, memory: int = data_cache.CACHELINE_ALL) -> None:
    """Write the data cache's line at a pointer back to global memory, and drop it; or, with any pointer, every line."""
    if not isinstance(pointer, Pointer) and extent == data_cache.SINGLE_CACHE_LINE:
        raise TypeError(f"dcci of a single line takes a pointer, such as `x + 16`, not {type(pointer).__name__}")
    address = pointer.__operand__() if isinstance(pointer, Pointer) else 0
    name = current().request.array_name(address)
    current().issue(data_cache.DCCI, (name, address, operator.index(extent), operator.index(memory)))


def getFFTSMsg(mode: int, event: int) -> int:
    """Make the message for `ffts_cross_core_sync`."""
    return 1 | (mode & 3) << 4 | (event & 15) << 8

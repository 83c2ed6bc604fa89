"""High-level maths and activations, which work element by element."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from npuviz.isa.ascendc import formulas
from npuviz.isa.ascendc.library import CALLS, Barriers, LibraryCall, Room, Steps, accurately, library_call
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, I16, I32, U16, Array, DType
from npuviz.isa.operands import OnChip
from npuviz.targets.costs import REPEAT_BYTES


@dataclass(frozen=True)
class _Function:
    formula: Callable[..., Array]
    phrase: str  # with a place for each source
    passes: int
    # For each element type that it takes, its temporary space as a multiple of the data. It needs at least that
    # multiple of a repeat.
    copies: Mapping[DType, int]
    barriers: Barriers = "after"
    allows_in_place: bool = False
    breaks_in_place: tuple[DType, ...] = ()  # it writes its result before it last reads a source


def _reals(half: int, single: int) -> dict[DType, int]:
    return {F16: half, F32: single}


def _of(what: str) -> str:
    return f"takes the {what} of {{}}"


_GELU = _of("GELU")
_FUNCTIONS = {
    "Ceil": _Function(np.ceil, "rounds {} up", 2, _reals(2, 0)),
    "Floor": _Function(np.floor, "rounds {} down", 2, _reals(2, 0)),
    "Round": _Function(np.rint, "rounds {}", 2, _reals(1, 0), allows_in_place=True),
    "Trunc": _Function(np.trunc, "rounds {} towards zero", 2, _reals(2, 0), allows_in_place=True),
    "Frac": _Function(lambda x: x - np.trunc(x), _of("fraction"), 3, _reals(4, 0)),
    "Sign": _Function(lambda x: (x > 0) * 1.0 - (x < 0), _of("sign"), 8, _reals(3, 3), breaks_in_place=(F16, F32)),
    "Sin": _Function(np.sin, _of("sine"), 27, _reals(8, 3)),
    "Cos": _Function(np.cos, _of("cosine"), 33, _reals(8, 3)),
    "Tan": _Function(np.tan, _of("tangent"), 33, _reals(10, 4)),
    "Asin": _Function(np.arcsin, _of("arc sine"), 45, _reals(6, 2)),
    "Acos": _Function(np.arccos, _of("arc cosine"), 47, _reals(6, 2)),
    "Atan": _Function(np.arctan, _of("arc tangent"), 60, _reals(12, 5)),
    "Sinh": _Function(np.sinh, _of("hyperbolic sine"), 7, _reals(4, 1)),
    "Cosh": _Function(np.cosh, _of("hyperbolic cosine"), 6, _reals(6, 2)),
    "Tanh": _Function(np.tanh, _of("hyperbolic tangent"), 7, _reals(4, 1)),
    "Asinh": _Function(np.arcsinh, _of("inverse hyperbolic sine"), 12, _reals(3, 3)),
    "Acosh": _Function(np.arccosh, _of("inverse hyperbolic cosine"), 7, _reals(2, 1)),
    "Atanh": _Function(np.arctanh, _of("inverse hyperbolic tangent"), 6, _reals(4, 1)),
    "Log": _Function(np.log, _of("logarithm"), 1, _reals(0, 0), "none"),
    "Log2": _Function(np.log2, _of("logarithm to base 2"), 2, _reals(1, 0), "inside"),
    "Log10": _Function(np.log10, _of("logarithm to base 10"), 2, _reals(0, 0), "inside"),
    "Erf": _Function(formulas.erf, _of("error function"), 25, _reals(8, 3)),
    "Erfc": _Function(formulas.erfc, _of("complementary error function"), 40, _reals(16, 7)),
    "Lgamma": _Function(formulas.lgamma, _of("logarithm of the gamma function"), 140, _reals(26, 8)),
    "Digamma": _Function(formulas.digamma, _of("digamma function"), 90, _reals(16, 7)),
    "Power": _Function(formulas.power, "raises {} to the power {}", 40, {F16: 8, F32: 5, I32: 6}),
    "Fmod": _Function(np.fmod, "takes {} modulo {}", 5, _reals(6, 0), "both", breaks_in_place=(F32,)),
    "Xor": _Function(np.bitwise_xor, "takes the exclusive or of {} and {}", 4, {I16: 1, U16: 1}),
    "ClampMax": _Function(np.minimum, "keeps {} at or below {}", 1, _reals(0, 0), "none"),
    "ClampMin": _Function(np.maximum, "keeps {} at or above {}", 1, _reals(0, 0), "none"),
    "Sigmoid": _Function(formulas.sigmoid, _of("sigmoid"), 5, _reals(1, 1), "both"),
    "Silu": _Function(formulas.swish, _of("SiLU"), 4, _reals(0, 0), breaks_in_place=(F16, F32)),
    "Swish": _Function(
        formulas.swish, "takes the swish of {} with beta {}", 4, _reals(0, 0), breaks_in_place=(F16, F32)
    ),
    "Gelu": _Function(formulas.gelu, _GELU, 13, _reals(2, 2), allows_in_place=True),
    "FasterGelu": _Function(partial(formulas.swish, beta=1.702), _GELU, 4, _reals(1, 1), allows_in_place=True),
    "FasterGeluV2": _Function(formulas.faster_gelu_v2, _GELU, 13, _reals(3, 3), allows_in_place=True),
    "GeGLU": _Function(lambda a, b: a * formulas.gelu(b), "multiplies {} by the GELU of {}", 9, _reals(4, 0)),
    "ReGlu": _Function(
        lambda a, b: a * np.maximum(b, 0), "multiplies {} by the ReLU of {}", 2, {F16: 6, BF16: 6, F32: 0}
    ),
    "SwiGLU": _Function(
        lambda a, b, beta: a * formulas.swish(b, beta),
        "multiplies {} by the swish of {} with beta {}",
        5,
        _reals(6, 0),
        breaks_in_place=(F32,),
    ),
}


def _room(copies: int, size_bytes: int) -> Room:
    # The vendor's code often gets by on less than its documented least.
    return Room(copies * REPEAT_BYTES, copies * size_bytes, "warning")


def _apply(
    function: _Function, job: LibraryCall, reuses_source: bool, count: int, dst: OnChip, *sources: OnChip | float
) -> Steps:
    """Each source is a tensor or a number."""
    job.takes(dst, function.copies)
    write = job.row(dst, count)
    reads = [job.row(source, count) for source in sources if isinstance(source, OnChip)]
    if not count:
        return []
    if not function.allows_in_place:
        job.needs_apart(write, *reads, breaks=dst.dtype in function.breaks_in_place)

    def compute(*tensors: Array) -> Array:
        values = iter(tensors)
        return function.formula(
            *(next(values) if isinstance(x, OnChip) else np.array(x, tensors[0].dtype) for x in sources)
        )

    names = [source.name if isinstance(source, OnChip) else f"{source:g}" for source in sources]
    spoils = reads if reuses_source and dst.dtype == F32 else []
    return job.steps(
        f"{function.phrase.format(*names)} into {dst.name}",
        reads,
        [write],
        accurately(compute),
        worst_in_place,
        passes=function.passes,
        room=_room(function.copies[dst.dtype] - len(spoils), write.pattern.size_bytes),
        barriers=function.barriers,
        spoils=spoils,
    )


CALLS.update({name: partial(_apply, function) for name, function in _FUNCTIONS.items()})


@library_call
def Exp(job: LibraryCall, reuses_source: bool, count: int, dst: OnChip, src: OnChip, degree: int) -> Steps:
    if degree:
        function = _Function(partial(formulas.taylor_exp, degree=degree), _of("exponential"), 3 * degree, _reals(4, 3))
    else:
        function = _Function(np.exp, _of("exponential"), 1, _reals(0, 0), "none")
    return _apply(function, job, reuses_source and degree > 0, count, dst, src)


@library_call
def Axpy(job: LibraryCall, count: int, dst: OnChip, src: OnChip, scalar: float) -> Steps:
    job.takes(dst)
    job.takes(src, (F16,) if dst.dtype == F16 else (F16, F32))
    write, read = job.row(dst, count), job.row(src, count)
    job.needs_apart(write, read)
    return job.steps(
        f"adds {scalar:g} times {src.name} to {dst.name}",
        [write, read],
        [write],
        accurately(lambda total, x: total + scalar * x),
        worst_in_place,
        passes=3,
        room=_room(4 if dst.dtype == F16 else 0, write.pattern.size_bytes),
    )

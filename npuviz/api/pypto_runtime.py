"""Launching a kernel as PyPTO's runtime does: with a tensor list, symbols and a start flag."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from npuviz.frontends.program import AfterRemarks, ArrayArgument, HostPlan, Parameter, Program, Request
from npuviz.frontends.pypto.context import PARAM_WORD, START_ARGS, SYMBOLS, Context, Tensor, Timer
from npuviz.isa.base import Problem, Remark, Stream
from npuviz.isa.dtypes import U64, Array, cpp_name
from npuviz.record.launch import GlobalArray, Launch, Table
from npuviz.targets import Core
from npuviz.util.errors import ArgumentError, UnsupportedError
from npuviz.util.numbers import real_number, whole_number

# The parameters of an entry that the runtime fills, by type or by name: with a pointer into its arrays, or with zero.
_FILLED: Mapping[str, tuple[int, int] | None] = {
    "CoreFuncParam": (START_ARGS, PARAM_WORD),
    "DevStartArgsBase": (START_ARGS, 0),
    "symbolTable": (SYMBOLS, 1),
    **dict.fromkeys(("GMStackBase", "hcclContext", "TaskStat")),
}


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """What PyPTO's runtime knows about a launch, for `launch(..., runtime=...)`. Its tensors are the arrays, in order.

    Args:
        symbols: the whole numbers that `RUNTIME_GetSymbol` gives, in order: a list, or a dict to show them by name.
        outputs: how many tensors, at the end of the list, are outputs.
        start_ticks: when the start flag is raised, in ticks of the AICPU's counter; `math.inf` for never.
    """

    symbols: Sequence[int] | Mapping[str, int] = ()
    outputs: int = 0
    start_ticks: float = 0

    def __post_init__(self) -> None:
        if not isinstance(self.symbols, Mapping | list | tuple | range) and np.ndim(self.symbols) != 1:
            raise ArgumentError(f"symbols must be a list or a dict of whole numbers, not {self.symbols!r:.60}")
        _symbols(self)
        whole_number("outputs, the number of output tensors,", self.outputs)
        real_number("start_ticks (math.inf for never)", self.start_ticks, math.inf, allow_bool=True)


def _symbols(runtime: Runtime) -> list[tuple[str, int]]:
    given = runtime.symbols
    pairs: Iterable[tuple[object, int]] = (
        given.items() if isinstance(given, Mapping) else (("", item) for item in given)
    )
    checked: list[tuple[str, int]] = []
    for index, (name, value) in enumerate(pairs):
        number = whole_number(f"symbol {name or index}", value, 2**64 - 1, lowest=-(2**63), allow_bool=True)
        checked.append((str(name), number))
    return checked


def _roles(program: Program) -> dict[str, str]:
    """Give, by name, the parameters that the runtime fills. There are none unless one has a type of the runtime's."""
    roles = {
        item.name: word
        for item in program.parameters
        for word in (item.name, *re.findall(r"\w+", item.spelling))
        if item.spelling and word in _FILLED
    }
    return roles if {"CoreFuncParam", "DevStartArgsBase"} & set(roles.values()) else {}


def hosted(program: Program, runtime: object, positional: int, named: object) -> Program:
    """Put the runtime around a program, if one is given or if its signature is the runtime's."""
    if runtime is not None and not isinstance(runtime, Runtime):
        raise ArgumentError(
            f"the option `runtime` must be an npuviz.Runtime, not {type(runtime).__name__}; "
            "pass a parameter of that name as args={'runtime': ...}"
        )
    return Hosted(program, runtime or Runtime(), positional, named) if runtime or _roles(program) else program


class Hosted:
    """A program without the parameters that the runtime fills, and with one for each further tensor that is given."""

    def __init__(self, program: Program, runtime: Runtime, positional: int = 0, named: object = None) -> None:
        self._program, self._runtime = program, runtime
        self.name, self.target, self.sources = program.name, program.target, program.sources
        self.language, self.usual_max_steps = program.language, program.usual_max_steps
        self.is_pure = program.is_pure
        self._roles = _roles(program)
        own = [item for item in program.parameters if item.name not in self._roles]
        self._is_open = bool(own) and own[-1].kind == "rest"  # it takes any further values itself
        names = [f"tensor{index}" for index in range(len(own), positional)]
        names += (
            [name for name in named if all(name != item.name for item in own)] if isinstance(named, Mapping) else []
        )
        self.parameters: Sequence[Parameter] = (
            own if self._is_open else [*own, *(Parameter(n, "pointer") for n in names)]
        )

    def around(self, program: Program) -> "Hosted":
        """Put the same runtime around another program with the same parameters."""
        names = dict.fromkeys(item.name for item in self.parameters)
        return Hosted(program, self._runtime, named=names)

    def likely_core_type(self) -> str:
        return self._program.likely_core_type()

    def host_plan(self, request: Request, arrays: Sequence[Array]) -> HostPlan | None:
        return self._program.host_plan(request, arrays)

    def prepare(self, request: Request, launch: Launch) -> tuple[Request, Launch]:
        """Add the runtime's arrays and tables to a launch, and hold its start back."""
        runtime, timer = self._runtime, Timer.of(self.target)
        if launch.views:
            raise UnsupportedError(
                f"npuviz does not model PyPTO's tensor list with `{launch.views[0].name}`, which is a part of an array "
                "or is passed twice; give each tensor a whole array of its own"
            )
        if runtime.outputs > len(launch.arrays):
            raise ArgumentError(f"outputs is {runtime.outputs}, but the launch has {len(launch.arrays)} tensors")
        tensors = [Tensor(array.name, array.dtype, array.shape) for array in launch.arrays]
        context = Context(tensors, runtime.outputs, _symbols(runtime), runtime.start_ticks <= timer.limit_ticks)
        arrays = launch.arrays
        for name, values in context.arrays().items():
            data = values.reshape(-1).view(np.uint8)
            data.flags.writeable = False
            name += "'" * any(name == tensor.name for tensor in tensors)
            arrays += (GlobalArray(name, data, values.dtype, values.shape),)
        costs, delay_us = launch.target.costs, min(runtime.start_ticks, timer.limit_ticks) / timer.mhz
        target = replace(launch.target, costs=replace(costs, launch_us=costs.launch_us + delay_us))
        begins = f"{target.costs.launch_cycles:,} {costs.unit}"
        launch = replace(launch, target=target, arrays=arrays, tables=_tables(context, runtime, timer, begins))
        return replace(request, array_names=[array.name for array in arrays], runtime=context), launch

    def streams(self, request: Request) -> Callable[[Core], Stream]:
        context = request.runtime
        assert context
        given = iter(request.values)
        values = [
            _filled(context, item, self._roles[item.name]) if item.name in self._roles else next(given, None)
            for item in self._program.parameters
        ]
        open_stream = self._program.streams(replace(request, values=request.values if self._is_open else values))
        if context.is_raised:
            return open_stream
        return lambda core: AfterRemarks([Remark(self._time_out(), ())], open_stream(core))

    def _time_out(self) -> Problem:
        timer, ticks = Timer.of(self.target), self._runtime.start_ticks
        fate = "is never raised" if math.isinf(ticks) else f"is not raised until tick {ticks:,.0f}"
        return Problem(
            "timeout",
            f"the start flag {fate}: on {self.target.name}, `WaitAicoreStart` gives up after {_limit(timer)}, "
            "and the device carries on silently",
            "this run carried on too, with its inputs as given; on a device they may not have been ready",
        )


def _limit(timer: Timer) -> str:
    return f"{timer.limit_ticks:,} ticks ({timer.limit_ticks // timer.mhz // 10**6} s at {timer.mhz} MHz)"


def _filled(context: Context, parameter: Parameter, role: str) -> object:
    if place := _FILLED[role]:
        return ArrayArgument(context.pointer(*place), U64, ())
    return np.zeros((), parameter.dtype) if parameter.kind == "number" else None


def _tables(context: Context, runtime: Runtime, timer: Timer, begins: str) -> tuple[Table, ...]:
    inputs = len(context.tensors) - context.outputs
    tensors = tuple(
        (str(index), name, cpp_name(dtype), str(shape), "input" if index < inputs else "output")
        for index, (name, dtype, shape) in enumerate(context.tensors)
    )
    symbols = tuple((str(index), name, str(value)) for index, (name, value) in enumerate(context.symbols))
    raised = "never" if math.isinf(runtime.start_ticks) else f"{runtime.start_ticks:,.0f}"
    return (
        Table("Tensor list", ("index", "name", "dtype", "shape", "role"), tensors),
        Table("Symbols", ("index", "name", "value"), symbols),
        Table("Start flag", ("raised at tick", "time-out", "the cores start at"), ((raised, _limit(timer), begins),)),
    )

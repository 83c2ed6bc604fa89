"""One point of a sweep, as a worker runs it."""

import inspect
import os
import pickle
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Any

from npuviz.api.kernel import Kernel, load, program_of
from npuviz.api.run import Run, record_of
from npuviz.query.occupancy import high_water
from npuviz.util.errors import ArgumentError


@dataclass(frozen=True)
class Job:
    """What is the same for every point."""

    kernel: Any
    arguments: Any
    define_names: tuple[str, ...]
    expected: Any
    tolerances: Mapping[str, float | None]
    load_options: Mapping[str, Any]
    launch_options: Mapping[str, Any]


@dataclass
class Outcome:
    failure: str = ""  # why the point could not be run, or checked
    cycles: float = nan
    microseconds: float = nan
    pipe_use: dict[str, float] = field(default_factory=dict)
    buffer_bytes: dict[str, int] = field(default_factory=dict)
    buffer_use: dict[str, float] = field(default_factory=dict)
    findings: Counter[str] = field(default_factory=Counter)
    errors: int = 0
    warnings: int = 0
    first_finding: str = ""
    correct: bool = False


def wanted(function: Callable[..., Any], offered: Collection[str]) -> tuple[list[str], list[str]]:
    """Give the names on offer that a function takes, and those that it needs and are not on offer."""
    parameters = inspect.signature(function).parameters.values()
    named = [item for item in parameters if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)]
    takes_all = any(item.kind == item.VAR_KEYWORD for item in parameters)
    taken = [name for name in offered if takes_all or any(item.name == name for item in named)]
    return taken, [item.name for item in named if item.name not in offered and item.default is item.empty]


def _call(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    return function(**{name: values[name] for name in wanted(function, values)[0]})


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def run_point(pickled_job: bytes, point: Mapping[str, Any]) -> Outcome:
    """The job comes pickled, so that a lambda gets through an executor that knows only plain `pickle`."""
    outcome = Outcome()
    try:
        job: Job = pickle.loads(pickled_job)
        kernel = _kernel(job, point)
        given = _call(job.arguments, point) if callable(job.arguments) else job.arguments
        if not isinstance(given, tuple | list | Mapping):
            raise ArgumentError(f"`arguments` must give a tuple or a dict, not {type(given).__name__}")
        positional, named = ((), given) if isinstance(given, Mapping) else (given, {})
        options = {"progress": False, "history_bytes": 0, **job.launch_options}
        run = kernel.launch(*positional, args=named, block_dim=point.get("block_dim"), **options)
        _measure(run, outcome)
        if job.expected is not None:
            outcome.correct = run.compare(_expected(job, kernel, point, positional, named), **job.tolerances).ok
    except (Exception, SystemExit) as error:
        outcome.failure = describe(error)
    return outcome


def _kernel(job: Job, point: Mapping[str, Any]) -> Kernel:
    defines = {name: point[name] for name in job.define_names}
    if isinstance(job.kernel, str | os.PathLike):
        return load(job.kernel, defines=defines, **job.load_options)
    if isinstance(job.kernel, Kernel):
        program: Any = program_of(job.kernel)
        return Kernel(program.redefined(defines)) if defines else job.kernel
    if not isinstance(made := _call(job.kernel, point), Kernel):
        raise ArgumentError(f"the function given for the kernel must return a kernel, not {type(made).__name__}")
    return made


def _expected(job: Job, kernel: Kernel, point: Mapping[str, Any], positional: Any, named: Mapping[str, Any]) -> Any:
    if not callable(job.expected):
        return job.expected
    names = (parameter.name for parameter in program_of(kernel).parameters)
    values = {**point, **dict(zip(names, positional, strict=False)), **named}
    has_own_names = wanted(job.expected, values)[1]
    return job.expected(*positional, **named) if has_own_names else _call(job.expected, values)


def _measure(run: Run, outcome: Outcome) -> None:
    record, findings = record_of(run), run.findings
    outcome.findings = Counter(finding.kind for finding in findings)
    outcome.errors = sum(finding.severity == "error" for finding in findings)
    outcome.warnings = sum(finding.severity == "warning" for finding in findings)
    outcome.first_finding = findings[0].message if findings else ""
    outcome.buffer_bytes = high_water(record)
    memories = record.launch.target.memories
    outcome.buffer_use = {name: used / memories[name].size_bytes for name, used in outcome.buffer_bytes.items()}
    # A run that hung or was stopped would otherwise look like the fastest.
    if record.steps == len(record.instructions) and not record.cut_short and not record.unfinished_cores:
        profile = run.profile()
        outcome.cycles, outcome.microseconds = profile.cycles, profile.microseconds
        outcome.pipe_use = profile.pipes["share"].to_series().to_dict()

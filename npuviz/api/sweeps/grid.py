"""`sweep` itself: checking the request, and sharing out its points."""

import inspect
import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from npuviz import targets
from npuviz.api.kernel import Kernel, load, program_of
from npuviz.api.progress import open_bar
from npuviz.api.sweeps import results, workers
from npuviz.api.sweeps.point import Job, Outcome, wanted
from npuviz.util.errors import ArgumentError, SourceError
from npuviz.util.files import as_path
from npuviz.util.numbers import positive_number, whole_number
from npuviz.util.phrases import counted

if TYPE_CHECKING:
    from npuviz.ui.jupyter.sweep import SweepPlot

_MAX_POINTS = 1_000_000


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a sweep. `results` holds the points that were done."""

    def __init__(self, partial: xr.Dataset, done: int) -> None:
        super().__init__(
            f"the sweep was interrupted after {counted(done, 'point')}; this exception's `results` "
            "(in a notebook, `sys.last_value.results`) holds them"
        )
        self.results = partial

    def _render_traceback_(self) -> list[str]:
        return [f"Interrupted: {self}"]


def sweep(
    kernel: Kernel | str | os.PathLike[str] | Callable[..., Kernel],
    arguments: Callable[..., Any] | Sequence[object] | Mapping[str, object] = (),
    *,
    defines: Mapping[str, object] | None = None,
    sizes: Mapping[str, object] | None = None,
    block_dim: int | Iterable[int] | None = None,
    expected: Callable[..., Mapping[str, object]] | Mapping[str, object] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    executor: Executor | None = None,
    max_workers: int | None = None,
    max_wait_seconds: float = 30,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Launch a kernel at every point of a grid, in parallel. Each list of values becomes a dimension of the result.

    Args:
        kernel: a kernel, a C++ file, or a function that takes names of the grid and makes a kernel.
        arguments: a function that takes names of the grid and gives the launch's arguments, as a tuple or a dict;
            or that tuple or dict itself.
        defines: the values of each macro, such as {"SLOTS": [1, 2]}.
        sizes: the values of each further name, for `arguments` to take, such as {"n": [1024, 4096]}.
        block_dim: the numbers of blocks.
        expected: a function that takes the kernel's arguments or names of the grid, and gives arrays for `Run.compare`.
        rtol: as for `Run.compare`.
        atol: as for `Run.compare`.
        executor: any `concurrent.futures` executor, or a Dask client; local processes if left out.
        max_workers: the number of local processes; one for each processor if left out.
        max_wait_seconds: how long a Dask cluster may have no worker before the points that are left fail.
        progress: whether to show a bar, in a notebook or a terminal.
        options: those of `Kernel.launch`; and for a file, those of `load`.
    """
    grid = _grid(defines=defines, sizes=sizes, block_dim=None if block_dim is None else {"block_dim": block_dim})
    axes = {name: values for name, values in grid.items() if isinstance(values, list)}
    fixed = {name: value for name, value in grid.items() if name not in axes}
    if (count := prod(map(len, axes.values()))) > _MAX_POINTS:
        raise ArgumentError(f"the grid has {count:,} points, and the limit is {_MAX_POINTS:,}")
    points = {at: fixed | dict(zip(axes, values, strict=True)) for at, values in enumerate(product(*axes.values()))}

    load_options = {name: options.pop(name) for name in {"entry", *_options_of(load)} if name in options}
    kernel = _checked_kernel(kernel, bool(defines), load_options)
    _check_functions(kernel, arguments, grid, [*(sizes or ()), *((defines or ()) if _is_maker(kernel) else ())])
    _check_options(options, expected)
    tolerances = {"rtol": rtol, "atol": atol}
    job = _pickled(Job(kernel, arguments, tuple(defines or ()), expected, tolerances, load_options, options))

    if max_workers is not None:
        whole_number("max_workers", max_workers, 1 << 16, lowest=1)
    positive_number("max_wait_seconds", max_wait_seconds)
    if executor is None:
        finished = workers.locally(job, points, max_workers)
    else:
        finished = workers.on_executor(_checked_executor(executor), job, points, max_workers, max_wait_seconds)
    outcomes, done = [Outcome("the sweep was interrupted")] * count, 0
    bar = open_bar() if progress else None
    try:
        with closing(finished):
            for done, (number, outcome) in enumerate(finished, 1):
                outcomes[number] = outcome
                if bar:
                    bar.show(done / count, f"{done:,} of {count:,} points")
    except KeyboardInterrupt:
        raise SweepInterrupted(results.dataset(axes, fixed, outcomes, expected is not None), done) from None
    finally:
        if bar:
            bar.close()
    if all(outcome.failure for outcome in outcomes):
        warnings.warn(f"every point of the sweep failed; the first with {outcomes[0].failure}", stacklevel=2)
    return results.dataset(axes, fixed, outcomes, expected is not None)


def plot_sweep(results: xr.Dataset, y: str = "microseconds", x: str | None = None) -> "SweepPlot":
    """Plot one variable of a sweep, or of a selection from it, with a line for each point of the other dimensions.

    Args:
        results: what `sweep` gave.
        y: the variable.
        x: the dimension along the bottom; the grid's longest if left out.
    """
    from npuviz.ui.jupyter.sweep import SweepPlot  # loads Bokeh and Jupyter

    return SweepPlot(results, y, x)


def _grid(**groups: Any) -> dict[str, Any]:
    """Give each name's values as a list, or the one value that it keeps."""
    grid: dict[str, Any] = {}
    for group, given in groups.items():
        if not isinstance(given, Mapping | None):
            raise ArgumentError(f"{group} must be a dict of lists, such as {{'N': [1, 2]}}, not {given!r:.60}")
        for name, values in (given or {}).items():
            if not isinstance(name, str) or name in grid or name in results.RESERVED:
                raise ArgumentError(f"{group} cannot have the name {name!r}: it is taken, or is not text")
            if isinstance(values, np.ndarray | xr.DataArray):
                values = np.asarray(values).tolist()
            if isinstance(values, Iterable) and not isinstance(values, str | bytes):
                values = list(values)
                if not values or not all(isinstance(it, Hashable) for it in values) or len(set(values)) < len(values):
                    raise ArgumentError(f"{name} needs distinct numbers, strings or tuples, not {values!r:.60}")
            grid[name] = values
    return grid


def _is_maker(kernel: object) -> bool:
    return callable(kernel) and not isinstance(kernel, Kernel)


def _checked_kernel(kernel: Any, has_defines: bool, load_options: dict[str, Any]) -> Any:
    if isinstance(kernel, str | os.PathLike):
        if not (path := as_path(kernel).absolute()).is_file():
            raise SourceError(f"no such file: {path}")
        targets.by_name(load_options.get("arch", "a2a3"))
        # A worker may be in another folder.
        folders = load_options.get("include_dirs") or ()
        folders = [folders] if isinstance(folders, str | os.PathLike) else folders
        load_options["include_dirs"] = [as_path(folder).absolute() for folder in folders]
        return path
    if not callable(kernel):
        raise ArgumentError(f"sweep takes a kernel, a C++ file or a function that makes a kernel, not {kernel!r:.60}")
    if load_options:
        raise ArgumentError(f"`{next(iter(load_options))}` is an option only where the kernel is given as a file")
    if has_defines and isinstance(kernel, Kernel) and not hasattr(program_of(kernel), "redefined"):
        raise ArgumentError(
            "a Python kernel has no defines; put the values in `sizes` and pass them to it as arguments, "
            "or give a function that takes them and makes the kernel"
        )
    return kernel


def _check_functions(kernel: Any, arguments: Any, grid: Mapping[str, Any], needing_a_taker: list[str]) -> None:
    if not callable(arguments) and not isinstance(arguments, tuple | list | Mapping):
        raise ArgumentError(f"arguments must be a function, a tuple or a dict, not {type(arguments).__name__}")
    functions = {"`arguments`": arguments, "the function that makes the kernel": kernel}
    used: set[str] = set()
    for role, function in functions.items():
        if _is_maker(function):
            taken, unknown = wanted(function, grid)
            if unknown:
                raise ArgumentError(
                    f"{role} takes `{unknown[0]}`, but the grid has only: {', '.join(grid) or 'nothing'}"
                )
            used.update(taken)
    if unused := [name for name in needing_a_taker if name not in used]:
        raise ArgumentError(f"`{unused[0]}` would change nothing; give `arguments` a parameter of that name")


def _options_of(function: Callable[..., Any]) -> set[str]:
    return {item.name for item in inspect.signature(function).parameters.values() if item.kind == item.KEYWORD_ONLY}


def _check_options(options: Mapping[str, Any], expected: object) -> None:
    known = _options_of(Kernel.launch) - {"args"}
    if unknown := [name for name in options if name not in known]:
        raise ArgumentError(f"sweep has no option `{unknown[0]}`; values to sweep go in `defines` or `sizes`")
    if expected is not None and not callable(expected) and not isinstance(expected, Mapping):
        raise ArgumentError('expected must be a function such as `lambda x, y: {"z": x + y}`, or that dict')
    if expected is not None and not options.get("values", True):
        raise ArgumentError("with values=False there are no outputs to check; leave out `expected`")


def _checked_executor(executor: Any) -> Executor:
    found = executor.get_executor() if hasattr(executor, "get_executor") else executor
    if not isinstance(found, Executor):
        raise ArgumentError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r:.60}")
    return found


def _pickled(job: Job) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise ArgumentError(
            f"the kernel, `arguments` or `expected` uses something that cannot be sent to another process: {error}"
        ) from None

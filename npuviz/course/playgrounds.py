"""A choice of the debugger's panels, and controls that launch a kernel again as soon as they change."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, cast

import IPython
import ipywidgets

from npuviz.api.kernel import Kernel, program_of
from npuviz.api.run import Run, debugger_of, record_of
from npuviz.debugger.views import findings
from npuviz.frontends.program import KernelProgram, Request
from npuviz.isa.base import Instruction, Item, Stream
from npuviz.record.finding import source_line
from npuviz.targets import Core, Target
from npuviz.ui.jupyter.panel import Panel
from npuviz.util.errors import ArgumentError

Line = tuple[str, int]  # a file, and a line of it


def show(run: Run, *panels: str) -> None:
    """Display only these panels of the debugger, one below another, but for "memory", which goes beside "source"."""
    rows = {name: run.panel(name) for name in panels}
    if "source" in rows and "memory" in rows:
        layout = {"grid_template_columns": "repeat(2, minmax(0, 1fr))", "overflow": "hidden"}
        rows["source"] = ipywidgets.GridBox([rows["source"], rows.pop("memory")], layout=layout)
    ipython: Any = IPython
    ipython.display.display(ipywidgets.VBox(list(rows.values())))


class _Playground(ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, launch: Callable[[], Run], controls: Sequence[Any], panels: Sequence[str]) -> None:
        self._launch = launch
        self._status = ipywidgets.Label()
        self.run = self._launched()
        self._panels = [Panel(debugger_of(self.run), name) for name in panels]
        for control in controls:
            control.layout.width = "auto"
            control.observe(self._again, "value")
        rows = f"repeat({-(-len(controls) // 2)}, auto)"
        layout = {"grid_template_rows": rows, "grid_auto_flow": "column", "grid_auto_columns": "minmax(0, 1fr)"}
        grid = ipywidgets.GridBox(controls, layout={**layout, "max_width": "820px", "overflow": "hidden"})
        super().__init__([grid, self._status, *self._panels])

    def _launched(self) -> Run:
        run = self._launch()
        record = record_of(run)
        run.seek(record.steps)
        tally = ", ".join(findings.tally(debugger_of(run).focus)) or "no findings"
        cycles = record.time_at(record.steps) - record.time_at(0)
        self._status.value = f"{cycles:,} {record.launch.target.costs.unit} from the first instruction on; {tally}."
        return run

    def _again(self, _: object) -> None:
        # Jupyter shows an exception in a callback nowhere.
        try:
            self.run = self._launched()
            for panel in self._panels:
                panel.follow(debugger_of(self.run))
        except Exception as error:
            self._status.value = f"! The panels are out of date. {type(error).__name__}: {error}"


def playground(launch: Callable[..., Run], panels: str | Sequence[str], **controls: object) -> Any:
    """Show panels of the run that `launch(**values)` gives, at its end, with a control for each keyword.

    A control is given as to `ipywidgets.interact`: a `(low, high)` or `(low, high, step)` tuple, a list, or a bool.
    It starts at the function's default for that parameter, if it has one.
    """
    defaults = {name: parameter.default for name, parameter in inspect.signature(launch).parameters.items()}
    widgets = {}
    for name, spec in controls.items():
        default = defaults.get(name, inspect.Parameter.empty)
        widgets[name] = ipywidgets.interactive.widget_from_abbrev(spec, default)
        if widgets[name] is None:
            raise ArgumentError(f"the control `{name}` must be a range as a tuple, a list or a bool, not {spec!r}")
        widgets[name].description = name.replace("_", " ")
    names = [panels] if isinstance(panels, str) else panels
    return _Playground(
        lambda: launch(**{name: widget.value for name, widget in widgets.items()}), list(widgets.values()), names
    )


class _FilteredStream:
    def __init__(self, stream: Stream, lines: Collection[Line]) -> None:
        self._stream, self._lines = stream, lines

    def fetch(self, reply: bytes) -> Sequence[Item]:
        while batch := self._stream.fetch(reply):
            if kept := [item for item in batch if not (isinstance(item, Instruction) and _line(item) in self._lines)]:
                return kept
        return ()

    def close(self) -> None:
        self._stream.close()


class _WithoutLines:
    """A program whose flags on some lines are never issued. That needs no new build."""

    def __init__(self, program: KernelProgram, lines: Collection[Line]) -> None:
        self._program, self._lines = program, lines

    def __getattr__(self, name: str) -> Any:
        return getattr(self._program, name)

    def on(self, target: Target) -> "_WithoutLines":
        return _WithoutLines(self._program.on(target), self._lines)

    def streams(self, request: Request) -> Callable[[Core], Stream]:
        open_stream = self._program.streams(request)
        return lambda core: _FilteredStream(open_stream(core), self._lines)


def _line(instruction: Instruction) -> Line | None:
    """Give the line of an instruction that only sets or waits."""
    is_flag = (instruction.sets or instruction.waits) and not instruction.accesses
    return instruction.frame[:2] if is_flag else None


def flag_playground(kernel: Kernel, *values: object, **options: Any) -> Any:
    """Give each line of a kernel that sets or waits for a flag a switch. The arguments are those of `launch`."""
    record = record_of(kernel.launch(*values, **options))
    lines = sorted({line for instruction in record.rows.templates if (line := _line(instruction))})
    if not lines:
        raise ArgumentError("this kernel sets and waits for no flags")
    switches = {
        line: ipywidgets.Checkbox(
            True, description=f"{line[1]}: {source_line(record.launch.sources, *line).strip()}", indent=False
        )
        for line in lines
    }

    def launch() -> Run:
        off = {line for line, switch in switches.items() if not switch.value}
        return Kernel(cast(KernelProgram, _WithoutLines(program_of(kernel), off))).launch(*values, **options)

    return _Playground(launch, list(switches.values()), ["timeline", "findings"]).add_class("npuviz-switches")

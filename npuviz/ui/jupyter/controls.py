"""The toolbar."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from npuviz.debugger.views import findings
from npuviz.debugger.views.pipes import busy_pipes, core_label
from npuviz.query.focus import Focus

_MAX_LISTED_CORES = 256


class Controls:
    """Turns clicks into actions, and shows the focus."""

    def __init__(self, focus: Focus, act: Callable[..., None]) -> None:
        self._focus = focus
        self._showing = False

        def button(label: str, tooltip: str, width: int, *action: object, icon: str = "") -> Any:
            widget = ipywidgets.Button(description=label, tooltip=tooltip, icon=icon, layout={"width": f"{width}px"})
            widget.on_click(lambda _: act(*action))
            return widget

        def watched(widget: Any, action: str) -> Any:
            widget.observe(lambda change: None if self._showing else act(action, change["new"]), "value")
            return widget

        def run_until(tooltip: str, direction: int, icon: str) -> Any:
            widget = ipywidgets.Button(tooltip=tooltip, icon=icon, layout={"width": "22px"})
            widget.on_click(lambda _: act("until", (until.value, direction)))
            return widget

        until = self._until = ipywidgets.Dropdown(
            options=[("break", "breakpoint"), ("wait", "wait"), ("finding", "finding"), ("NaN", "nan")],
            value="wait",
            tooltip="What to run to: a breakpoint (C), a blocked wait (W), a finding (F), or a NaN or infinity (N)",
            layout={"width": "66px"},
        )
        self._breakpoints = 0
        launch = focus.record.launch
        self._play = button("Play", "Run on by itself, or pause (Space)", 46, "play")
        self._slider = watched(
            ipywidgets.IntSlider(readout=False, layout={"flex": "1 1 30px", "width": "30px"}), "count"
        )
        self._count = ipywidgets.Label(tooltip="Instructions that this core has completed").add_class("npuviz-count")
        self._pipe = watched(
            ipywidgets.Dropdown(layout={"width": "78px"}, tooltip="Move by one pipe's instructions only"), "pipe"
        )
        if len(launch.cores) > _MAX_LISTED_CORES:
            core = ipywidgets.BoundedIntText(max=len(launch.cores) - 1)
        else:
            core = ipywidgets.Dropdown(options=[(core_label(focus, core), core) for core in range(len(launch.cores))])
        core.layout.width, core.tooltip = (
            "112px" if launch.core_type == "mix" else "74px",
            "The core in focus (Up, Down)",
        )
        self._core = watched(core, "core")
        tally = findings.tally(focus)
        is_fault = any(finding.severity == "error" for finding in focus.findings)
        verdict = button(
            f"{'! ' * is_fault}{tally[0]}" if tally else "0 errors", "Show the findings (E)", 70, "findings"
        )
        verdict.disabled = not tally
        if launch.target.costs.basis not in ("estimated", "random"):  # a loaded profile, which nothing has checked
            verdict.layout.display = "none"
        self.widget = ipywidgets.HBox(
            [
                button("", "Go to the start (Home)", 26, "start", icon="fast-backward"),
                button("Back", "Undo one instruction (Left; with Shift, on the same pipe)", 44, "move", -1),
                self._play,
                button("Step", "Complete one instruction (Right; with Shift, on the same pipe)", 44, "move", 1),
                button("", "Go to the end (End)", 26, "end", icon="fast-forward"),
                self._slider,
                self._count,
                run_until("Run back to the previous one (Shift and its key)", -1, "angle-double-left"),
                until,
                run_until("Run on to the next one", 1, "angle-double-right"),
                self._pipe,
                self._core,
                verdict.add_class("npuviz-fault" if is_fault else "npuviz-verdict"),
            ]
        ).add_class("npuviz-controls")

    def show(self, pipe: str | None, playing: bool) -> None:
        focus = self._focus
        done, total = focus.done(), len(focus.steps(focus.core))
        options = (("all pipes", ""), *((name, name) for name in busy_pipes(focus, focus.core)))
        self._showing = True
        try:
            with self._slider.hold_sync():
                self._slider.max, self._slider.value = total, done
            self._count.value = f"{done:,} / {total:,}"
            self._count.layout.min_width = f"{2 * len(f'{total:,}') + 2}ch"
            self._play.description = "Pause" if playing else "Play"
            self._core.value = focus.core
            if len(focus.breakpoints) > self._breakpoints:
                self._until.value = "breakpoint"
            self._breakpoints = len(focus.breakpoints)
            if self._pipe.options != options:
                self._pipe.options = options
            self._pipe.value = pipe or ""
        finally:
            self._showing = False

"""The toolbar."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from npuviz.debugger.views.pipes import Data
from npuviz.ui.jupyter import cells


class Toolbar:
    """Turns clicks into commands, and shows a frame's `toolbar`."""

    def __init__(self, heading: Data, first: Data, act: Callable[..., None]) -> None:
        self._act, self._showing = act, False
        self.widget = ipywidgets.HBox().add_class("npuviz-controls")
        self.build(heading, first)

    def build(self, heading: Data, first: Data) -> None:
        """Make the controls for a run, in place of any that there were."""
        act, before = self._act, self.widget.children

        def button(label: str, tooltip: str, width: int, *action: object, icon: str = "") -> Any:
            widget = ipywidgets.Button(description=label, tooltip=tooltip, icon=icon, layout={"width": f"{width}px"})
            widget.on_click(lambda _: act(*action))
            return widget

        def watched(widget: Any, action: str) -> Any:
            widget.observe(lambda change: None if self._showing else act(action, change["new"]), "value")
            return widget

        def run_until(tooltip: str, direction: int, icon: str) -> Any:
            widget = ipywidgets.Button(tooltip=tooltip, icon=icon, layout={"width": "22px"})
            widget.on_click(lambda _: act("RunUntil", until.value, direction))
            return widget

        until = self._until = ipywidgets.Dropdown(
            options=[("break", "breakpoint"), ("wait", "wait"), ("finding", "finding"), ("NaN", "nan")],
            value="wait",
            tooltip="What to run to: a breakpoint (C), a blocked wait (W), a finding (F), or a NaN or infinity (N)",
            layout={"width": "66px"},
        )
        self._breakpoints = 0
        self._play = button("Play", "Run on by itself, or pause (Space)", 46, "Play")
        self._slider = watched(
            ipywidgets.IntSlider(readout=False, layout={"flex": "1 1 30px", "width": "30px"}), "GoToCount"
        )
        self._count = ipywidgets.Label(tooltip="Instructions that this core has completed").add_class("npuviz-count")
        self._pipe = watched(
            ipywidgets.Dropdown(layout={"width": "78px"}, tooltip="Move by one pipe's instructions only"), "ChoosePipe"
        )
        if len(first["cores"]) < heading["cores"]:  # too many to list
            core = ipywidgets.BoundedIntText(max=heading["cores"] - 1)
        else:
            core = ipywidgets.Dropdown(options=[(label, number) for number, label in first["cores"]])
        core.layout.width = "112px" if heading["is_mixed"] else "74px"
        core.tooltip = "The core in focus (Up, Down)"
        self._core = watched(core, "GoToCore")
        verdict = button(heading["verdict"], "Show the findings (E)", 70, "ToggleFindings")
        verdict.disabled = not heading["has_findings"]
        if not heading["is_checked"]:
            verdict.layout.display = "none"
        self.widget.children = [
            button("", "Go to the start (Home)", 26, "GoToStart", icon="fast-backward"),
            button("Back", "Undo one instruction (Left; with Shift, on the same pipe)", 44, "Step", -1),
            self._play,
            button("Step", "Complete one instruction (Right; with Shift, on the same pipe)", 44, "Step", 1),
            button("", "Go to the end (End)", 26, "GoToEnd", icon="fast-forward"),
            self._slider,
            self._count,
            run_until("Run back to the previous one (Shift and its key)", -1, "angle-double-left"),
            until,
            run_until("Run on to the next one", 1, "angle-double-right"),
            self._pipe,
            self._core,
            verdict.add_class("npuviz-fault" if heading["is_fault"] else "npuviz-verdict"),
        ]
        for control in before:
            cells.close(control)
        self.show(first)

    def show(self, data: Data) -> None:
        done, total = data["done"], data["total"]
        options = (("all pipes", ""), *((name, name) for name in data["pipes"]))
        self._showing = True
        try:
            with self._slider.hold_sync():
                self._slider.max, self._slider.value = total, done
            self._count.value = f"{done:,} / {total:,}"
            self._count.layout.min_width = f"{2 * len(f'{total:,}') + 2}ch"
            self._play.description = "Pause" if data["playing"] else "Play"
            self._core.value = data["core"]
            if data["breakpoints"] > self._breakpoints:
                self._until.value = "breakpoint"
            self._breakpoints = data["breakpoints"]
            if self._pipe.options != options:
                self._pipe.options = options
            self._pipe.value = data["pipe"]
        finally:
            self._showing = False

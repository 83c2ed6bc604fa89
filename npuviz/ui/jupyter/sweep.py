"""The plot of a sweep."""

from html import escape
from itertools import cycle
from typing import Any, Literal

import anywidget
import IPython
import numpy as np
import traitlets
import xarray as xr
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool
from bokeh.models.annotations.legends import Legend, LegendItem
from bokeh.plotting import figure

from npuviz.debugger.views import palette, report, sweep
from npuviz.ui import paint
from npuviz.ui.jupyter import cells
from npuviz.ui.paint import figures

_COLOURS = ("#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#999999")
_MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "star", "hex")
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_INK = "#808080"  # legible on either theme


def _positions(ticks: list[Any]) -> tuple[list[float], Literal["linear", "log"]]:
    """Give where the ticks go, and the scale: a logarithmic one for values that double."""
    if not all(isinstance(tick, int | float) and np.isfinite(tick) for tick in ticks):
        return list(range(len(ticks))), "linear"
    steps = np.diff(ticks)
    return list(map(float, ticks)), "log" if len(ticks) > 2 and ticks[0] > 0 and steps[-1] >= 2 * steps[0] else "linear"


def _figure(chart: sweep.Chart) -> Any:
    xs, scale = _positions(chart.ticks)
    names = [f"{tick:,}" if type(tick) is int else str(tick) for tick in chart.ticks]
    plot: Any = figure(x_axis_type=scale, height=340, sizing_mode="stretch_width", tools="", toolbar_location=None)
    plot.update(background_fill_color=None, border_fill_color=None, outline_line_color=None)
    plot.xaxis[0].update(axis_label=chart.x, ticker=FixedTicker(ticks=xs))
    plot.xaxis.major_label_overrides = dict(zip(xs, names, strict=True))
    plot.yaxis.axis_label = chart.y
    plot.yaxis[0].formatter.use_scientific = False
    plot.y_range.start = 0
    for axis in plot.axis:
        axis.update(axis_label_text_font_style="normal", axis_label_text_color=_INK, major_label_text_color=_INK)
        axis.update(axis_line_color=_INK, major_tick_line_color=_INK, minor_tick_line_color=None)
    plot.xgrid.visible, plot.ygrid.grid_line_color, plot.ygrid.grid_line_alpha = False, _INK, 0.2

    items, dots, marks = [], [], []
    seen: dict[str, int] = {}
    for line, usual, marker in zip(chart.lines, cycle(_COLOURS), cycle(_MARKERS)):
        colour = palette.colour(line.pipe.rpartition(" ")[2]) if line.pipe else usual  # hue means pipe
        dash = _DASHES[seen.setdefault(colour, 0) % len(_DASHES)]
        seen[colour] += 1
        shown = ["did not finish" if np.isnan(value) else f"{value:,.6g}" for value in line.values]
        columns = {"x": xs, "y": line.values, "tick": names, "shown": shown, "fault": line.faults}
        source = ColumnDataSource(columns | {"label": [line.label] * len(xs)})
        stroke = plot.line("x", "y", source=source, color=colour, line_width=2, line_dash=dash)
        dots.append(plot.scatter("x", "y", source=source, color=colour, marker=marker, size=8))
        items.append(LegendItem(label={"value": line.label}, renderers=[stroke, dots[-1]]))
        if faulty := [at for at, fault in enumerate(line.faults) if fault]:
            bad = {name: [values[at] for at in faulty] for name, values in source.data.items()}
            source = ColumnDataSource(bad | {"y": np.nan_to_num(bad["y"]), "text": ["!"] * len(faulty)})
            marks.append(plot.scatter("x", "y", source=source, color=palette.FAULT, size=15, level="overlay"))
            style = {"text_align": "center", "text_baseline": "middle", "text_font_size": "12px", "level": "overlay"}
            plot.text("x", "y", "text", source=source, text_color="#fff", text_font_style="bold", **style)
    items = items[: len(items) * (len(items) > 1)]
    items += [LegendItem(label={"value": "! failed or wrong"}, renderers=marks[:1])] if marks else []
    legend = Legend(items=items, click_policy="hide", label_text_color=_INK, location="top", ncols=1 + len(items) // 14)
    legend.update(background_fill_color=None, border_line_color=None, label_text_font_size="11px", spacing=0)
    plot.add_layout(legend, "right")
    tips = [("at", "@label @tick"), ("value", "@shown")]
    plot.add_tools(HoverTool(renderers=dots, tooltips=tips))
    if marks:
        plot.add_tools(
            HoverTool(renderers=marks, tooltips=[("! at", "@label @tick"), ("why", "@fault")], attachment="above")
        )
    return plot


class _Drawing(anywidget.AnyWidget):
    _esm = paint.script(["dom", "bridge", "sweep"])
    _css = (paint.FOLDER / "sweep.css").read_text("utf-8")
    item = traitlets.Dict().tag(sync=True)

    def __init__(self, plot: Any) -> None:
        super().__init__(item=json_item(plot))
        self.on_msg(lambda *_: self.send({"action": "bokeh"}, [figures.bokehjs()]))


class SweepPlot:
    """Displays as a plot in a notebook, and prints as a table. `figure` is the Bokeh figure, to change or to save."""

    def __init__(self, results: xr.Dataset, y: str, x: str | None) -> None:
        self._chart = sweep.chart(results, y, x)
        self.figure = _figure(self._chart)

    def __repr__(self) -> str:
        return "\n".join([self._chart.y, *report.aligned(sweep.table(self._chart), 1)])

    def _ipython_display_(self) -> None:
        ipython: Any = IPython
        still = {"text/plain": repr(self), "text/html": f'<pre class="npuviz-still">{escape(repr(self))}</pre>'}
        ipython.display.display(still, raw=True)
        if hasattr(ipython.get_ipython(), "kernel"):
            cells.adopt(drawing := _Drawing(self.figure))
            ipython.display.display(drawing)

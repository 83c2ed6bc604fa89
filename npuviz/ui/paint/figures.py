"""The Bokeh figures, empty. The page fills their named sources and ranges with what the views return."""

import gzip
from functools import cache
from typing import Any

from bokeh.embed import json_item
from bokeh.models import BasicTicker, ColumnDataSource, NumeralTickFormatter, Range1d
from bokeh.plotting import figure
from bokeh.util.paths import static_path

TIMELINE_LEFT_PIXELS = 96  # where the page puts the lanes' names


@cache
def bokehjs() -> bytes:
    """Give the installed BokehJS, gzipped, so that no page needs the network."""
    return gzip.compress((static_path() / "js/bokeh.min.js").read_bytes(), 3)


def _source(name: str, columns: str) -> ColumnDataSource:
    return ColumnDataSource(data={column: [] for column in columns.split()}, name=name)


def _blank(left: int) -> Any:
    plot: Any = figure(x_range=Range1d(start=0, end=1, name="x"), y_range=Range1d(start=1, end=0, name="y"), tools="")
    plot.update(toolbar_location=None, sizing_mode="stretch_both", background_fill_color=None, border_fill_color=None)
    plot.update(outline_line_color=None, min_border=0, min_border_left=left, min_border_right=10, context_menu=None)
    plot.grid.visible = False
    for axis, name in ((plot.xaxis[0], "x axis"), (plot.yaxis[0], "y axis")):
        axis.update(name=name, minor_tick_line_color=None, major_tick_in=0, major_tick_out=3, major_label_standoff=1)
        axis.update(major_label_text_font_size="10px", ticker=BasicTicker(min_interval=1))
        axis.formatter = NumeralTickFormatter(format="0,0")
    return plot


def _labels(plot: Any, name: str, **options: Any) -> None:
    source = _source(name, "x y text ink paper")
    style = {"text_align": "center", "text_baseline": "middle", "text_font_size": "10px", "text_color": "ink"}
    plot.text("x", "y", "text", source=source, **style, **options)


def _arrows(plot: Any, name: str) -> None:
    source = _source(name, "x0 y0 x1 y1 angle ink")
    plot.segment("x0", "y0", "x1", "y1", source=source, line_color="ink", line_alpha=0.5)
    ends = {"source": source, "line_color": None, "fill_color": "ink", "fill_alpha": 0.5}
    plot.scatter("x1", "y1", marker="triangle", size=6, angle="angle", **ends)
    plot.scatter("x0", "y0", size=4, **ends)


@cache
def timeline() -> Any:
    plot = _blank(TIMELINE_LEFT_PIXELS)
    plot.yaxis.visible = False
    plot.min_border_top = 2
    edges = {"left": "left", "right": "right", "top": "top", "bottom": "bottom"}
    hatch = {"hatch_pattern": "/", "hatch_color": "colour", "hatch_scale": 9, "hatch_weight": 1.5}
    columns = "left right top bottom colour"
    plot.quad(**edges, **hatch, source=_source("waits", columns), fill_color=None, line_color=None, hatch_alpha=0.45)
    plot.quad(**edges, source=_source("work", f"{columns} edge"), fill_color="colour", line_color="edge")
    _labels(plot, "labels")
    _labels(plot, "wait labels", background_fill_color="paper", padding=(2, 0))
    _arrows(plot, "releases")
    return json_item(plot)


@cache
def heat_map() -> Any:
    plot = _blank(30)
    plot.min_border_top = 4
    plot.yaxis[0].ticker.desired_num_ticks = 3
    edges = {"left": "left", "right": "right", "top": "top", "bottom": "bottom"}
    stripes = {"hatch_pattern": "/", "hatch_color": "#888", "hatch_alpha": 0.3, "hatch_scale": 12, "hatch_weight": 1.5}
    plot.quad(**edges, **stripes, source=_source("unwritten", " ".join(edges)), fill_color=None, line_color=None)
    plot.image_rgba("image", "x", "y", "dw", "dh", source=_source("image", "image x y dw dh"))
    _labels(plot, "labels")
    return json_item(plot)

"""Showing a run or a device in IPython."""

from collections.abc import Callable
from typing import Any

import IPython

from npuviz.debugger.views import palette, still
from npuviz.debugger.views.pipes import Data
from npuviz.ui.jupyter import cells

_STILL = ".jp-OutputArea-child:has(> .jp-OutputArea-output > .npuviz-stands-in)"
_VIEW = ".jp-OutputArea-output > .lm-Widget:not(.npuviz-gone)"
# The style goes with the picture, because a notebook that is opened with a new kernel loads no widget's.
_STANDS_IN = f"""<style>
{_STILL}:has(+ * > {_VIEW}):not(:has(+ * .npuviz-gone)),
{_STILL} + :is(:not(:has(> {_VIEW})), :has(.npuviz-gone)) {{ display: none; }}
</style><p class="npuviz-stands-in"><b>This is a still picture. Run the cell to get the live view.</b></p>"""


def display(bundle: Data, make_widget: Callable[[], Any]) -> None:
    """Show a still picture and then a widget. The page shows the widget while it is alive, and else the picture.

    One output with both would not do: JupyterLab shows no fallback for a widget whose kernel has gone.
    """
    ipython: Any = IPython
    if not cells.shell():
        ipython.display.display(bundle, raw=True)
        return
    widget = make_widget()
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    ipython.display.display(bundle | {"text/html": _STANDS_IN + bundle["text/html"]}, raw=True)
    ipython.display.display({"text/plain": repr(widget), "application/vnd.jupyter.widget-view+json": view}, raw=True)


def announce(text: str, *, good: bool, style_sheet: str = "") -> None:
    """Show one sentence so that it stands out. `Backticks` mark code."""
    ipython: Any = IPython
    style = (
        f"border-left: 5px solid {palette.PIPES['V'] if good else palette.FAULT}; padding: 4px 10px; font-size: 14px"
    )
    html = f'<div class="npuviz-verdict" style="{style}">{"✓" if good else "!"} {still.prose(text)}</div>'
    ipython.display.display({"text/plain": text, "text/html": style_sheet + html}, raw=True)

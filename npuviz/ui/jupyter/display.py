"""Showing a run or a device in IPython."""

from collections.abc import Callable
from typing import Any

import IPython

from npuviz.debugger.views import palette, still
from npuviz.debugger.views.pipes import Data


def display(bundle: Data, widget: Callable[[], object]) -> None:
    """Show a still picture and then a widget, whose style hides the picture for as long as it is alive.

    One output with both would not do: JupyterLab shows no fallback for a widget whose kernel has gone.
    """
    ipython: Any = IPython
    ipython.display.display(bundle, raw=True)
    if hasattr(ipython.get_ipython(), "kernel"):
        ipython.display.display(widget())


def announce(text: str, *, good: bool) -> None:
    """Show one sentence so that it stands out. `Backticks` mark code."""
    ipython: Any = IPython
    style = (
        f"border-left: 5px solid {palette.PIPES['V'] if good else palette.FAULT}; padding: 4px 10px; font-size: 14px"
    )
    html = f'<div class="npuviz-verdict" style="{style}">{"✓" if good else "!"} {still.prose(text)}</div>'
    ipython.display.display({"text/plain": text, "text/html": html}, raw=True)

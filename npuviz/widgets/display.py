"""Showing a run in IPython."""

from collections.abc import Callable
from typing import Any

import IPython

from npuviz.query.focus import Focus
from npuviz.views import static


def display(focus: Focus, debugger: Callable[[], object]) -> None:
    """Show a still picture and then the debugger, whose style hides the picture for as long as it is alive.

    One output with both would not do: JupyterLab shows no fallback for a widget whose kernel has gone.
    """
    ipython: Any = IPython
    if not focus.moved and focus.findings and focus.findings[0].severity == "error":
        focus.show_finding(0)
    ipython.display.display(static.bundle(focus), raw=True)
    if hasattr(ipython.get_ipython(), "kernel"):
        ipython.display.display(debugger())

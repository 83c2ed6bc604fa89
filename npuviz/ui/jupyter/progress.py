"""A launch's progress, in a notebook."""

from html import escape
from typing import Any

import IPython

_ipython: Any = IPython


def is_in_notebook() -> bool:
    return hasattr(_ipython.get_ipython(), "kernel")


class NotebookBar:
    """Plain HTML, which needs no round trip to a kernel that is busy."""

    def __init__(self) -> None:
        self._output = _ipython.display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, fraction: float, text: str) -> None:
        html = (
            f'<div class="npuviz-progress"><progress value="{fraction:.3f}"></progress> {escape(text)}. '
            "Interrupt the kernel to look at what is done so far.</div>"
        )
        self._output.update({"text/plain": text, "text/html": html}, raw=True)

    def close(self) -> None:
        self._output.update({}, raw=True)

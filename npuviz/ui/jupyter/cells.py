"""Frees a cell's widgets, and the runs that they show, when the cell is run again.

ipywidgets keeps every widget until it is closed, and IPython keeps every cell's result in `Out`.
"""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import IPython
import ipywidgets

_LEDGER = "_npuviz_cells"


class _Ledger:
    """One for each shell."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._widgets: dict[str, dict[Any, Callable[[], None]]] = {}  # by cell: each widget, and what frees it
        self._counts: dict[str, int] = {}  # of the executions that showed one
        shell.events.register("pre_run_cell", self._release)

    def adopt(self, widget: Any, release: Callable[[], None]) -> None:
        request = self._shell.get_parent() or {}
        # Front ends that name no cell still send its text. A widget's own message has neither.
        if cell := (request.get("metadata") or {}).get("cellId") or (request.get("content") or {}).get("code"):
            self._widgets.setdefault(cell, {})[widget] = release
            self._counts[cell] = self._shell.displayhook.prompt_count

    def _release(self, info: Any) -> None:
        deleted = ((self._shell.get_parent() or {}).get("metadata") or {}).get("deletedCells") or ()
        for cell in {info.cell_id or info.raw_cell, *deleted} & set(self._widgets):
            gc.collect()  # the widgets closed last time are cycles, and would keep their runs until a full collection
            for widget, release in self._widgets.pop(cell).items():
                if not any(widget in others for others in self._widgets.values()):
                    release()
            self._forget_result(self._counts.pop(cell, None))

    def _forget_result(self, count: int | None) -> None:
        names = self._shell.user_ns
        if type(names.get("_oh", {}).get(count)).__module__.startswith("npuviz."):
            del names["_oh"][count]
            for namespace in (names, self._shell.user_ns_hidden):
                namespace.pop(f"_{count}", None)


def shell() -> Any:
    """Give the IPython shell of a notebook's kernel, or None outside one."""
    ipython: Any = IPython
    found = ipython.get_ipython()
    return found if hasattr(found, "kernel") else None


def parts(widget: Any) -> Iterator[Any]:
    """Give a widget and all in it."""
    yield widget
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if isinstance(part, ipywidgets.Widget):
            yield from parts(part)


def close(widget: Any) -> None:
    """Close a widget and all in it."""
    for part in list(parts(widget)):
        part.close()


def adopt(widget: Any, release: Callable[[], None] | None = None) -> None:
    """Close a widget, or else call `release`, once every cell that adopted it has been run again or deleted."""
    if notebook := shell():
        if not hasattr(notebook, _LEDGER):
            setattr(notebook, _LEDGER, _Ledger(notebook))
        getattr(notebook, _LEDGER).adopt(widget, release or partial(close, widget))

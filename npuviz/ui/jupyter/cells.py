"""Frees a cell's widgets, and the runs that they show, when the cell is run again.

ipywidgets keeps every widget until it is closed, and IPython keeps every cell's result in `Out`.
"""

import gc
from collections.abc import Iterator
from typing import Any

import IPython
import ipywidgets

_LEDGER = "_npuviz_cells"


class _Ledger:
    """One for each shell."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._widgets: dict[str, list[Any]] = {}
        self._counts: dict[str, int] = {}  # of the executions that showed one
        shell.events.register("pre_run_cell", self._release)

    def adopt(self, widget: Any) -> None:
        request = self._shell.get_parent() or {}
        # Front ends that name no cell still send its text. A widget's own message has neither.
        cell = (request.get("metadata") or {}).get("cellId") or (request.get("content") or {}).get("code")
        if cell and not any(widget is held for held in self._widgets.setdefault(cell, [])):
            self._widgets[cell].append(widget)
            self._counts[cell] = self._shell.displayhook.prompt_count

    def _release(self, info: Any) -> None:
        deleted = ((self._shell.get_parent() or {}).get("metadata") or {}).get("deletedCells") or ()
        for cell in {info.cell_id or info.raw_cell, *deleted} & set(self._widgets):
            gc.collect()  # the widgets closed last time are cycles, and would keep their runs until a full collection
            for widget in self._widgets.pop(cell):
                if not any(widget is held for others in self._widgets.values() for held in others):
                    close(widget)
            self._forget_result(self._counts.pop(cell, None))

    def _forget_result(self, count: int | None) -> None:
        names = self._shell.user_ns
        if type(names.get("_oh", {}).get(count)).__module__.startswith("npuviz."):
            del names["_oh"][count]
            for namespace in (names, self._shell.user_ns_hidden):
                namespace.pop(f"_{count}", None)


def _parts(widget: Any) -> Iterator[Any]:
    yield widget
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if isinstance(part, ipywidgets.Widget):
            yield from _parts(part)


def close(widget: Any) -> None:
    """Close a widget and all in it."""
    for part in list(_parts(widget)):
        part.close()


def adopt(widget: Any) -> None:
    """Close a widget, and all in it, once every cell that adopted it has been run again or deleted."""
    ipython: Any = IPython
    shell = ipython.get_ipython()
    if hasattr(shell, "kernel"):
        if not hasattr(shell, _LEDGER):
            setattr(shell, _LEDGER, _Ledger(shell))
        getattr(shell, _LEDGER).adopt(widget)

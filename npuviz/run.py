"""A finished launch, to be moved through in both directions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import xarray as xr
from numpy.typing import DTypeLike

from npuviz.checks import Findings
from npuviz.engine.record import Record
from npuviz.query import labelled
from npuviz.query.focus import Focus, whole_number
from npuviz.query.tiles import TileIndex
from npuviz.query.waits import Wait, waits
from npuviz.views import static

if TYPE_CHECKING:
    from npuviz.widgets.debugger import Debugger


class Run:
    """What `Kernel.launch` gives. In a notebook it displays as the debugger.

    `outputs`, `findings` and `timeline` cover the whole run. `gm`, `memory`, `tile` and `waits` are the state at
    `position`. Step numbers, estimated times and the values that a race produces may change between versions.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._focus = Focus(record)
        self._panels: dict[str, Debugger] = {}

    @property
    def core_type(self) -> str:
        """The kind of launch, given or inferred: "vector", "cube" or "mix"."""
        return self._record.launch.core_type

    @property
    def outputs(self) -> Mapping[str, xr.DataArray]:
        """Every array argument as it ended, by parameter name."""
        final = self._record.final_arrays
        return (
            self._arrays_at(self._record.steps)
            if final is None
            else labelled.Arrays(self._record.launch, final.__getitem__)
        )

    @property
    def findings(self) -> Findings:
        """The kernel's faults, errors first."""
        return self._focus.findings

    @property
    def timeline(self) -> xr.Dataset:
        """Every step: core, pipe, op, file, line, and estimated start and end in cycles. A wait spans its stall."""
        return labelled.timeline(self._record)

    @property
    def position(self) -> int:
        """The number of steps done, on all cores together."""
        return self._focus.position

    @property
    def core(self) -> int:
        """The core in focus, which `step`, `back`, `tile` and the debugger follow. It can be set."""
        return self._focus.core

    @core.setter
    def core(self, core: int) -> None:
        self._focus.go(core=self._focus.checked_core(core))

    def step(self, *, core: int | None = None, pipe: str | None = None) -> None:
        """Complete one more instruction of the core in focus, or of `core`, which takes the focus; or of one pipe."""
        self._focus.move(1, core, pipe)

    def back(self, *, core: int | None = None, pipe: str | None = None) -> None:
        """Undo one instruction of the core in focus, or of `core`, which takes the focus; or of one pipe."""
        self._focus.move(-1, core, pipe)

    def seek(self, position: int) -> None:
        """Go to where this many steps are done."""
        self._focus.go(whole_number("the position", position, self._record.steps))

    @property
    def gm(self) -> Mapping[str, xr.DataArray]:
        """Every array argument at `position`, by parameter name."""
        return self._arrays_at(self.position)

    def _arrays_at(self, position: int) -> labelled.Arrays:
        return labelled.Arrays(self._record.launch, lambda index: self._focus.state(position).array(index).data)

    def memory(self, name: str, dtype: DTypeLike = "uint8") -> xr.DataArray:
        """Read "UB", "L1", "L0A", "L0B" or "L0C" over (core, address). The `written` coord is false for poison."""
        return labelled.memory(self._record.launch, self._focus.state(), name, dtype)

    def tile(self, name: str, core: int | None = None) -> xr.DataArray:
        """Read a tile's valid region over (row, col), by the kernel's own name for it, with its layout undone."""
        core = self._focus.checked_core(core)
        return labelled.tile(self._focus.state(), core, self._focus.derived(TileIndex, core).find(name, self.position))

    @property
    def waits(self) -> tuple[Wait, ...]:
        """The pipes, on all cores, that are blocked on a flag at `position`."""
        return waits(self._record, self.position)

    def panel(self, name: str) -> "Debugger":
        """Give a part of the debugger as a widget, which follows the run as it moves.

        The names are "controls", "source", "memory", "timeline", "tiling" and "findings"; "all" for the whole
        debugger; and "chip" for a picture of the chip, with controls.
        """
        from npuviz.widgets.debugger import Debugger  # loads Bokeh and Jupyter

        if not isinstance(name, str) or name not in self._panels or self._panels[name].comm is None:
            self._panels[name] = Debugger(self._focus, name)
        return self._panels[name]

    def __repr__(self) -> str:
        return static.summary(self._focus)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return static.bundle(self._focus)

    def _ipython_display_(self) -> None:
        from npuviz.widgets.display import display

        display(self._focus, lambda: self.panel("all"))

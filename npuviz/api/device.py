"""A device, whose memory lasts from launch to launch, and the arrays on it."""

import weakref
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from npuviz import targets
from npuviz.api.address_space import Allocation
from npuviz.api.arguments import as_array
from npuviz.api.device_state import DevicePointer, DeviceState
from npuviz.api.run import Run, debugger_of
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.launch_list import LaunchList
from npuviz.debugger.listing import Listing
from npuviz.debugger.views import launches
from npuviz.frontends.program import Parameter
from npuviz.isa.dtypes import Array, DType
from npuviz.util.errors import ArgumentError


class Device:
    """One address space. A kernel that is given its arrays runs on it, and changes them in place.

    It prints as the list of its launches and their findings. In a notebook, a click on one opens its debugger.

    Args:
        arch: "a2a3", "a5", a real chip such as "910B4", or an `npuviz.Chip`.
    """

    def __init__(self, arch: str | targets.Chip = "a2a3") -> None:
        self._state = DeviceState(targets.by_name(arch))

    def array(self, values: Any, name: str | None = None) -> "DeviceArray":
        """Copy a NumPy array, a DataArray or a CPU torch tensor to the device.

        Findings call it by the kernel's parameter, or by `name` where the kernel is given only a part of it.
        """
        memory = self._state.memory
        if not isinstance(name, str | None):
            raise ArgumentError(f"an array's name must be a string, not {name!r:.40}")
        given = as_array(Parameter("values", "pointer"), values, copies=True)
        allocation = memory.add(Allocation(name or f"array#{memory.count}", given.data.size))
        allocation.replace(given.data)
        pointer = DevicePointer(self._state, allocation.address, given.dtype, given.shape, given.dims, given.coords)
        return DeviceArray(_Owner(self._state, allocation), pointer)

    @property
    def runs(self) -> Sequence[Run]:
        """One run for each launch, in order."""
        return self._state.launches

    def __repr__(self) -> str:
        state = self._state
        chip = state.target.chip or state.target.name
        return f"<npuviz.Device {chip}: {state.memory.used_bytes:,} bytes in use, {len(state.launches):,} launches>"

    def __str__(self) -> str:
        return launches.text(self._listing())

    def _listing(self) -> Listing:
        state = self._state
        title = f"Device {state.target.chip or state.target.name}"
        return Listing(title, state.launches.summaries(), tuple(state.host_findings))

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return launches.bundle(self._listing())

    def _ipython_display_(self) -> None:
        from npuviz.ui.jupyter.display import display  # loads Jupyter
        from npuviz.ui.jupyter.launches import LaunchesPanel

        listing = self._listing()
        display(launches.bundle(listing), lambda: LaunchesPanel(LaunchList(listing, _Opener(self.runs))))


class _Opener:
    """Gives a launch's debugger, and holds its run, which a breakpoint's condition may ask for."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs

    def __call__(self, number: int) -> Debugger:
        self._open = self._runs[number]
        return debugger_of(self._open)


def state_of(device: Device) -> DeviceState:
    """For npuviz's own packages: what lies behind a device, which users are not offered."""
    return device._state  # noqa: SLF001


class _Owner:
    """Frees an allocation once no array refers to it."""

    def __init__(self, device: DeviceState, allocation: Allocation) -> None:
        self.allocation = allocation
        self.free = weakref.finalize(self, device.memory.free, allocation)


class DeviceArray:
    """What `Device.array` gives. Indexing it by integers and slices gives a view of the same memory."""

    def __init__(self, owner: _Owner, pointer: DevicePointer, strides: tuple[int, ...] | None = None) -> None:
        assert pointer.dtype is not None and pointer.shape is not None
        self._owner, self._pointer, self._strides = owner, pointer, strides
        self.dtype: DType = pointer.dtype
        self.shape: tuple[int, ...] = pointer.shape

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def address(self) -> int:
        """Of its first element, as a kernel sees it. A kernel can follow it from a struct or from another array."""
        return self._pointer.address

    def numpy(self) -> Array:
        """Copy it back."""
        return self._over(self._owner.allocation.to_read()).copy()

    def free(self) -> None:
        """Free the memory of this array and of all its views now, as `aclrtFree` does."""
        self._owner.free()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on a device can only be copied back")
        return np.asarray(self.numpy(), dtype)

    def __len__(self) -> int:
        return len(np.broadcast_to(0, self.shape))

    def __getitem__(self, index: Any) -> "DeviceArray":
        parts = index if isinstance(index, tuple) else (index,)
        if not all(part is ... or part is None or isinstance(part, slice | int | np.integer) for part in parts):
            raise ArgumentError("a view takes only integers and slices; for any other index, use `.numpy()` first")
        whole = self._over(self._owner.allocation.to_read())
        view = whole[parts if any(part is ... for part in parts) else (*parts, ...)]  # an array, even of one element
        address = self.address + view.ctypes.data - whole.ctypes.data
        pointer = DevicePointer(self._pointer.device, address, view.dtype, view.shape)
        return DeviceArray(self._owner, pointer, None if view.flags.c_contiguous else view.strides)

    def __setitem__(self, index: Any, values: Any) -> None:
        self._over(self._owner.allocation.to_write())[index] = values

    def __device_pointer__(self) -> DevicePointer:
        """A special method, because it is no part of what users are offered."""
        if self._strides is not None:
            raise ArgumentError(
                f"a kernel is given only an address, so it would not see the gaps in this view of shape {self.shape}; "
                "pass a view with no gaps, and the strides as arguments of their own"
            )
        return self._pointer

    def __repr__(self) -> str:
        state = " (freed)" * self._owner.allocation.is_freed
        return f"<npuviz.DeviceArray {self.dtype} {self.shape} at {self.address:#x}{state}>"

    def _over(self, data: Array) -> Array:
        return np.ndarray(self.shape, self.dtype, data, self.address - self._owner.allocation.address, self._strides)

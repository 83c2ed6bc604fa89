"""The arrays that one launch can reach: copies of plain arguments, and allocations of a device."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npuviz.api.address_space import Allocation
from npuviz.api.device_state import DevicePointer, DeviceState
from npuviz.frontends.program import ArrayArgument, DeviceSlots
from npuviz.isa.dtypes import U8, Array, DType
from npuviz.isa.operands import array_address, locate
from npuviz.record.launch import GlobalArray, Placed, View
from npuviz.util.errors import ArgumentError


class GlobalMemory:
    def __init__(self, device: DeviceState | None, has_spare_bytes: bool = False) -> None:
        self.device = device
        self._has_spare_bytes = has_spare_bytes
        self.arrays: list[GlobalArray] = []
        self.views: list[View] = []
        self._allocations: dict[Allocation, int] = {}  # each one's place among the arrays
        self._named: set[int] = set()  # the arrays that go by a parameter's name
        self._host_bytes: dict[int, range] = {}  # the addresses that the plain arguments were copied from

    def add_copy(self, array: GlobalArray, host_bytes: range | None) -> ArrayArgument:
        if host_bytes:
            self._host_bytes[len(self.arrays)] = host_bytes
        address = array_address(len(self.arrays))
        if self._has_spare_bytes:
            array = replace(array, placed=Placed(address, self._spare_bytes(array.data.size), is_freed=False))
        self.arrays.append(array)
        return ArrayArgument(address, array.dtype, array.shape)

    def _spare_bytes(self, size_bytes: int) -> int:
        """aclrtMalloc rounds a size up to 32 bytes, and adds 32."""
        return -size_bytes % 32 + 32 if self._has_spare_bytes and size_bytes else 0

    def add_pointer(self, name: str, pointer: DevicePointer, dtype: DType) -> ArrayArgument:
        """An allocation is one array, however many parameters point into it."""
        if self.device not in (None, pointer.device):
            raise ArgumentError(f"`{name}` is on another device than the arguments before it")
        self.device = pointer.device
        allocation = self.device.memory.find(pointer.address)
        if allocation is None:
            if nearest := self.device.memory.nearest(pointer.address):
                self._include(nearest)  # for a finding to name
            return ArrayArgument(pointer.address, dtype, (0,))
        index, offset_bytes = self._include(allocation), pointer.address - allocation.address
        rest_bytes = allocation.size_bytes - offset_bytes
        if allocation.is_freed or offset_bytes < 0 or rest_bytes < 0:
            if allocation.is_freed and index not in self._named:
                self._name(index, replace(self.arrays[index], name=name, dtype=dtype))
            return ArrayArgument(pointer.address, dtype, pointer.shape or (0,))
        if pointer.shape is None and rest_bytes % dtype.itemsize:
            dtype = U8
        shape = (rest_bytes // dtype.itemsize,) if pointer.shape is None else pointer.shape
        view = View(name, index, offset_bytes, dtype, shape)
        if index in self._named or view.size_bytes != allocation.size_bytes:
            self.views.append(view)
        else:
            labels = {"dims": pointer.dims, "coords": pointer.coords or {}}
            self._name(index, replace(self.arrays[index], name=name, dtype=dtype, shape=shape, **labels))  # type: ignore[arg-type]
        return ArrayArgument(pointer.address, dtype, shape)

    def _name(self, index: int, array: GlobalArray) -> None:
        self.arrays[index] = array
        self._named.add(index)

    def _include(self, allocation: Allocation) -> int:
        if allocation not in self._allocations:
            self._allocations[allocation] = len(self.arrays)
            data = np.zeros(0, U8) if allocation.is_freed else allocation.snapshot()
            name = allocation.name + "'" * sum(array.name.rstrip("'") == allocation.name for array in self.arrays)
            spare_bytes = allocation.spare_bytes or self._spare_bytes(allocation.size_bytes)
            placed = Placed(allocation.address, spare_bytes, allocation.is_freed)
            self.arrays.append(GlobalArray(name, data, U8, data.shape, placed=placed))
        return self._allocations[allocation]

    def finish(self, parameters: Sequence[str]) -> None:
        """Give an allocation of which only parts were passed their element type, and a name that no parameter has."""
        for view in self.views:
            array = self.arrays[view.array]
            if view.array not in self._named and not array.data.size % view.dtype.itemsize:
                name, shape = array.name + "'" * (array.name in parameters), (array.data.size // view.dtype.itemsize,)
                self._name(view.array, replace(array, name=name, dtype=view.dtype, shape=shape))

    def follow(self, pointer: int, structs: Sequence[bytes]) -> None:
        """Add an allocation that the kernel has reached by a stored pointer, and any others that it may reach so."""
        assert self.device
        memory = self.device.memory
        stores = [*(np.frombuffer(data, U8) for data in structs), *(array.data for array in self.arrays)]
        for allocation in (memory.find(pointer), *(found for data in stores for found in memory.pointed_at(data))):
            if allocation:
                self._include(allocation)

    def slots(self) -> DeviceSlots | None:
        if self.device is None:
            return None
        memory = self.device.memory
        arrays = {locate(allocation.address)[0]: index for allocation, index in self._allocations.items()}
        return DeviceSlots(arrays, lambda pointer: memory.find(pointer) is not None)

    def overlaps(self) -> tuple[dict[int, int], ...]:
        """Group the plain arguments that share memory on the host. A group gives each one's offset in that memory."""
        groups: list[dict[int, int]] = []
        start = stop = 0
        for index, host_bytes in sorted(self._host_bytes.items(), key=lambda item: item[1].start):
            if host_bytes.start >= stop:
                groups.append({})
                start = host_bytes.start
            groups[-1][index], stop = host_bytes.start - start, max(stop, host_bytes.stop)
        return tuple(group for group in groups if len(group) > 1)

    def write_back(self, final: Sequence[Array]) -> None:
        for allocation, index in self._allocations.items():
            if final[index] is not self.arrays[index].data and not allocation.is_freed:
                allocation.replace(final[index])

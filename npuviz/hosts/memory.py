"""One host's allocations, and its copies to and from them."""

from collections.abc import Callable

import numpy as np

from npuviz.api.address_space import SLOTS, AddressSpace, Allocation
from npuviz.hosts.messages import Connection
from npuviz.hosts.streams import Extent
from npuviz.isa.base import Severity
from npuviz.isa.dtypes import U8, Array
from npuviz.isa.operands import locate


class BadCall(Exception):
    """The host has passed ACL something that a device would refuse, or be corrupted by."""

    def __init__(self, message: str, detail: str = "", help: str = "", severity: Severity = "error") -> None:
        """Calls that differ only in their `detail` have one cause."""
        super().__init__(message)
        self.detail, self.help, self.severity = detail, help or "check the pointer and the size", severity


class Mirror(Allocation):
    """Its bytes lie in the host's own memory, as those of a `torch_npu` tensor do here."""

    def __init__(self, name: str, host_bytes: range, spare_bytes: int, caller: Callable[[], Connection]) -> None:
        super().__init__(name, len(host_bytes), spare_bytes)
        self.host_bytes = host_bytes
        self._caller = caller

    def snapshot(self) -> Array:
        data = self._caller().read(self.host_bytes.start, self.size_bytes)
        data.flags.writeable = False
        return data

    def replace(self, data: Array) -> None:
        self.write(0, data)

    def read(self, start: int, stop: int) -> Array:
        return self._caller().read(self.host_bytes.start + start, stop - start)

    def write(self, start: int, data: Array) -> None:
        self._caller().write(self.host_bytes.start + start, data)


class HostsMemory:
    def __init__(self, space: AddressSpace, connection: Connection) -> None:
        self._space, self._connection = space, connection
        self._own: set[Allocation] = set()
        self._by_host_address: set[Mirror] = set()

    def add(self, allocation: Allocation, *, by_host_address: bool = False) -> int:
        self._own.add(self._space.add(allocation))
        if by_host_address and isinstance(allocation, Mirror):
            self._by_host_address.add(allocation)
        return allocation.address

    def free(self, address: int) -> Allocation:
        allocation = self._space.find(address)
        if allocation is None or allocation.address != address:  # a device only gives an error code for this
            message = "`aclrtFree` is given a pointer that `aclrtMalloc` did not give, so nothing is freed"
            raise BadCall(message, f"{address:#x}", "memory from `aclrtMallocHost` needs `aclrtFreeHost`", "warning")
        if allocation.is_freed:
            raise BadCall("`aclrtFree` frees memory a second time", f"`{allocation.name}`", "remove one of the two")
        self._space.free(allocation)
        self._own.discard(allocation)
        self._by_host_address -= {allocation}
        return allocation

    def free_all(self) -> None:
        for allocation in self._own:
            self._space.free(allocation)

    def on_device(self, address: int) -> int:
        """Give the device's address for one in memory that the host shares with it; else the same."""
        for mirror in self._by_host_address:
            if address in mirror.host_bytes or address == mirror.host_bytes.start:
                return mirror.address + address - mirror.host_bytes.start
        return address

    def extent(self, call: str, address: int, size_bytes: int) -> Extent | None:
        """Find the bytes that a call names. Give None if they are the host's."""
        if not address:
            raise BadCall(f"`{call}` is given a null pointer")
        if locate(address)[0] < SLOTS.start:
            return None
        allocation = self._space.find(address)
        if allocation is None:
            raise BadCall(f"`{call}` is given a pointer that lies in no allocation", f"{address:#x}")
        if allocation.is_freed:
            raise BadCall(f"`{call}` uses memory that has been freed", f"`{allocation.name}`", "free it later")
        low = address - allocation.address
        if low < 0 or low + size_bytes > allocation.size_bytes + allocation.spare_bytes:
            detail = (
                f"bytes {low:,} to {low + size_bytes:,} of `{allocation.name}`, which has {allocation.size_bytes:,}"
            )
            raise BadCall(f"`{call}` reaches outside an allocation", detail)
        return Extent(allocation, low, low + size_bytes)

    def read(self, address: int, size_bytes: int, extent: Extent | None) -> Array:
        if extent is None:
            return self._connection.read(address, size_bytes)
        allocation, low, high = extent
        data = allocation.read(min(low, allocation.size_bytes), min(high, allocation.size_bytes))
        return data if data.size == size_bytes else np.r_[data, np.full(size_bytes - data.size, 0xFF, U8)]

    def write(self, address: int, data: Array, extent: Extent | None) -> None:
        if extent is None:
            self._connection.write(address, data)
        elif (room_bytes := extent.allocation.size_bytes - extent.low) > 0:  # the allocator's spare bytes keep nothing
            extent.allocation.write(extent.low, data[:room_bytes])

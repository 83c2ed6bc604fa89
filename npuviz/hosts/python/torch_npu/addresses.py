"""Gives a tensor's memory an address on the device, when a script first asks for its pointer."""

from dataclasses import dataclass

import torch

from . import acl

_ROUNDING_BYTES, _ADDED_BYTES = 512, 32  # as in torch_npu's caching allocator


@dataclass
class _Mirror:
    storage: torch.UntypedStorage
    host_bytes: range
    address: int
    asked_at: int  # the number of launches when its pointer was last taken


_mirrors: dict[int, _Mirror] = {}


def address_of(storage: torch.UntypedStorage) -> int:
    host_bytes = range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())
    if not host_bytes:
        return 0
    launches, known = acl.figure("launches"), _mirrors.get(id(storage))
    if known is None or known.host_bytes != host_bytes:
        release_unused(launches)
        spare_bytes = _ADDED_BYTES + -(len(host_bytes) + _ADDED_BYTES) % _ROUNDING_BYTES
        address = acl.library.npuvizMirror(host_bytes.start, len(host_bytes), spare_bytes, b"tensor", 0)
        if not address:
            raise RuntimeError(f"a tensor could not be given an address on the device: {acl.last_reason()}")
        known = _mirrors[id(storage)] = _Mirror(storage, host_bytes, address, launches)
    known.asked_at = launches
    return known.address


def release_unused(launches: int) -> None:
    """Free what no tensor uses. A temporary lasts until the next launch, as it would in the real allocator's cache."""
    for key, mirror in list(_mirrors.items()):
        has_moved = mirror.storage.data_ptr() != mirror.host_bytes.start
        is_unused = torch._C._storage_Use_Count(mirror.storage._cdata) == 1
        if has_moved or (is_unused and mirror.asked_at < launches):
            acl.library.aclrtFree(_mirrors.pop(key).address)


def forget_all() -> None:
    """The device is about to go."""
    _mirrors.clear()

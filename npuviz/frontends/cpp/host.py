"""What a host wrapper does around its launches."""

from collections.abc import Iterable, Sequence

import numpy as np

from npuviz.frontends.cpp.decode import Decoder
from npuviz.frontends.cpp.operands import refusal
from npuviz.frontends.cpp.records import Records
from npuviz.frontends.program import HostPlan, Request
from npuviz.isa.base import NOWHERE, Instruction, Remark, Stack
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import locate
from npuviz.util.errors import ArgumentError, CompileError

_MAX_LAUNCHES = 1000
_MAX_ALLOCATED_BYTES = 1 << 31
# What memory from the allocator holds until it is written. Zeros would hide a missing aclrtMemset.
_UNWRITTEN = 0xFF


class _Host:
    def __init__(self, name: str, request: Request, arrays: Sequence[Array], sharing: Sequence[int]) -> None:
        self._name, self._request, self._sharing = name, request, sharing
        self.arrays = list(arrays)
        self.block_dims: list[int] = []
        self._allocated_bytes = 0
        self._used = 0  # how many of the arrays existed at the latest launch

    def fault(self, stack: Stack, message: str) -> CompileError:
        frame = stack[0] if stack else NOWHERE
        return CompileError(f"{frame.file}:{frame.line}: in the host wrapper `{self._name}`, {message}")

    def launch(self, stack: Stack, block_dim: int, kernel: int) -> None:
        if len(self.block_dims) == _MAX_LAUNCHES:
            raise refusal(stack, f"a host wrapper that launches more than {_MAX_LAUNCHES} kernels")
        sharing = self._sharing[kernel] if self._sharing and block_dim > 0 else 1
        self.block_dims.append(-(-block_dim // sharing))
        self._used = len(self.arrays)

    def allocate(self, stack: Stack, _pointer: int, size_bytes: int) -> None:
        self._allocated_bytes += size_bytes
        if self._allocated_bytes > _MAX_ALLOCATED_BYTES or len(self.arrays) > _MAX_LAUNCHES:
            raise refusal(stack, f"a host wrapper that allocates over {_MAX_ALLOCATED_BYTES >> 30} GiB, or without end")
        self.arrays.append(np.full(size_bytes, _UNWRITTEN, np.uint8))

    def write(self, stack: Stack, pointer: int, data: bytes, repeats: int) -> None:
        index, start = locate(self._request.local(pointer))
        stop = start + len(data) * repeats
        if not (0 <= index < len(self.arrays) and 0 <= start <= stop <= self.arrays[index].size):
            raise self.fault(stack, f"{stop - start:,} bytes are written that do not lie inside an array")
        if index < self._used:
            raise refusal(stack, "a host wrapper that changes an array after a launch; launch the kernels one by one")
        if not self.arrays[index].flags.writeable:
            self.arrays[index] = self.arrays[index].copy()
        self.arrays[index][start:stop].reshape(repeats, len(data))[:] = np.frombuffer(data, np.uint8)


def plan(
    name: str,
    batches: Iterable[tuple[str, bytes]],
    decoder: Decoder,
    request: Request,
    arrays: Sequence[Array],
    sharing: Sequence[int],
) -> HostPlan:
    """Follow the records of a wrapper's run on the host, each batch with the name of its trap, if any.

    Where its kernels differ in type, `sharing` says how many blocks of each fit in one of the run's.
    """
    host = _Host(name, request, arrays, sharing)
    actions = {"launch": host.launch, "host allocate": host.allocate, "host write": host.write}
    for trap, batch in batches:
        records = Records.read(batch)
        for record in map(records.one, range(len(records.rows))) if len(records.rows) else [records]:
            call = decoder.parse(record.bodies[0], record.rows["offset"].item()) if record.bodies else None
            if call and call.name in actions:
                actions[call.name](call.stack, *call.operands)  # type: ignore[operator]
                continue
            for item in decoder.batch(record, trap if not call or call.name == "trap" else "", bytearray()):
                if isinstance(item, Instruction):
                    print(item.prints, end="")
                elif isinstance(item, Remark) and item.halts:
                    raise host.fault(item.stack, item.problem.message)
    if not host.block_dims:
        raise ArgumentError(f"with these arguments, the host wrapper `{name}` launches no kernel")
    lowest = min(host.block_dims)
    return HostPlan(max(host.block_dims) if lowest > 0 else lowest, host.arrays)

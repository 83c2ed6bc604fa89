"""Carries out what one host process asks of the device. The files in runtime/ ask."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npuviz.api import launching
from npuviz.api.address_space import Allocation
from npuviz.api.device_state import DevicePointer, DeviceState
from npuviz.api.execution import Options
from npuviz.api.run import record_of
from npuviz.hosts import figures, kernels
from npuviz.hosts.memory import BadCall, HostsMemory, Mirror
from npuviz.hosts.messages import Connection, Message
from npuviz.hosts.report import Report
from npuviz.hosts.streams import HOST, Streams
from npuviz.hosts.watcher import Watcher
from npuviz.isa.dtypes import U8
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError, EntryError, Error

# From include/acl/acl_base.h.
_INVALID, _NO_MEMORY, _TIMED_OUT, _FAILED = 100000, 207001, 507014, 507015
_CORE_TYPES = ("mix", "cube", "vector")
_TIMING_NOTE = (
    "this program's timings are not a device's. Its own clock measures the simulation; and the time between two "
    "events is npuviz's estimate for the kernels between them, in which PyTorch's operators and copies take no time"
)


class Reply(NamedTuple):
    status: int = 0
    value: int = 0
    text: str = ""


@dataclass(frozen=True)
class Hosting:
    """What all the hosts of one device share."""

    device: DeviceState
    report: Report
    core_type: str | None = None
    max_steps: int | None = None


class Requests:
    def __init__(self, hosting: Hosting, connection: Connection, caller: Callable[[], Connection]) -> None:
        """`caller` gives the connection that is being served, which may be that of a child of this host."""
        self._hosting, self._device, self._report = hosting, hosting.device, hosting.report
        self._connection, self._caller = connection, caller
        self._memory, self._streams = HostsMemory(hosting.device.memory, connection), Streams()
        self._watcher = Watcher(hosting.device.memory, self._streams, hosting.report)
        self._modules: list[bytes] = []
        self._options: dict[str, int] = {}

    def answer(self, request: Message) -> Reply:
        try:
            return self._answer(*request) or Reply()
        except BadCall as fault:
            self._report.of_host(fault.severity, str(fault), fault.help, fault.detail)
            return Reply(_INVALID, text=str(fault))
        except (Error, MemoryError) as error:
            self._report.refusal(text := str(error) or "this needs more memory than npuviz may use")
            return Reply(_NO_MEMORY if request.name == "allocate" else _INVALID, text=text)

    def close(self) -> None:
        self._memory.free_all()
        self._watcher.ended()

    def _answer(self, name: str, words: list[int], payload: bytes) -> Reply | None:
        streams, text = self._streams, payload.decode(errors="replace") if name not in ("launch", "module") else ""
        match name, words:
            case "allocate", [size_bytes, spare_bytes]:
                return Reply(value=self._allocate(size_bytes, spare_bytes))
            case "mirror", [start, size_bytes, spare_bytes, by_host_address]:
                label, host_bytes = f"{text}#{self._device.memory.count}", range(start, start + size_bytes)
                mirror = Mirror(label, host_bytes, spare_bytes, self._caller)
                return Reply(value=self._memory.add(mirror, by_host_address=bool(by_host_address)))
            case "free", [address]:
                self._watcher.freed(self._memory.free(address))
            case "copy", [target, capacity, source, size_bytes, stream]:
                self._copy(target, capacity, source, size_bytes, stream)
            case "fill", [target, capacity, value, size_bytes, stream]:
                self._fill(target, capacity, value, size_bytes, stream)
            case "module", []:
                self._modules.append(payload)
                return Reply(value=len(self._modules))
            case "launch", [module, block_dim, stream, *sizes]:
                self._launch(module, block_dim, stream, sizes, payload)
            case "option", [value]:
                self._options[text] = value
            case "await stream", [stream]:
                return _after_waiting(streams.await_stream(stream))
            case "await event", [event]:
                return _after_waiting(streams.await_event(event))
            case "await device", []:
                return _after_waiting(streams.await_device())
            case "destroy stream", [stream]:
                streams.destroy_stream(stream)
            case "record event", [event, stream]:
                streams.record_event(event, stream)
            case "follow event", [event, stream]:
                streams.follow_event(event, stream)
            case "clear event", [event]:
                streams.clear_event(event)
            case "elapsed", [first, second]:
                return self._elapsed(first, second)
            case "chip", []:
                return Reply(text=figures.soc_name(self._device.target))
            case "figure", [] if text in (known := figures.figures(self._device)):
                return Reply(value=known[text])
            case "timing", []:
                self._report.note(_TIMING_NOTE)
            case "note", []:
                self._report.note(text)
            case _:
                raise ArgumentError(f"npuviz does not model this request of the host's: {name} {text:.80}")
        return None

    def _allocate(self, size_bytes: int, spare_bytes: int) -> int:
        allocation = Allocation(f"aclrtMalloc#{self._device.memory.count}", size_bytes, spare_bytes, fresh_byte=0)
        self._memory.add(allocation)
        self._watcher.allocated(allocation)
        return allocation.address

    def _elapsed(self, first: int, second: int) -> Reply:
        if (seconds := self._streams.seconds_between(first, second)) is None:
            raise BadCall("`aclrtEventElapsedTime` is given an event that has not been recorded")
        self._report.note(_TIMING_NOTE)
        return Reply(value=round(seconds * 1e9))

    def _copy(self, target: int, capacity: int, source: int, size_bytes: int, stream: int) -> None:
        call = "aclrtMemcpy" if stream == HOST else "aclrtMemcpyAsync"
        _check_capacity(call, size_bytes, capacity)
        if not size_bytes:
            return
        written, read = (self._memory.extent(call, address, size_bytes) for address in (target, source))
        self._memory.write(target, self._memory.read(source, size_bytes, read), written)
        self._watcher.copied(self._streams.begin(stream, f"`{call}`"), read, written)

    def _fill(self, target: int, capacity: int, value: int, size_bytes: int, stream: int) -> None:
        call = "aclrtMemset" if stream == HOST else "aclrtMemsetAsync"
        _check_capacity(call, size_bytes, capacity)
        if size_bytes:
            written = self._memory.extent(call, target, size_bytes)
            self._memory.write(target, np.full(size_bytes, value, U8), written)
            self._watcher.copied(self._streams.begin(stream, f"`{call}`"), None, written)

    def _launch(self, module: int, block_dim: int, stream: int, sizes: list[int], payload: bytes) -> None:
        try:
            record = self._run(module, block_dim, *kernels.split(sizes, payload))
        except (Error, MemoryError):
            self._streams.note_failure(self._streams.begin(stream, "a launch"), _FAILED)
            raise
        launch = record.launch
        seconds = record.time_at(record.steps) / launch.target.costs.clock_mhz / 1e6
        task = self._streams.begin(stream, f"the launch of `{launch.name}`", seconds)
        self._watcher.launched(task, record)
        if record.cut_short or record.steps < len(record.instructions):
            self._streams.note_failure(task, _TIMED_OUT)
        elif record.unfinished_cores:
            self._streams.note_failure(task, _FAILED)

    def _run(self, module: int, block_dim: int, given: list[bytes | int | float], signature: str) -> Record:
        if not 0 < module <= len(self._modules):
            raise EntryError(f"the host launches `{signature}`, but none of its files defines such a kernel")
        program, core_type = kernels.load(self._modules[module - 1], signature, self._options.get("tiling key"))
        if program.target.name != self._device.target.name:
            raise ArgumentError(
                f"`{program.name}` was built for {program.target.name}, but the device is an "
                f"{self._device.target.name}; choose the chip with --arch"
            )
        if "core type" in self._options and not program.declares_cores:
            core_type = _CORE_TYPES[self._options["core type"]]
        values = kernels.arguments(program, given, self._pointer, self._connection.read)
        grid = launching.Grid(block_dim, self._hosting.core_type or core_type)
        options = Options(self._hosting.max_steps or program.usual_max_steps, progress=False)
        run = launching.launch(program, launching.Call(values, {}, grid, device=self._device), options)
        self._report.of_launch(run)
        return record_of(run)

    def _pointer(self, address: int) -> DevicePointer:
        return DevicePointer(self._device, self._memory.on_device(address))


def _check_capacity(call: str, size_bytes: int, capacity: int) -> None:
    if size_bytes > capacity:
        raise BadCall(f"`{call}` is to write more bytes than it is given room for", f"{size_bytes:,}, in {capacity:,}")


def _after_waiting(status: int) -> Reply:
    reasons = {_TIMED_OUT: "a kernel never finished", _FAILED: "a kernel failed, or could not be launched"}
    return Reply(status, text=reasons.get(status, ""))

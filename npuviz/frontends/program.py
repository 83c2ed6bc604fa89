"""What `launch` needs from a front end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

from npuviz.frontends.pypto.context import Context
from npuviz.isa.base import Item, Problem, Remark, Stack, Stream
from npuviz.isa.dtypes import Array, DType
from npuviz.isa.operands import array_address, locate
from npuviz.record.language import Language
from npuviz.record.variables import Numbering, Variables
from npuviz.targets import Core, Target


class Parameter(NamedTuple):
    name: str
    kind: Literal["pointer", "number", "struct", "any", "rest"]  # "rest" takes any number of further values
    dtype: DType | None = None  # of the number or of what is pointed at; None takes any
    spelling: str = ""  # the type as the user wrote it
    size_bytes: int = 8
    default: object = ...
    structs: Sequence[tuple[str, DType]] = ()  # by name, those that it may lead to if its dtype is None


class ArrayArgument(NamedTuple):
    """An array, as a kernel receives it."""

    pointer: int
    dtype: DType
    shape: tuple[int, ...]


class DeviceSlots(NamedTuple):
    """A device's addresses are not those of a launch's arrays, because they last longer."""

    arrays: Mapping[int, int]  # by the number that `locate` gives for an allocation's address, its array in the launch
    is_allocated: Callable[[int], bool]  # for any pointer, whether the device has, or had, an allocation there


class NeedsAllocation(Exception):
    """The kernel followed a stored pointer to an allocation that no argument points into; launch again with it."""

    def __init__(self, pointer: int) -> None:
        self.pointer = pointer


@dataclass(frozen=True)
class Request:
    """One launch, as a front end sees it."""

    values: Sequence[object]  # one per parameter
    array_names: Sequence[str]
    core_type: str = "vector"
    inferred: bool = False  # the user left core_type to us
    block_dim: int = 1
    max_seconds: float = 0.0  # of scalar code between two batches of instructions
    variables: Variables = field(default_factory=Variables)  # for the streams to fill; a new one for each run
    runtime: Context | None = None
    given: int = 0  # how many of the arrays the launch was given; a wrapper's or a runtime's own come after them
    slots: DeviceSlots | None = None
    follows_unknowns: bool = False  # replies may only stand in for values; only a pure program is asked to
    callers: Numbering[Stack] = field(default_factory=Numbering)  # the calls that ask another core for work

    def local(self, pointer: int) -> int:
        """Turn a pointer into a device's memory into one to the launch's array for it."""
        if self.slots is None:
            return pointer
        slot, offset = locate(pointer)
        if slot in self.slots.arrays:
            return array_address(self.slots.arrays[slot]) + offset
        if self.slots.is_allocated(pointer):
            raise NeedsAllocation(pointer)
        return pointer

    def localized(self) -> "Request":
        """Give the arguments local pointers, for a program that never compares them with stored ones."""
        values = [
            value._replace(pointer=self.local(value.pointer)) if isinstance(value, ArrayArgument) else value
            for value in self.values
        ]
        return replace(self, values=values)

    def array_name(self, pointer: int) -> str:
        index, _ = locate(self.local(pointer))
        return self.array_names[index] if 0 <= index < len(self.array_names) else "global memory"

    def subblock_count(self, target: Target, kind: str) -> int:
        return target.kinds[kind].per_mixed_block if self.core_type == "mix" else 1


class HostPlan(NamedTuple):
    """What a host wrapper prepares."""

    block_dim: int  # the largest that it launches with
    arrays: Sequence[Array]  # the bytes of the arguments as it leaves them, then of those that it allocates


class WrongCoreType(Exception):
    """The inferred core type turned out to be wrong; launch again with this one."""

    def __init__(self, core_type: str) -> None:
        self.core_type = core_type


class Program(Protocol):
    """A kernel that is ready to run."""

    name: str
    target: Target
    parameters: Sequence[Parameter]
    sources: Mapping[str, str]
    language: Language
    is_pure: bool  # the same arguments always give the same run
    usual_max_steps: int  # low enough that an endless loop ends in seconds, not minutes

    def likely_core_type(self) -> str: ...

    def host_plan(self, request: Request, arrays: Sequence[Array]) -> HostPlan | None:
        """Run a host wrapper up to its launches, given the bytes of each array. Give None for a kernel."""

    def streams(self, request: Request) -> Callable[[Core], Stream]: ...


class KernelProgram(Program, Protocol):
    """One that users launch themselves, and so may launch on a device."""

    @property
    def files_read(self) -> Mapping[str, str]:
        """The text that each of its files had on disk when it was read. `edited` does not change that."""

    def reloaded(self) -> "KernelProgram":
        """Build it again from its files as they are now."""

    def system_workspace_bytes(self, block_dim: int) -> int:
        """Say how much global memory the kernel's libraries need for themselves."""

    def on(self, target: Target) -> "KernelProgram":
        """Give the same program for another chip of its family."""

    def edited(self, sources: Mapping[str, str]) -> "KernelProgram":
        """Build it again with this text for some of its `sources`. No file is written."""


class AfterRemarks:
    """A core's stream, with some remarks before it."""

    def __init__(self, remarks: Sequence[Remark], stream: Stream) -> None:
        self._first: Sequence[Item] = remarks
        self._stream = stream

    def fetch(self, reply: bytes) -> Sequence[Item]:
        first, self._first = self._first, ()
        return first or self._stream.fetch(reply)

    def close(self) -> None:
        self._stream.close()


def endless_loop(request: Request) -> Problem:
    return Problem(
        "limit",
        "the kernel's scalar code ran on and on without issuing an instruction; this may be an endless loop",
        f"check the loop's condition, or pass `launch` a `max_scalar_seconds` above {request.max_seconds:g}",
    )


SUBBLOCK_NOTE = Problem(
    "core-type",
    "the kernel reads `get_subblockid()`, which is 0 on every core of this vector launch",
    'if it is built as a mixed kernel, with two vector cores to a block, pass `core_type="mix"`',
    "note",
)

"""Words for the misuses of Ascend C's queues, buffers and events that runtime/queues.hpp reports."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from npuviz.frontends.cpp.build import Build
from npuviz.frontends.cpp.operands import MEMORIES, object_name
from npuviz.isa.base import Frame, Problem, Remark, Stack
from npuviz.isa.control.sync import PIPES
from npuviz.isa.operands import OnChip
from npuviz.util.phrases import counted, listed

_LEFT_BY = {"allocated": "AllocTensor", "queued": "EnQue", "dequeued": "DeQue", "free": "FreeTensor"}


class _Held(NamedTuple):
    """A queue's buffer, and the call that left it in its state."""

    slot: OnChip
    site: Frame

    @property
    def name(self) -> str:
        return f"`{self.slot.name}`"

    @property
    def queue(self) -> str:
        return self.slot.name.rpartition("[")[0] or self.slot.name

    @property
    def since(self) -> str:
        return f"the `{_LEFT_BY[self.slot.state]}` on line {self.site.line}"


class _Misuse:
    """Each method words one kind. `call` is what the kernel wrote, and `owner` the object that it called it on."""

    def __init__(self, build: Build, call: str, owner: str, stack: Stack) -> None:
        self._build, self._call, self._owner, self._stack = build, call, owner, stack

    def _held(self, operands: Sequence[Any]) -> list[_Held]:
        return [_Held(slot, self._build.sites[site]) for slot, site in zip(operands[::2], operands[1::2], strict=True)]

    def _halting(self, message: str, help: str, kind: str = "queue") -> Remark:
        return Remark(Problem(kind, message, help), self._stack, "core")

    def no_free_buffer(self, _depth: int, *operands: Any) -> Remark:
        held, queue = self._held(operands), self._owner
        message = f"`AllocTensor` finds no free buffer in `{queue}`, and on a device would wait for ever"
        if used := [item for item in held if item.slot.state == "dequeued"]:
            return self._halting(
                f"`FreeTensor` is missing for `{queue}`: its next `AllocTensor` finds no free buffer, "
                "and on a device would wait for ever",
                f"call `{queue}.FreeTensor(...)` after the last use of the tensor from {used[0].since}",
            )
        states = listed(f"{item.name} is {item.slot.state} since line {item.site.line}" for item in held)
        return self._halting(
            f"{message}: {states}",
            f"call `FreeTensor` on each tensor that is done with; or, to hold more than {len(held)} at once, "
            f"raise the second argument of `InitBuffer({queue}, ...)`",
        )

    def empty(self, _depth: int, *operands: Any) -> Remark:
        waiting = [item for item in self._held(operands) if item.slot.state == "allocated"]
        help = "call `EnQue` once for each `DeQue`, and before it"
        if waiting:
            help = f"call `{self._owner}.EnQue(...)` once the tensor from {waiting[0].since} is filled"
        return self._halting(f"`DeQue` takes from `{self._owner}`, which is empty: an `EnQue` is missing", help)

    def too_shallow(self, depth: int, *_: Any) -> Remark:
        return self._halting(
            f"`EnQue` adds to `{self._owner}`, which is full: its depth is {depth}, "
            f"and {counted(depth, 'tensor')} in it {'has' if depth == 1 else 'have'} had no `DeQue`",
            f"declare `{self._owner}` with a depth of {depth + 1} or more, or call `DeQue` first",
        )

    def cannot_enqueue(self, *operands: Any) -> Remark:
        (held,) = self._held(operands)
        fault = "has been freed" if held.slot.state == "free" else "is in the queue already"
        help = f"enqueue a tensor once, between `{held.queue}.AllocTensor` and `{held.queue}.DeQue`"
        return self._halting(f"`EnQue` is given {held.name}, which {fault} since {held.since}", help)

    def freed_twice(self, *operands: Any) -> Remark:
        (held,) = self._held(operands)
        message = f"`FreeTensor` frees {held.name} a second time, after {held.since}"
        return Remark(Problem("queue", message, "remove one of the two"), self._stack)

    def freed_while_queued(self, *operands: Any) -> Remark:
        (held,) = self._held(operands)
        message = f"`FreeTensor` frees {held.name}, which is still in its queue since {held.since}"
        help = f"free a tensor after `{held.queue}.DeQue` and its last use, not before"
        return Remark(Problem("queue", message, help), self._stack)

    def another_queues(self, *operands: Any) -> Remark:
        (held,) = self._held(operands)
        message = f"`{self._call}` of `{self._owner}` is given {held.name}, whose own flags are between other pipes"
        help = f"give a tensor only to the queue that allocated it, here `{held.queue}`"
        return Remark(Problem("queue", message, help, "warning"), self._stack)

    def never_freed(self, *operands: Any) -> Remark:
        (held,) = self._held(operands)
        missing = "`DeQue` and `FreeTensor` are" if held.slot.state == "queued" else "`FreeTensor` is"
        message = f"{missing} missing for `{held.queue}`: one of its buffers is still {held.slot.state} at the end"
        help = f"call `{held.queue}.FreeTensor(...)` after the last use of the tensor from {held.since}"
        return Remark(Problem("queue", message, help, "warning"), (held.site,))

    def no_buffer(self) -> Remark:
        message = f"`{self._call}` of `{self._owner}` is given a tensor that no queue allocated"
        return self._halting(message, f"take the tensor from `{self._owner}.AllocTensor` or `{self._owner}.DeQue`")

    def no_init_buffer(self) -> Remark:
        message = f"`{self._call}` uses `{self._owner}`, which has no buffer: its `InitBuffer` is missing"
        return self._halting(message, f"call `InitBuffer({self._owner}, ...)` on the `TPipe` first")

    def no_init_pool(self) -> Remark:
        message = f"`{self._call}` takes room for `{self._owner}` from a pool that has none: `InitBufPool` is missing"
        return self._halting(message, "call `InitBufPool` for the pool first")

    def too_many_buffers(self, capacity: int, is_pool: int) -> Remark:
        holder = "this `TBufPool`" if is_pool else "a `TPipe`"
        help = "raise the pool's second template argument" if is_pool else "share buffers, or call `Reset` in between"
        return self._halting(f"`InitBuffer` of `{self._owner}` passes the {capacity} buffers that {holder} holds", help)

    def no_room(self, memory: int, count: int, each_bytes: int, used_bytes: int, room_bytes: int, *pool: int) -> Remark:
        where = f"`{name}`" if (name := object_name(self._build, *pool)[0]) else MEMORIES[memory]
        wanted = f"{count} x {each_bytes:,} bytes" if count > 1 else f"{each_bytes:,} bytes"
        over_bytes = used_bytes + count * each_bytes - room_bytes
        message = f"`{self._call}` lays `{self._owner}` {over_bytes:,} bytes past the end of {where}"
        help = (
            f"it asks for {wanted}, and earlier buffers have {used_bytes:,} of the {room_bytes:,}; "
            "make the tiles smaller, or the buffers fewer"
        )
        return self._halting(message, help, "out-of-bounds")

    def no_event(self, source: int, target: int, *operands: Any) -> Remark:
        event = f"`{PIPES[source]}_{PIPES[target]}`"
        message = f"`{self._call}` needs a {event} event, and all 8 are in use"
        if queues := list(dict.fromkeys(f"`{held.queue}`" for held in self._held(operands))):
            return self._halting(
                f"{message}: the buffers of {listed(queues)} hold {len(operands) // 2}",
                "a freed buffer keeps its event until it is allocated again, so keep at most 8 buffers in the queues "
                "of one position: merge queues, give them one buffer each, or call `FreeAllEvent` on one that is done",
            )
        return self._halting(message, "call `ReleaseEventID` for each `AllocEventID`")


_WORDS: dict[bytes, Callable[..., Remark]] = {
    b"no free buffer": _Misuse.no_free_buffer,
    b"empty": _Misuse.empty,
    b"too shallow": _Misuse.too_shallow,
    b"cannot enqueue": _Misuse.cannot_enqueue,
    b"freed twice": _Misuse.freed_twice,
    b"freed while queued": _Misuse.freed_while_queued,
    b"another queue's": _Misuse.another_queues,
    b"never freed": _Misuse.never_freed,
    b"no buffer": _Misuse.no_buffer,
    b"no InitBuffer": _Misuse.no_init_buffer,
    b"no InitBufPool": _Misuse.no_init_pool,
    b"too many buffers": _Misuse.too_many_buffers,
    b"no room": _Misuse.no_room,
    b"no event": _Misuse.no_event,
}


def remark(build: Build, call: str, stack: Stack, kind: bytes, variable: int, offset: int, *operands: Any) -> Remark:
    owner = object_name(build, variable, offset)[0] or "the queue"
    return _WORDS[kind](_Misuse(build, call, owner, stack), *operands)

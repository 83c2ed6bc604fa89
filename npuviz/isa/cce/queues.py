"""The steps of Ascend C's queues: each takes a buffer to its next state, by way of a flag."""

from npuviz.isa.base import Flag, Instruction, Signal, SlotChange
from npuviz.isa.control.sync import PIPES
from npuviz.isa.operands import OnChip
from npuviz.isa.table import Call, declare

QUEUE_STEP = "queue step"
_VERBS = {"allocated": "allocates", "queued": "enqueues", "dequeued": "dequeues", "free": "frees"}


def _queue_step(call: Call, slot: OnChip, source: int, target: int, event: int) -> Instruction:
    """`event` is -1 where there is no flag to wait for, as when a buffer is first allocated."""
    assert slot.buffer and slot.state
    flag = Flag(PIPES[source], PIPES[target], event)
    change = SlotChange(slot.buffer, slot.state)
    cycles, phrase = call.target.costs.sync_cycles, f"{_VERBS[slot.state]} {slot.name}"
    if call.written_as in ("EnQue", "FreeTensor"):
        return Instruction(flag.source, cycles, phrase, sets=(Signal(flag),), slot=change)
    if slot.state == "free":  # a pipe or a pool is ending, or is being reset
        phrase = f"waits until {slot.name} is free"
    return Instruction(flag.target, cycles, phrase, waits=(flag,) if event >= 0 else (), slot=change)


declare(QUEUE_STEP, "S", "Take a queue's buffer to its next state.", _queue_step, is_intrinsic=True)

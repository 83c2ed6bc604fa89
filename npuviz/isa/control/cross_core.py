"""Flags and barriers between cores."""

from enum import IntEnum

from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Flag, Instruction, Signal
from npuviz.isa.control.sync import PIPES, pipe_barrier, pipe_named
from npuviz.isa.dtypes import I32
from npuviz.isa.operands import Tensor
from npuviz.isa.table import Call, choices, declare, instruction
from npuviz.targets import Feature

NEXT_LAUNCH = "next launch"
_S, _MTE3, _FIX, _ALL = map(PIPES.index, ("S", "MTE3", "FIX", "ALL"))
# The flags that SYNCALL takes for itself.
_CUBES, _TO_CUBE, _FROM_CUBE, _VECTORS = 11, 12, 13, 14
_MEETING = Flag(OTHER_CORES, "", INNER_EVENT)


@choices
class SyncCoreType(IntEnum):
    AIVOnly = 0
    AICOnly = 1
    Mix = 2


def _signal(call: Call, pipe: str, signal: Signal) -> Instruction:
    cycles, phrase = call.target.costs.sync_cycles, f"signals {signal.flag}"
    if pipe == "ALL":
        return Instruction("S", cycles, phrase, sets=(signal,), barrier="core")
    return Instruction(pipe, cycles, phrase, sets=(signal,))


def _wait(call: Call, pipe: str, flag: Flag) -> Instruction:
    return Instruction("S" if pipe == "ALL" else pipe, call.target.costs.sync_cycles, f"takes {flag}", waits=(flag,))


def _counter(call: Call, event: int) -> Flag:
    ids = call.target.counter_ids
    call.require(0 <= event < ids, f"uses cross-core flag {event}, but a core has only flags 0 to {ids - 1}")
    return Flag(OTHER_CORES, "", int(event))


@instruction(pipe="S")
def ffts_cross_core_sync(call: Call, pipe: int, message: int) -> Instruction:
    """Signal other cores once this pipe's earlier work is done. Bits 4-5 of the message are the mode, 8-11 the id."""
    name, mode = pipe_named(call, pipe), message >> 4 & 3
    call.insist(
        mode != 3,
        "uses mode 3",
        "the modes are 0 (all cores of this kind), 1 (a block's vector cores) and 2 (cube and vector)",
    )
    if message & 15 != 1:
        raise call.unsupported(f"with a count of {message & 15}")
    flag = _counter(call, message >> 8 & 15)
    signal = Signal(flag, "peers") if mode == 0 else Signal(flag, "siblings") if mode == 1 else Signal(flag, "partners")
    return _signal(call, name, signal)


@instruction(pipe="S")
def wait_flag_dev(call: Call, first: int, event: int | None = None) -> Instruction:
    """Stop issuing until a cross-core flag is above zero, then lower it by one. Queued work goes on.

    It takes the flag's id. On A5 a pipe may come before the id, and then only that pipe is blocked.
    """
    if event is None:
        return _wait(call, "S", _counter(call, first))
    call.insist_chip_has(Feature.CROSS_CORE_WAIT_ON_PIPE, "with a pipe")
    return _wait(call, pipe_named(call, first), _counter(call, event))


def _partner_and_id(call: Call, event: int) -> tuple[int, int]:
    ids = call.target.counter_ids
    count = ids * (call.target.kinds["vector"].per_mixed_block if call.kind == "cube" else 1)
    call.insist(0 <= event < count, f"uses flag {event}, but a {call.kind} core has only flags 0 to {count - 1}")
    return divmod(event, ids)


@instruction(pipe="S")
def set_intra_block(call: Call, pipe: int, event: int, *, subblock: int = 0) -> Instruction:
    """Signal one other core of the block, once this pipe's earlier work is done.

    A cube core says `id` for its first vector core and `id + 16` for its second. Both of those say plain `id`.
    """
    partner, number = _partner_and_id(call, event)
    flag = Flag(OTHER_CORES, "", number + subblock * call.target.counter_ids)
    return _signal(call, pipe_named(call, pipe), Signal(flag, "partner", partner))


@instruction(pipe="S")
def wait_intra_block(call: Call, pipe: int, event: int) -> Instruction:
    """Block one pipe until `set_intra_block` on another core of the block has signalled this flag."""
    _partner_and_id(call, event)
    return _wait(call, pipe_named(call, pipe), Flag(OTHER_CORES, "", event))


def meeting(call: Call, cores: int) -> list[Instruction]:
    return [_signal(call, "ALL", Signal(_MEETING, "meeting", cores)), _wait(call, "S", _MEETING)]


def _next_launch(call: Call) -> list[Instruction]:
    end, start = meeting(call, 0)
    end.phrase, start.phrase = "ends a launch, and loses what is in its buffers", "begins the next launch"
    end.between_launches = start.between_launches = True
    return [end, start]


declare(NEXT_LAUNCH, "S", "Wait until every core has finished a wrapper's previous launch.", _next_launch)


@instruction(pipe="S")
def SYNCALL(
    call: Call, cores: int = 0, workspace: Tensor | None = None, used_cores: int = 0, *, subblock: int = 0
) -> list[Instruction]:
    """Wait for every pipe, then for all the vector cores, all the cube cores, or both. It takes flags 11 to 14.

    The soft form takes no flags: `used_cores` cores each add 1 to an int32 in `workspace`, which must start at 0.
    """
    call.insist(0 <= cores < len(SyncCoreType), f"has no SyncCoreType {cores}")
    steps = [pipe_barrier(call, _ALL)]
    if cores == (SyncCoreType.AIVOnly if call.kind == "cube" else SyncCoreType.AICOnly):
        return steps
    if workspace is not None:
        call.insist(used_cores > 0, f"waits for {used_cores} cores", "give the number of cores that call it")
        counter = (workspace.strided((1, 1), (0, 1), 1, I32),)
        cycles, phrase = call.target.costs.scalar_access_cycles, f"counts itself in {workspace.name}"
        arrival = Instruction("S", cycles, phrase, counter, counter, compute=lambda count: count + 1, atomic=True)
        return [*steps, arrival, *meeting(call, used_cores)]

    def among_peers(pipe: int, event: int) -> list[Instruction]:
        return [ffts_cross_core_sync(call, pipe, 1 | event << 8), wait_flag_dev(call, event)]

    if cores != SyncCoreType.Mix:
        return steps + (among_peers(_FIX, _CUBES) if call.kind == "cube" else among_peers(_MTE3, _VECTORS))
    if call.target.has("set_intra_block") and call.kind == "cube":
        offsets = (0, call.target.counter_ids)
        steps += [wait_intra_block(call, _S, _TO_CUBE + offset) for offset in offsets]
        return steps + among_peers(_FIX, _CUBES) + [set_intra_block(call, _S, _FROM_CUBE + at) for at in offsets]
    if call.target.has("set_intra_block"):
        arrival = set_intra_block(call, _MTE3, _TO_CUBE, subblock=subblock)
        return [*steps, arrival, wait_intra_block(call, _S, _FROM_CUBE)]
    if call.kind == "cube":
        release = _signal(call, "MTE3", Signal(_counter(call, _FROM_CUBE), "partners"))
        return [*steps, wait_flag_dev(call, _TO_CUBE), *among_peers(_FIX, _CUBES), release]
    arrival = _signal(call, "MTE3", Signal(_counter(call, _TO_CUBE), "partners"))
    return [*steps, arrival, wait_flag_dev(call, _FROM_CUBE)]

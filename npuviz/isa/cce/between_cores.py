"""Ascend C's own rules for the flags between cores, and its barriers that take no flag."""

from dataclasses import replace

from npuviz.isa.base import Instruction, Problem
from npuviz.isa.control.cross_core import ffts_cross_core_sync, meeting
from npuviz.isa.control.sync import PIPES, pipe_barrier, pipe_named
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, GM, OnChip, Tensor
from npuviz.isa.table import Call, declare

_SLOT_WORDS = 8  # of int32, for each core
_MAX_CORES = 1 << 16


def _set(call: Call, pipe: int, mode: int, event: int) -> Instruction:
    call.insist(mode <= 2, f"uses mode {mode}, which {call.target.name} lacks", "it has modes 0, 1 and 2")
    name, ids = pipe_named(call, pipe), call.target.counter_ids
    call.require(
        name not in ("S", "ALL"),
        f"is given PIPE_{name}, which the vendor's manual does not allow",
        "name the pipe whose work the other cores wait for, such as PIPE_MTE3 or PIPE_FIX",
        "warning",
    )
    message = f"uses flag {event}, which becomes flag {event % ids}"
    call.require(event < ids, message, f"keep it from 0 to {ids - 1}", "warning")
    return ffts_cross_core_sync(call, pipe, 1 | mode << 4 | event % ids << 8)


def _soft_barrier(call: Call, counters: Tensor, staging: OnChip, cores: int) -> list[Instruction]:
    """On a chip each core counts itself in global memory and polls the others.

    Here the cores meet with no polling, and the counters are only looked at: the manual lets every core zero all of
    them, so real accesses would race with that.
    """
    call.insist(0 < cores < _MAX_CORES, f"waits for {cores} cores", "give the number of cores that call it")
    call.require_aligned(staging)
    scratch = staging.strided((1, cores * _SLOT_WORDS), (0, 1), 1)
    looking = Instruction("S", call.target.costs.scalar_access_cycles, f"checks {counters.name}", clobbers=(scratch,))
    message = f"`{call.name}` needs its counters in `{counters.name}` to start at 0, but they do not"
    fault = Problem("invalid-instruction", message, f"zero the first {cores * _SLOT_WORDS} elements before the launch")

    def checked(values: Array) -> Instruction:
        return replace(looking, problems=(fault,)) if values.any() else replace(looking)

    check = replace(looking, reads=(counters.strided((cores, 1), (_SLOT_WORDS, 1), 1),), resolve=checked)
    return [pipe_barrier(call, PIPES.index("ALL")), *meeting(call, cores), check]


def _count_in(call: Call, counter: Tensor) -> Instruction:
    word, cycles = (counter.strided((1, 1), (0, 1), 1),), call.target.costs.transfer_cycles("UB", GM, BLOCK_BYTES)
    phrase = f"counts itself in {counter.name}"
    return Instruction("MTE3", cycles, phrase, word, word, compute=lambda count: count + 1, atomic=True)


declare("count in", "MTE3", "Add 1 to a counter in global memory, atomically.", _count_in)
declare("cross-core set", "S", "Signal other cores, as Ascend C does.", _set)
declare("soft barrier", "S", "Wait for so many vector cores, with no flag.", _soft_barrier)

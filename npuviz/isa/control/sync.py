"""Flags and barriers within a core."""

from npuviz.isa.base import Flag, Instruction, Signal
from npuviz.isa.table import Call, instruction, reject_core

# In the order of pipe_t's values.
PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "MTE4", "MTE5", "V2", "FIX")


def pipe_named(call: Call, value: int) -> str:
    call.insist(0 <= value < len(PIPES), f"names pipe {value}, which does not exist")
    return PIPES[value]


def _flag(call: Call, source_value: int, target_value: int, event: int) -> Flag:
    source, target = pipe_named(call, source_value), pipe_named(call, target_value)
    for pipe in (source, target):
        call.insist(pipe != "ALL", "cannot take PIPE_ALL", "name one pipe, or use `pipe_barrier(PIPE_ALL)`")
        if pipe not in call.target.kinds[call.kind].pipes:
            reject_core(call, f"names pipe {pipe}")
    call.require(source != target, f"goes from {source} to itself", f"use `pipe_barrier(PIPE_{source})`")
    ids = call.target.event_ids
    call.require(0 <= event < ids, f"uses event {event}, but a pair of pipes has only events 0 to {ids - 1}")
    return Flag(source, target, int(event))


@instruction(pipe="S")
def set_flag(call: Call, source: int, target: int, event: int) -> Instruction:
    """Set a flag once the source pipe has finished its earlier work. Nothing waits here."""
    flag = _flag(call, source, target, event)
    return Instruction(flag.source, call.target.costs.sync_cycles, f"sets {flag}", sets=(Signal(flag),))


@instruction(pipe="S")
def wait_flag(call: Call, source: int, target: int, event: int) -> Instruction:
    """Block the target pipe, and only that pipe, until the flag is set; then clear it."""
    flag = _flag(call, source, target, event)
    return Instruction(flag.target, call.target.costs.sync_cycles, f"takes {flag}", waits=(flag,))


@instruction(pipe="S")
def pipe_barrier(call: Call, pipe: int) -> Instruction:
    """Finish a pipe's earlier work before its later work starts. With PIPE_ALL, wait for every pipe."""
    name, cycles = pipe_named(call, pipe), call.target.costs.sync_cycles
    if name == "ALL":
        return Instruction("S", cycles, "passes a barrier on all pipes", barrier="core")
    return Instruction(name, cycles, "passes a barrier", barrier="pipe")

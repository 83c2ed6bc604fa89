"""A profile's events as a Record with no memory, which the queries and views of a run can take."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import Capture, Event
from npuviz.isa.base import OTHER_CORES, Flag, Instruction, Signal
from npuviz.record.garbage import Garbage
from npuviz.record.launch import Launch
from npuviz.record.steps import Record
from npuviz.targets import A2A3, Core, Target
from npuviz.targets.costs import Costs

_ROUNDING_CYCLES = 4  # by which times in whole nanoseconds can put a set's end after its wait's


def in_cycles(capture: Capture, clock_mhz: float) -> list[Event]:
    """Give the events with whole cycles for times, in order of completion."""
    to_cycles, to_us = (clock_mhz, 1.0) if capture.in_microseconds else (1.0, 1 / clock_mhz)
    events = [
        event._replace(
            start=round(event.start * to_cycles),
            end=round(event.end * to_cycles),
            start_us=event.start * to_us,
            end_us=event.end * to_us,
        )
        for event in capture.events
    ]
    return sorted(events, key=lambda event: (event.end, event.kind == "wait", event.start))


def _lane(event: Event) -> str:
    """Give the pipe that an event is drawn on. Older logs put all flags on one lane, away from the pipes they hold."""
    if event.kind in ("set", "wait") and (flag := names.flag_in(event.detail)).target:
        return flag.source if event.kind == "set" else flag.target
    return event.pipe


def _own_starts(events: Sequence[Event], lanes: Sequence[str]) -> Iterator[float]:
    """Give when each event came to the head of its pipe, as near as can be told.

    A profile's times run from issue, so several instructions of a pipe are in flight at once. Each is charged only for
    what the ones that ended before it leave uncovered at its start. That keeps the union of the pipe's work.
    """
    covers: dict[tuple[Core, str], list[float]] = defaultdict(list)  # the edges of the intervals of work so far
    for event, lane in zip(events, lanes, strict=True):
        edges = covers[event.core, lane]
        at = bisect_right(edges, event.start)
        if event.kind == "set" or (event.kind == "barrier" and "ALL" not in event.detail):
            yield max(event.start, event.end - 1)
        else:
            yield edges[at] if at % 2 else event.start
        if event.kind == "work":
            edges[at:] = [event.end] if at % 2 else [event.start, event.end]


def _target(cores: Collection[Core], events: Sequence[Event], costs: Costs, chip: str) -> Target:
    """Describe a chip that has the cores and pipes seen, and only those kinds of core."""
    seen = dict.fromkeys((event.core.kind, _lane(event)) for event in events)
    kinds = {}
    for name, kind in A2A3.kinds.items():
        if subblocks := [core.subblock for core in cores if core.kind == name]:
            pipes = dict.fromkeys([*kind.pipes, *sorted(pipe for owner, pipe in seen if owner == name)])
            kinds[name] = replace(kind, pipes=tuple(pipes), per_mixed_block=max(subblocks) + 1)
    if len(kinds) > 1:  # number the cores as a mixed launch does, even if its second vector cores did nothing
        kinds["vector"] = replace(kinds["vector"], per_mixed_block=2)
    return replace(A2A3, name=chip, chip=chip, kinds=kinds, costs=costs)


def launch_of(name: str, capture: Capture, events: Sequence[Event], costs: Costs) -> Launch:
    cores = capture.cores or {Core(0, "vector", 0)}
    target = _target(cores, events, costs, capture.info.get("soc", ""))
    is_mixed = sum(kind.per_mixed_block for kind in target.kinds.values()) > 1
    core_type = "mix" if is_mixed else next(iter(target.kinds))
    return Launch(name, target, core_type, max(core.block for core in cores) + 1, (), capture.sources)


def setters(events: Sequence[Event]) -> list[int]:
    """Give, for each wait, the index of the set that ended it; -1 where there is none, and for all else."""
    linked: dict[str, int] = {}
    queues: dict[tuple[Core, Flag], deque[int]] = defaultdict(deque)
    for index, event in enumerate(events):
        if event.kind == "set" and event.link:
            linked[event.link] = index
        elif event.kind == "set" and (flag := names.flag_in(event.detail)).source != OTHER_CORES:
            queues[event.core, flag].append(index)
    found = [-1] * len(events)
    for index, event in enumerate(events):
        if event.kind != "wait":
            continue
        if event.link:
            found[index] = linked.get(event.link, -1)
        elif (queue := queues[event.core, names.flag_in(event.detail)]) and (
            events[queue[0]].end <= event.end + _ROUNDING_CYCLES
        ):
            found[index] = queue.popleft()
    return found


def _instruction(pipe: str, op: str, kind: str, cycles: int, sync_detail: str, code: str) -> Instruction:
    plain = Instruction(pipe, max(1, cycles), "is busy" if op == "busy" else f"runs {op}", op=op)
    plain.stack = names.stack_in(code)
    if kind == "work":
        return replace(plain, opaque=True)
    if kind == "barrier":
        return replace(plain, cycles=1, phrase="passes a barrier", barrier="core" if "ALL" in sync_detail else "pipe")
    flag = names.flag_in(sync_detail)
    if kind == "set":
        return replace(plain, cycles=1, phrase=f"sets {flag}", sets=(Signal(flag),))
    return replace(plain, cycles=1, phrase=f"takes {flag}", waits=(flag,))


def record_of(launch: Launch, events: Sequence[Event]) -> Record:
    """Make a row of each event. Unlike a run's, some may still overlap within a pipe."""
    lanes = [_lane(event) for event in events]
    made: dict[tuple[str, str, str, int, str, str], Instruction] = {}
    instructions = []
    for event, lane in zip(events, lanes, strict=True):
        length, detail = (int(event.end - event.start), "") if event.kind == "work" else (1, event.detail)
        key = (lane, event.op, event.kind, length, detail, event.code)
        instructions.append(made.get(key) or made.setdefault(key, _instruction(*key)))
    numbers = {core: number for number, core in enumerate(launch.cores)}
    core = np.array([numbers[event.core] for event in events], np.int32)
    start = np.fromiter(_own_starts(events, lanes), np.int64, len(events))
    # Program order is not recorded; the order of starts is the nearest thing.
    order, issued = np.lexsort((start, core)), np.empty(len(events), np.int64)
    issued[order] = np.arange(len(events)) - np.searchsorted(core[order], core[order])
    return Record(
        launch=launch,
        steps=len(events),
        instructions=instructions,
        core=core,
        issued=issued,
        start=start,
        end=np.array([event.end for event in events], np.int64),
        setter=np.array(setters(events), np.int64),
        joint_setters={},
        untaken_sets=(),
        unfinished_cores=frozenset(),
        bindings={},
        remarks=(),
        garbage=Garbage(),
        final_arrays=None,
        cut_short=False,
        has_values=False,
    )

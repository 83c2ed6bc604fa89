"""A profile's events as a Record with no memory, which the queries and views of a run can take."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from npuviz.engine.record import Launch, Record
from npuviz.engine.state import Garbage
from npuviz.isa.base import OTHER_CORES, Flag, Instruction, Signal
from npuviz.profiles import names
from npuviz.profiles.capture import Capture, Event
from npuviz.targets import A2A3, Core, Target
from npuviz.targets.costs import Costs

_ROUNDING_CYCLES = 4  # by which times in whole nanoseconds can put a set's end after its wait's


def in_cycles(capture: Capture, clock_mhz: float) -> list[Event]:
    """Give the events with whole cycles for times, in order of completion."""
    scale = clock_mhz if capture.in_microseconds else 1
    events = [
        event._replace(start=round(event.start * scale), end=round(event.end * scale)) for event in capture.events
    ]
    return sorted(events, key=lambda event: (event.end, event.kind == "wait", event.start))


def _target(cores: Collection[Core], events: Sequence[Event], costs: Costs, chip: str) -> Target:
    """Describe a chip that has the cores and pipes seen, and only those kinds of core."""
    seen = dict.fromkeys((event.core.kind, event.pipe) for event in events)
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
    """Make a row of each event, with the times as they are: unlike a run's, they may overlap within a pipe."""
    made: dict[tuple[str, str, str, int, str, str], Instruction] = {}
    instructions = []
    for event in events:
        length, detail = (int(event.end - event.start), "") if event.kind == "work" else (1, event.detail)
        key = (event.pipe, event.op, event.kind, length, detail, event.code)
        instructions.append(made.get(key) or made.setdefault(key, _instruction(*key)))
    numbers = {core: number for number, core in enumerate(launch.cores)}
    core = np.array([numbers[event.core] for event in events], np.int32)
    start = np.array([event.start for event in events], np.int64)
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
        unused_tokens=(),
        unfinished_cores=frozenset(),
        bindings={},
        remarks=(),
        garbage=Garbage(),
        final_arrays=None,
        cut_short=False,
        has_values=False,
    )

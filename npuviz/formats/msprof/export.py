"""A run as a `trace.json` in msprof's merged dialect."""

import json
import os
from collections.abc import Iterator
from itertools import count
from typing import Any

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import own_basis
from npuviz.formats.msprof.traces import RELEASED
from npuviz.isa.base import OTHER_CORES, Instruction
from npuviz.query.spans import Spans
from npuviz.record.steps import Record
from npuviz.util.files import writing

_Event = dict[str, Any]


def write(record: Record, path: str | os.PathLike[str]) -> None:
    launch = record.launch
    costs = launch.target.costs
    about = {
        "writer": "npuviz",
        "kernel": launch.name,
        "arch": launch.target.name,
        "times": own_basis(costs),
        "clock_mhz": costs.clock_mhz,
    }
    head = {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": 2, "otherData": about, "traceEvents": []}
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with writing(path) as file:
        file.write(encode(head).removesuffix("]}").encode())
        for number, event in enumerate(_Tracer(record).events()):
            file.write(f"{',' * bool(number)}\n{encode(event)}".encode())
        file.write(b"\n]}\n")


class _Tracer:
    """Perfetto counts whole nanoseconds, and loses slices that overlap or have no length. So each slice is given one
    nanosecond at least, after the one before it, and carries its exact cycles in `args`."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._pids = [names.core_name(core) for core in record.launch.cores]
        self._ns_per_cycle = 1000 / record.launch.target.costs.clock_mhz
        self._work_starts = Spans(record).began
        self._free_ns: dict[tuple[str, str], int] = {}
        self._set_ns: dict[int, int] = {}
        self._more_ids = count(record.steps)

    def events(self) -> Iterator[_Event]:
        record = self._record
        for core, pid in enumerate(self._pids):
            yield {"name": "process_sort_index", "ph": "M", "pid": pid, "tid": "NA", "args": {"sort_index": core + 1}}
            for number, pipe in enumerate(record.launch.target.kinds[record.launch.cores[core].kind].pipes, 1):
                if len(record.steps_of(core, pipe)):
                    lane = {"pid": pid, "tid": names.their_pipe(pipe)}
                    yield {"name": "thread_sort_index", "ph": "M", **lane, "args": {"sort_index": number}}
        for step in range(record.steps):
            yield from self._step(step)

    def _step(self, step: int) -> Iterator[_Event]:
        """One step may wait, work and set, each of which is a slice of its own."""
        record = self._record
        instruction, start, end = record.instructions[step], int(record.start[step]), int(record.end[step])
        if instruction.waits:
            yield from self._wait(step, start, int(self._work_starts[step]))
        if instruction.waits or instruction.works:
            start = int(self._work_starts[step])
        if instruction.works or instruction.barrier or not (instruction.waits or instruction.sets):
            first_ns, last_ns = self._reserve(step, start, end)
            yield self._slice(step, *_work(instruction), start, end, first_ns) | {"dur": (last_ns - first_ns) / 1000}
            start = end
        if instruction.sets:
            flag = instruction.sets[0].flag
            name = "SET_CROSS_CORE" if flag.source == OTHER_CORES else "SET_FLAG"
            self._set_ns[step], last_ns = self._reserve(step, start, end)
            begin = self._slice(step, name, names.flag_detail(flag), start, end, self._set_ns[step])
            yield from _sync_events(begin | {"id": str(step)}, end, last_ns)

    def _wait(self, step: int, start: int, end: int) -> Iterator[_Event]:
        record = self._record
        flag, setters = record.instructions[step].waits[0], record.setters(step)
        first_ns, last_ns = self._reserve(step, start, end, max((self._set_ns[it] + 2 for it in setters), default=0))
        name = "WAIT_FLAG_DEV" if flag.source == OTHER_CORES else "WAIT_FLAG"
        begin = self._slice(step, name, names.flag_detail(flag), start, end, first_ns)
        opening, *closing = _sync_events(begin | {"id": str(record.setter[step])}, end, last_ns)
        yield opening
        if any(self._set_ns[setter] > first_ns for setter in setters):
            # Perfetto points an arrow at the slice that starts later, which would lead from a stall back to its set.
            yield {"name": RELEASED, "ph": "X", **self._lane(step), "ts": (last_ns - 1) / 1000, "dur": 0.001}
        for setter in setters:
            # An arrow is tied to the slices that its ends lie in. Its id must be a number, and its own.
            is_plain = len(setters) == 1 and flag.source != OTHER_CORES and len(record.instructions[setter].sets) == 1
            source, target = self._lane(setter), self._lane(step)
            flow = {"name": "flow", "id": str(setter if is_plain else next(self._more_ids))}
            flow["cat"] = f"{source['tid']}To{target['tid']}"
            yield flow | source | {"ph": "s", "ts": self._set_ns[setter] / 1000}
            yield flow | target | {"ph": "t", "ts": (last_ns - 1) / 1000}
        yield from closing

    def _lane(self, step: int) -> _Event:
        record = self._record
        return {"pid": self._pids[record.core[step]], "tid": names.their_pipe(record.instructions[step].pipe)}

    def _reserve(self, step: int, start: int, end: int, earliest_end_ns: int = 0) -> tuple[int, int]:
        lane = self._pids[self._record.core[step]], self._record.instructions[step].pipe
        first_ns = max(round(start * self._ns_per_cycle), self._free_ns.get(lane, 0))
        self._free_ns[lane] = max(round(end * self._ns_per_cycle), first_ns + 1, earliest_end_ns)
        return first_ns, self._free_ns[lane]

    def _slice(self, step: int, name: str, detail: str, start: int, end: int, first_ns: int) -> _Event:
        code = "\n".join(f"{frame.file}:{frame.line}" for frame in self._record.instructions[step].stack)
        args = {"pc_addr": "0x0", "code": code, "detail": detail, "step": step, "cycle": start, "cycles": end - start}
        return {"name": name, "ph": "X", **self._lane(step), "ts": first_ns / 1000, "args": args}


def _sync_events(event: _Event, end: int, last_ns: int) -> tuple[_Event, ...]:
    """MindStudio Insight joins a B and an E only for a core's own flags, and drops any others."""
    if event["name"] not in ("SET_FLAG", "WAIT_FLAG"):
        return (event | {"dur": (last_ns - round(event["ts"] * 1000)) / 1000},)
    return event | {"ph": "B"}, event | {"ph": "E", "ts": last_ns / 1000, "args": {"end_cycle": end}}


def _work(instruction: Instruction) -> tuple[str, str]:
    if instruction.barrier and not instruction.works:
        return "BAR", f"PIPE:{'ALL' if instruction.barrier == 'core' else names.their_pipe(instruction.pipe)}"
    return instruction.op, instruction.phrase

"""`trace.json`, in the merged dialect (a process per core) and the per-core one (a process per pipe)."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import Capture, Event
from npuviz.util.errors import SourceError, errors_in

_PIPES = ("SCALAR", "SCALARLDST", "VECTOR", "CUBE", "MTE1", "MTE2", "MTE3", "FIXP", "FLOWCTRL", "ALL")
_PIPE_OF_PID = {str(10 * number): pipe for number, pipe in enumerate(_PIPES, 1)}
RELEASED = "released"  # the last nanosecond of a stall, in a trace of our own
_NOT_INSTRUCTIONS = ("cache_time", "ccu_time", RELEASED)  # stages of an instruction that has an event of its own
_LONGEST = 1e12


def read(capture: Capture, document: Any, file_name: str) -> None:
    """Add a trace's events. The per-core dialect does not name its core, so that comes from `file_name`."""
    items = document.get("traceEvents") if isinstance(document, dict) else document
    if not isinstance(items, list):
        raise SourceError("it is JSON, but has no list of `traceEvents`")
    for number, item in enumerate(items):
        if not isinstance(item, dict) or not isinstance(item.get("args") or {}, dict):
            raise SourceError(f"event {number} is {item!r:.60}, not an object whose `args` are an object")
    slices = [(number, item) for number, item in enumerate(items) if item.get("ph") in ("X", "B", "E")]
    if not slices:
        raise SourceError("the trace holds no instructions")
    has_details = any("detail" in (item.get("args") or ()) for _, item in slices)
    capture.basis = "simulator" if has_details else "measured"
    is_own = _read_own_facts(capture, document)
    capture.in_microseconds = not is_own

    pids = {str(item.get("pid")) for _, item in slices}
    if cores := {pid: names.core_named(pid) for pid in pids if names.names_a_core(pid)}:
        if others := sorted(pids - set(cores)):
            capture.notes.append(f"The trace's processes {', '.join(others[:5])} are not cores, and are left out.")
        places = (
            (cores[pid], names.our_pipe(str(item.get("tid", ""))), number, item)
            for number, item in slices
            if (pid := str(item.get("pid"))) in cores
        )
    else:
        pipes = _pipes(items, pids, has_details)
        core = names.core_named(file_name, set(pipes.values()))
        places = ((core, pipes[str(item.get("pid"))], number, item) for number, item in slices)

    events, halves = [], defaultdict(list)
    for core, pipe, number, item in places:
        if item.get("name") in _NOT_INSTRUCTIONS:
            continue
        try:
            start, end = _span(item, is_own)
        except SourceError:
            with errors_in(f"event {number} ({item.get('name')!s:.40})"):
                raise
        op, args = str(item.get("name") or ""), item.get("args") or {}
        facts = str(args.get("detail") or ""), _address(args.get("pc_addr")), str(args.get("code") or "")
        event = Event(core, pipe, op, names.kind_of(op, pipe), start, end, *facts, str(item.get("id", "")))
        if item["ph"] == "X":
            events.append(event)
        else:
            halves[core, pipe, op, event.link].append((start, item["ph"], event))
    joined = [event for group in halves.values() for event in _joined(group)]
    if lone := sum(event.kind == "mark" for event in joined):
        capture.notes.append(f"{lone:,} of the trace's B and E events have no other half, and are in `marks`.")
    capture.events += events + joined


def _read_own_facts(capture: Capture, document: Any) -> bool:
    """Say whether `Run.to_trace` wrote this, and if so take what it says of itself."""
    other = document.get("otherData") if isinstance(document, dict) else None
    if not isinstance(other, dict) or other.get("writer") != "npuviz":
        return False
    capture.clock_mhz, capture.basis = _time(other, "clock_mhz"), f"{other.get('times', 'estimated')!s:.60}"
    capture.info["name"] = str(other.get("kernel"))
    return True


def _pipes(items: list[Any], pids: set[str], has_details: bool) -> dict[str, str]:
    named = {
        str(item.get("pid")): str((item.get("args") or {}).get("name"))
        for item in items
        if item.get("name") == "process_name"
    }
    pipes = {pid: named.get(pid) or _PIPE_OF_PID.get(pid, pid) for pid in pids}
    if not set(pipes.values()) & set(_PIPES):
        hint = "" if has_details else "; the traces of plain `msprof` and of other tools are not read"
        raise SourceError(
            f"it is a trace, but not one of `msprof op`: its processes ({', '.join(sorted(pipes.values())[:4]):.100}) "
            f"are neither cores such as core0.veccore0 nor pipes such as MTE2{hint}"
        )
    return {pid: names.our_pipe(pipe) for pid, pipe in pipes.items()}


def _time(item: dict[str, Any], key: str) -> float:
    if key not in item:
        raise SourceError(f"it has no `{key}`")
    try:
        if not isinstance(item[key], bool) and 0 <= (value := float(item[key])) < _LONGEST:
            return value
    except (TypeError, ValueError, OverflowError):
        pass
    raise SourceError(f"its `{key}` is {item[key]!r:.40}, not a number from 0 to {_LONGEST:g}")


def _span(item: dict[str, Any], is_own: bool) -> tuple[float, float]:
    source, start_key, length_key = item, "ts", "dur"
    if is_own:
        source, start_key, length_key = item.get("args") or {}, "end_cycle" if item["ph"] == "E" else "cycle", "cycles"
    start = _time(source, start_key)
    return start, start + (_time(source, length_key) if item["ph"] == "X" else 0)


def _address(value: object) -> int:
    return int(value, 16) if isinstance(value, str) and re.fullmatch(r"(0[xX])?[0-9a-fA-F]{1,16}", value) else 0


def _joined(halves: list[tuple[float, str, Event]]) -> Iterator[Event]:
    begun: deque[Event] = deque()
    for time, phase, event in sorted(halves, key=lambda half: half[:2]):
        if phase == "B":
            begun.append(event)
        else:
            yield begun.popleft()._replace(end=time) if begun else event._replace(kind="mark")
    yield from (event._replace(kind="mark") for event in begun)

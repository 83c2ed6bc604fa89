"""The simulator's instruction logs: one of starts (`instr_popped_log`) and one of ends (`instr_log`) for each core."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import Capture, Event
from npuviz.isa.base import Flag
from npuviz.isa.control.sync import PIPES
from npuviz.targets import Core
from npuviz.util.errors import SourceError, errors_in
from npuviz.util.text import decode

FILE_NAME = re.compile(r"(.*?)instr(_popped)?_log.*\.dump(?:\.\d+)?", re.IGNORECASE)
LINE = re.compile(
    r"\s*(?:\[info\]\s*)?\[(?P<tick>\d{1,12})\]\s*\(PC:\s*(?P<pc>0x[0-9a-f]{1,16})\)(?:@CORE\d+)?\s*(?P<pipe>\w+)\s*:\s*"
    r"\(Binary:\s*0x(?P<word>[0-9a-f ]+)\)\s*(?:\(ID:\s*(?P<id>\d+)\))?\s*(?P<op>[\w-]*)\s*(?P<detail>.*)",
    re.IGNORECASE,
)
_FOOTER = re.compile(r"\s*(\[info\] \+{3}.*)?")
_SYNC_OPCODES = {0x40A: "SET_FLAG", 0x40C: "WAIT_FLAG", 0x40E: "BAR"}


def read(capture: Capture, paths: Sequence[Path]) -> None:
    """Join each core's starts and ends. A long log may be split over several files."""
    logs: dict[tuple[str, bool], list[tuple[str, Event]]] = defaultdict(list)
    for path in paths:
        named = FILE_NAME.fullmatch(path.name)
        with errors_in(path):
            logs[(named[1], bool(named[2])) if named else (path.name, False)] += _lines(capture, path)
    capture.basis = "simulator"
    for prefix in sorted({prefix for prefix, _ in logs}):
        starts, ends = logs[prefix, True], logs[prefix, False]
        core = names.core_named(prefix, {event.pipe for _, event in starts + ends})
        events = [event._replace(core=core) for event in _joined(starts, ends)]
        capture.events += events
        if not starts or not ends:
            capture.notes.append(
                f"Only one of {names.core_name(core)}'s two logs is here. Durations need both "
                "`instr_popped_log.dump` and `instr_log.dump` in one folder; its times are in `marks`."
            )
        elif lone := sum(event.kind == "mark" for event in events):
            capture.notes.append(
                f"{lone:,} instructions of {names.core_name(core)} have only a start or an end, and are in `marks`."
            )


def _lines(capture: Capture, path: Path) -> Iterator[tuple[str, Event]]:
    """Give each line as an instant, with the key that joins it to its other half."""
    strays, count, nowhere = [], 0, Core(0, "", 0)
    for number, line in enumerate(decode(path.read_bytes()).splitlines(), 1):
        if not (found := LINE.match(line)):
            strays += [] if _FOOTER.fullmatch(line) else [number]
            continue
        count += 1
        pipe, tick, pc = names.our_pipe(found["pipe"]), int(found["tick"]), int(found["pc"], 16)
        op, detail = (found["op"], found["detail"].strip()) if found["op"] else _decoded(found["word"].strip(), pipe)
        yield found["id"] or str(pc), Event(nowhere, pipe, op, "mark", tick, tick, detail, pc)
    if strays and not count:
        raise SourceError("no line of it is an instruction, which reads `[tick] (PC: 0x...) PIPE : (Binary: 0x...)`")
    if strays:
        capture.notes.append(
            f"{len(strays):,} lines of {path.name} are not whole instructions, and are left out; "
            f"the first is line {strays[0]}."
        )


def _decoded(word: str, pipe: str) -> tuple[str, str]:
    """Name an instruction that the log does not. Flags are worth decoding, or their stalls would count as work."""
    bits = int(word, 16) if pipe == "FLOWCTRL" and len(word) == 8 and " " not in word else 0
    op, source, target = _SYNC_OPCODES.get(bits >> 20), bits >> 10 & 15, bits >> 7 & 7 | bits >> 11 & 8
    if op is None or max(source, target) >= len(PIPES):
        return f"0x{word}", ""
    if op == "BAR":
        return op, f"PIPE:{names.their_pipe(PIPES[source])}"
    return op, names.flag_detail(Flag(PIPES[source], PIPES[target], bits & 3))


def _joined(starts: list[tuple[str, Event]], ends: list[tuple[str, Event]]) -> Iterator[Event]:
    begun: dict[str, deque[Event]] = defaultdict(deque)
    for key, event in sorted(starts, key=lambda line: line[1].start):
        begun[key].append(event)
    for key, event in sorted(ends, key=lambda line: line[1].end):
        if begun[key] and begun[key][0].start <= event.end:
            event = event._replace(start=begun[key].popleft().start, kind=names.kind_of(event.op, event.pipe))
        yield event
    for left in begun.values():
        yield from left

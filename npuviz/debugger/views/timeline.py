"""The pipes of the core in focus, against estimated time. A mixed block's cores are shown together."""

from collections.abc import Iterator

import numpy as np

from npuviz.checks.advice import flag_name
from npuviz.debugger.focus import Focus
from npuviz.debugger.views.memory import group_name
from npuviz.debugger.views.pipes import (
    Data,
    activities,
    awaited_call,
    core_role,
    is_stuck,
    launch_overhead,
    part_name,
    short_flag_name,
    shown_line,
)
from npuviz.engine.blocked_pipes import lacking
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.query import critical
from npuviz.query.slots import Slots
from npuviz.query.spans import Cover, Spans
from npuviz.record.steps import Record

_BARS_PER_WINDOW = 11  # on the busiest pipe, at the scale chosen for the run: few enough to label
_MAX_BARS_PER_LANE = 200
_COLUMNS = 326  # of a raster: two pixels each
_MAX_ZOOM = 12


def lanes(record: Record, core: int) -> list[tuple[int, str]]:
    """List the (core, pipe) pairs that have anything to show."""
    launch = record.launch
    return [
        (mate, pipe)
        for mate in launch.block_mates(core)
        for pipe in launch.target.kinds[launch.cores[mate].kind].pipes
        if len(record.rows_of(mate, pipe))
    ]


def extent(record: Record, core: int) -> tuple[int, int, float]:
    """Give a block's first and last time, and the length of the window that suits it."""
    rows = [record.rows_of(*lane) for lane in lanes(record, core)]
    started = np.concatenate([np.zeros(0, int), *(lane[record.start[lane] >= 0] for lane in rows)])
    if not len(started):
        return 0, 1, 1
    earliest = int(started[record.start[started].argmin()])
    first = max(record.first_time, int(record.start[earliest]) - record.instructions[earliest].scalar_cycles)
    last = int(max(record.end[started].max(), record.start[started].max()))
    if started.max() >= record.steps:
        last += max(4, (last - first) // 3)  # room to show the waits that never end
    busiest = max(int(record.works[lane].sum()) for lane in rows)
    return first, last, (last - first) * (1 if busiest < 1.5 * _BARS_PER_WINDOW else _BARS_PER_WINDOW / busiest)


def zoom_range(focus: Focus) -> tuple[int, int]:
    first, last, length = focus.derived(extent, focus.core)
    return -int(np.ceil(np.log2((last - first) / length))), _MAX_ZOOM


def window(focus: Focus) -> tuple[float, float]:
    """Give the times on show. They move a page at a time, so that the picture holds still while stepping."""
    first, last, length = focus.derived(extent, focus.core)
    length = min(last - first, max(8, length / 2**focus.zoom))
    page = (focus.record.time_at(focus.position) - first) // (0.6 * length)
    start = max(first, min(first + (0.6 * page - 0.2) * length, last - length))
    return start, start + length


def _labels(focus: Focus, row: int) -> list[str]:
    """Give the labels for a bar of work, longest first; the first that fits is drawn."""
    instruction = focus.record.instructions[row]
    slots = focus.derived(Slots, int(focus.record.core[row]))
    slot = next((slot for access in instruction.writes + instruction.reads if (slot := slots.of(access))), None)
    if slot is None:
        return [instruction.op]
    if slot.tile.is_allocation:  # queues' names tend to begin alike, so an initial would say nothing
        return [f"{instruction.op} {slot.tile.name}", slot.tile.name, slot.label or instruction.op]
    name = f"{group_name(slot.group)} {slot.label}".strip() if slot.label else slot.tile.name
    labels = [f"{name[0]} {slot.label}", slot.label, slot.label[-1] if len(slot.group) > 2 else slot.label]
    short = labels if slot.label else [name.partition("[")[0]]
    return [f"{instruction.op} {name}", name, *short]


def _waiting(focus: Focus, row: int) -> tuple[str, list[str], str]:
    """Give the pipe that a row waits for, labels for its bar, and words for what it does."""
    record = focus.record
    instruction, target = record.instructions[row], record.launch.target
    if instruction.waits:
        flag = lacking(record, row)
        if instruction.slot:
            call = awaited_call(instruction)
            doing = f"waits for the {call} of {instruction.slot.buffer.name}"
            return flag.source, [doing, f"waits for {call}", call], doing
        name = short_flag_name(record, flag)
        return flag.source, [f"waits for {name}", f"waits {name}", name], f"waits for {flag_name(target, flag)}"
    if instruction.gate:
        return instruction.pipe, ["waits its turn", "waits"], "waits for its unit flags"
    return instruction.pipe, [instruction.op], instruction.phrase


def _bars_of(focus: Focus, row: int, lane: int, right: float) -> Iterator[Data]:
    """Give a row's wait and then its work. Most rows have only one of them."""
    record, spans = focus.record, focus.derived(Spans)
    instruction, start, ended = record.instructions[row], int(record.start[row]), row < record.steps
    blocks = bool(instruction.waits or instruction.gate or instruction.barrier == "core")
    began, end = (int(spans.began[row]), int(record.end[row])) if ended else (right if blocks else start, right)
    line = shown_line(focus, instruction)

    def bar(kind: str, start: float, end: float, pipe: str, labels: list[str], doing: str) -> Data:
        length = f"{end - start:,} {record.launch.target.costs.unit}" if ended else "never ends"
        tip = f"line {line}: " * bool(line) + f"{instruction.pipe} {doing}, {length}"
        kind = kind if ended or record.cut_short else "stuck"
        return {"row": row, "lane": lane, "start": start, "end": end, "kind": kind, "pipe": pipe} | {
            "labels": labels,
            "tip": tip,
        }

    if began > start or (blocks and not instruction.works):
        yield bar("wait", start, began, *_waiting(focus, row))
    if not blocks or (ended and instruction.works):
        parts = "".join(f" ({part_name(record, item)})" for item in instruction.accesses[:2] if item.memory == GM)
        kind = "work" if instruction.works else "tick"
        yield bar(kind, began, end, instruction.pipe, _labels(focus, row), instruction.phrase + parts)


class _Lane:
    """A pipe's rows that started, kept so that a window's rows are found without looking at the others."""

    def __init__(self, record: Record, core: int, pipe: str) -> None:
        rows = record.rows_of(core, pipe)
        self._rows = rows[record.start[rows] >= 0]
        self._ends = np.where(self._rows < record.steps, record.end[self._rows], np.inf)
        self._starts = np.minimum.accumulate(record.start[self._rows][::-1])[::-1].astype(float)
        self._work = self._rows[record.works[self._rows]] if record.works[self._rows].any() else self._rows
        self._work_ends = np.where(self._work < record.steps, record.end[self._work], np.inf)

    def within(self, left: float, right: float) -> Array:
        return self._rows[np.searchsorted(self._ends, left) : np.searchsorted(self._starts, right, "right")]

    def work_at(self, times: Array) -> Array:
        return self._work[np.minimum(np.searchsorted(self._work_ends, times), len(self._work) - 1)]


def _critical(record: Record, spans: Spans, block: int) -> dict[tuple[int, str], Cover]:
    """Give the times at which each of a block's pipes works on the critical path to the block's end."""
    mates = record.launch.block_mates(block)
    ends = [int(steps[-1]) for mate in mates if len(steps := record.steps_of(mate))]
    if not ends or record.launch.target.costs.basis != "estimated":
        return {}
    path = critical.path_to(spans, max(ends))
    path = path[spans.works[path]]
    by_lane = {
        lane: path[(record.core[path] == lane[0]) & (record.pipe[path] == lane[1])] for lane in lanes(record, block)
    }
    return {lane: Cover.of(spans.began[steps], spans.end[steps]) for lane, steps in by_lane.items() if len(steps)}


def _percents(cover: Cover | None, edges: Array) -> list[int]:
    shares = cover.shares(edges) if cover else np.zeros(len(edges) - 1)
    percents: list[int] = np.ceil(shares.round(6) * 100).astype(int).tolist()
    return percents


def _critical_spans(cover: Cover, lane: int, left: float, right: float) -> Iterator[Data]:
    first, stop = np.searchsorted(cover.times, (left, right)).tolist()
    for start, end in cover.times[first - first % 2 : stop + stop % 2].reshape(-1, 2).tolist():
        yield {"lane": lane, "start": start, "end": end}


def _arrow(focus: Focus, numbers: dict[tuple[int, str], int], setter: int, wait: int) -> Data | None:
    record = focus.record
    lane_of = [numbers.get((int(record.core[row]), record.instructions[row].pipe)) for row in (setter, wait)]
    if None in lane_of or wait >= record.steps:
        return None
    end = int(focus.derived(Spans).began[wait])
    return {"from": lane_of[0], "to": lane_of[1], "start": int(record.end[setter]), "end": end}


def _own_times(record: Record, items: list[Data]) -> list[Data]:
    overhead = launch_overhead(record)
    return [item | {"start": item["start"] - overhead, "end": item["end"] - overhead} for item in items]


def now(focus: Focus) -> int:
    return focus.record.time_at(focus.position) - launch_overhead(focus.record)


def bars(focus: Focus, span: tuple[float, float]) -> Data:
    """Give what does not change while the window stays. Its times count from the run's first instruction.

    A lane with too many rows to tell apart is a raster: for each column, the percentages of its time in which the pipe
    is busy, busy or stalled, and on the critical path, and a row to go to.
    """
    record, (left, right) = focus.record, span
    launch, shown, spans = record.launch, focus.derived(lanes, focus.core), focus.derived(Spans)
    numbers = {lane: number for number, lane in enumerate(shown)}
    paths = focus.derived(_critical, spans, launch.block_mates(focus.core)[0])
    edges = np.linspace(left, right, _COLUMNS + 1)
    scene: Data = {"bars": [], "arrows": [], "rasters": [], "critical": []}
    for number, (core, pipe) in enumerate(shown):
        lane, path = focus.derived(_Lane, core, pipe), paths.get((core, pipe))
        rows = lane.within(left, right)
        if len(rows) > _MAX_BARS_PER_LANE:
            busy, occupied, on_path = (_percents(cover, edges) for cover in (*spans.covers(core, pipe), path))
            raster = {
                "busy": busy,
                "occupied": occupied,
                "critical": on_path,
                "rows": lane.work_at(edges[:-1]).tolist(),
            }
            scene["rasters"].append({"lane": number, "pipe": pipe, **raster})
            rows = rows[-1:][rows[-1:] >= record.steps]
        elif path:
            scene["critical"] += _critical_spans(path, number, left, right)
        for row in rows.tolist():
            scene["bars"] += _bars_of(focus, row, number, right)
            releaser = int(spans.releaser[row]) if row < record.steps else -1
            stalled = releaser >= 0 and record.end[releaser] > record.start[row] + (right - left) / 200
            if stalled and (arrow := _arrow(focus, numbers, releaser, row)):
                scene["arrows"].append(arrow)
    jobs, is_mixed = launch.target.words.jobs, launch.core_type == "mix"
    names = [
        {"pipe": pipe, "job": core_role(launch, core) if is_mixed else jobs.get(pipe, ""), "mine": core == focus.core}
        for core, pipe in shown
    ]
    overhead = launch_overhead(record)
    scene |= {name: _own_times(record, scene[name]) for name in ("bars", "arrows", "critical")}
    scene |= {"left": left - overhead, "right": right - overhead, "overhead": overhead}
    return scene | {"lanes": names, "unit": launch.target.costs.unit, "path": bool(paths)}


def cursor(focus: Focus) -> Data:
    record = focus.record
    numbers = {lane: number for number, lane in enumerate(focus.derived(lanes, focus.core))}
    waits = [
        item for core in record.launch.block_mates(focus.core) for item in activities(focus, core) if item.is_blocked
    ]
    spans = () if focus.finding is None else focus.findings[focus.finding].evidence.spans
    arrows = [_arrow(focus, numbers, item.setter, item.row) for item in waits if item.setter is not None]
    return {
        "now": now(focus),
        "done": focus.last_step(),
        "waits": [item.row for item in waits],
        "arrows": _own_times(record, [arrow for arrow in arrows if arrow]),
        "faults": [span.step for span in spans if span.step is not None]
        + [item.row for item in waits if is_stuck(focus, item)],
    }

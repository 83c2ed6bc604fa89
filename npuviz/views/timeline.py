"""The pipes of the core in focus, against estimated time. A mixed block's cores are shown together."""

from collections.abc import Iterator

import numpy as np

from npuviz.engine.record import Record
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.query.focus import Focus
from npuviz.query.slots import Slots
from npuviz.views import palette
from npuviz.views.memory import group_name
from npuviz.views.pipes import Data, activities, block_mates, core_role, is_stuck, last_step, part_name, shown_line

_BARS_PER_WINDOW = 11  # on the busiest pipe, at the scale chosen for the run: few enough to label
_MAX_BARS_PER_LANE = 600
_MAX_ZOOM = 12


def lanes(record: Record, core: int) -> list[tuple[int, str]]:
    """List the (core, pipe) pairs that have anything to show."""
    launch = record.launch
    return [
        (mate, pipe)
        for mate in block_mates(launch, core)
        for pipe in launch.target.kinds[launch.cores[mate].kind].pipes
        if len(record.rows_of(mate, pipe))
    ]


def _extent(record: Record, core: int) -> tuple[int, int, float]:
    """Give a block's first and last time, and the length of the window that suits it."""
    rows = [record.rows_of(*lane) for lane in lanes(record, core)]
    started = np.concatenate([np.zeros(0, int), *(lane[record.start[lane] >= 0] for lane in rows)])
    if not len(started):
        return 0, 1, 1
    first, last = int(record.start[started].min()), int(max(record.end[started].max(), record.start[started].max()))
    if started.max() >= record.steps:
        last += max(4, (last - first) // 3)  # room to show the waits that never end
    busiest = max(int(record.works[lane].sum()) for lane in rows)
    return first, last, (last - first) * (1 if busiest < 1.5 * _BARS_PER_WINDOW else _BARS_PER_WINDOW / busiest)


def zoom_range(focus: Focus) -> tuple[int, int]:
    first, last, length = focus.derived(_extent, focus.core)
    return -int(np.ceil(np.log2((last - first) / length))), _MAX_ZOOM


def window(focus: Focus) -> tuple[float, float]:
    """Give the times on show. They move a page at a time, so that the picture holds still while stepping."""
    first, last, length = focus.derived(_extent, focus.core)
    length = min(last - first, max(8, length / 2**focus.zoom))
    page = (focus.record.time_at(focus.position) - first) // (0.6 * length)
    start = max(first, min(first + (0.6 * page - 0.2) * length, last - length))
    return start, start + length


def _labels(focus: Focus, row: int) -> list[str]:
    """Give the labels for a bar, longest first; the first that fits is drawn."""
    instruction = focus.record.instructions[row]
    if instruction.waits and not instruction.accesses:
        flag = instruction.waits[0]
        source = flag.source if flag.target else "flag"
        return [f"waits for {flag.source} #{flag.event}", f"waits {source} #{flag.event}", f"{source} #{flag.event}"]
    slots = focus.derived(Slots, int(focus.record.core[row]))
    slot = next((slot for access in instruction.writes + instruction.reads if (slot := slots.of(access))), None)
    if slot is None:
        return [instruction.op]
    name = f"{group_name(slot.group)} {slot.turn}".strip() if slot.turn else slot.tile.name
    short = (
        [f"{name[0]} {slot.turn}", slot.turn, slot.turn[-1] if len(slot.group) > 2 else slot.turn] if slot.turn else []
    )
    return [f"{instruction.op} {name}", name, *short]


def _bar(focus: Focus, row: int, lane: int, right: float) -> Data:
    record = focus.record
    instruction, start, ended = record.instructions[row], int(record.start[row]), row < record.steps
    end = int(record.end[row]) if ended else right
    is_wait = (instruction.waits and not instruction.accesses) or instruction.barrier == "core"
    source = instruction.waits[0].source if instruction.waits else instruction.pipe
    parts = "".join(f" ({part_name(record, access)})" for access in instruction.accesses[:2] if access.memory == GM)
    doing = f"waits for {instruction.waits[0]}" if is_wait and instruction.waits else instruction.phrase + parts
    length = f"{end - start:,} cycles" if ended else "never ends"
    return {
        "row": row,
        "lane": lane,
        "start": start if is_wait or not ended else max(start, end - instruction.cycles),
        "end": end,
        "kind": "stuck"
        if not ended and not record.cut_short
        else "wait"
        if is_wait
        else "work"
        if instruction.accesses
        else "tick",
        "pipe": source if is_wait else instruction.pipe,
        "labels": _labels(focus, row),
        "tip": f"line {shown_line(focus, instruction)}: {instruction.pipe} {doing}, {length}",
    }


def _merged(record: Record, rows: Array, lane: int, pipe: str, grain: float) -> Iterator[Data]:
    """Where bars would be thinner than a pixel, draw the stretches in which the pipe is working."""
    rows = rows[record.works[rows] & (rows < record.steps)]
    starts, ends = record.start[rows], record.end[rows]
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > grain)
    for first, last in zip(np.r_[0, breaks + 1], np.r_[breaks, len(rows) - 1], strict=True) if len(rows) else ():
        bar = {"row": int(rows[first]), "lane": lane, "start": int(starts[first]), "end": int(ends[last])}
        yield bar | {
            "kind": "work",
            "pipe": pipe,
            "labels": [],
            "tip": f"{last - first + 1:,} instructions; zoom in to see them",
        }


def _arrow(record: Record, numbers: dict[tuple[int, str], int], setter: int, wait: int) -> Data | None:
    lane_of = [numbers.get((int(record.core[row]), record.instructions[row].pipe)) for row in (setter, wait)]
    if None in lane_of or wait >= record.steps:
        return None
    return {"from": lane_of[0], "to": lane_of[1], "start": int(record.end[setter]), "end": int(record.end[wait])}


def bars(focus: Focus, span: tuple[float, float]) -> Data:
    """Give what does not change while the window stays."""
    record, (left, right) = focus.record, span
    launch, shown = record.launch, focus.derived(lanes, focus.core)
    numbers = {lane: number for number, lane in enumerate(shown)}
    found: list[Data] = []
    arrows = []
    for number, (core, pipe) in enumerate(shown):
        rows = record.rows_of(core, pipe)
        rows = rows[
            (record.start[rows] >= 0)
            & (record.start[rows] <= right)
            & ((record.end[rows] >= left) | (rows >= record.steps))
        ]
        if len(rows) > _MAX_BARS_PER_LANE:
            found += _merged(record, rows, number, pipe, (right - left) / _MAX_BARS_PER_LANE)
            continue
        for row in rows.tolist():
            found.append(_bar(focus, row, number, right))
            stalled = (
                record.setter[row] >= 0 and record.end[record.setter[row]] > record.start[row] + (right - left) / 200
            )
            if stalled and (arrow := _arrow(record, numbers, int(record.setter[row]), row)):
                arrows.append(arrow)
    is_mixed = launch.core_type == "mix"
    return {
        "lanes": [
            {
                "pipe": pipe,
                "job": core_role(launch, core) if is_mixed else palette.JOBS.get(pipe, ""),
                "mine": core == focus.core,
            }
            for core, pipe in shown
        ],
        "bars": found,
        "arrows": arrows,
        "left": left,
        "right": right,
        "unit": launch.target.costs.unit,
    }


def cursor(focus: Focus) -> Data:
    record = focus.record
    numbers = {lane: number for number, lane in enumerate(focus.derived(lanes, focus.core))}
    waits = [
        item for core in block_mates(record.launch, focus.core) for item in activities(focus, core) if item.is_blocked
    ]
    spans = () if focus.finding is None else focus.findings[focus.finding]._spans
    return {
        "now": record.time_at(focus.position),
        "done": last_step(focus),
        "waits": [item.row for item in waits],
        "arrows": [
            arrow
            for item in waits
            if item.setter is not None and (arrow := _arrow(record, numbers, item.setter, item.row))
        ],
        "faults": [span.step for span in spans if span.step is not None]
        + [item.row for item in waits if is_stuck(focus, item)],
    }

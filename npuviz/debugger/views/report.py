"""One or more profiles as text and as HTML. Several stand side by side, and their pictures share a time scale."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
import xarray as xr

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import bottleneck, gains, palette, svg, timeline
from npuviz.debugger.views.still import prose
from npuviz.query import usage
from npuviz.query.gains import Gain
from npuviz.targets.words import ASCEND, Words
from npuviz.util.phrases import counted

_MAX_BUSY_LINES = 4
_LANE = 19
_CLOSE_UP_BARS = 8  # on the middling pipe
_MAX_CORE_BARS = 96
_GREY = "#8884"


class Side(NamedTuple):
    title: str
    cores: xr.Dataset
    sentence: str
    lines: xr.Dataset | None
    focus: Focus | None  # on the core to draw
    gains: Sequence[Gain] = ()
    more: str = ""  # where to find the gains, if they are left out

    @property
    def clock_mhz(self) -> float:
        return float(self.cores.attrs["clock_mhz"])

    @property
    def microseconds(self) -> float:
        return usage.total_cycles(self.cores) / self.clock_mhz

    @property
    def running_microseconds(self) -> float:
        return float(self.cores.attrs["cycles"]) / self.clock_mhz

    @property
    def words(self) -> Words:
        return self.focus.record.launch.target.words if self.focus else ASCEND


def _time(microseconds: float) -> str:
    return f"{microseconds:,.{2 if microseconds < 10 else 1 if microseconds < 1000 else 0}f} µs"


def _percent(share: float) -> str:
    return "?" if np.isnan(share) else f"{share:.0%}"


def _headline(side: Side) -> str:
    attrs = side.cores.attrs
    return f"{_time(side.running_microseconds)} ({int(attrs['cycles']):,} {attrs['unit']})"


def _facts(side: Side) -> str:
    cores, attrs = side.cores, side.cores.attrs
    kinds = cores["kind"].values.tolist()
    used = " and ".join(counted(kinds.count(kind), f"{kind} core") for kind in dict.fromkeys(kinds))
    chip = f"{attrs['chip']}, " if attrs.get("chip") else ""
    facts = [f"{used} ({chip}{side.clock_mhz:,.0f} MHz)", f"load balance {usage.balance(cores):.0%}"]
    if attrs.get("launch_cycles"):
        overhead = _time(attrs["launch_cycles"] / side.clock_mhz)
        facts.append(f"launch overhead adds {overhead}, for {_time(side.microseconds)} in all")
    return "; ".join(facts)


def _pipes(side: Side) -> dict[str, tuple[str, list[float]]]:
    """By a pipe's name, give its bare name and the shares that `_headings` names."""
    pipes, running = usage.by_pipe(side.cores), max(1, side.cores.attrs["cycles"])
    shares = np.column_stack([pipes["busy"] / running, pipes["stall"] / running, pipes["share"]])
    count = len(_headings(side))
    return {
        name: (pipe, row[:count]) for (name, _, pipe), row in zip(usage.lanes(side.cores), shares.tolist(), strict=True)
    }


def _headings(side: Side) -> list[str]:
    return ["busy", "stalled", "busy, launch included"][: 3 if side.cores.attrs.get("launch_cycles") else 2]


def _first_of(names: str) -> str:
    first, *others = names.split(", ")
    return f"{first} (+{len(others)})" if others else first


def _lines(side: Side) -> list[tuple[str, ...]]:
    """Give the lines that matter most: those on the critical path, then where their pipes stall longest."""
    if side.lines is None or side.focus is None or not side.lines["line"].values.any():
        return []
    lines, record = side.lines, side.focus.record
    path, busy, stall = (lines[name].values for name in ("critical", "busy", "stall"))
    weight = path if path.any() else busy
    worst = [at for at in np.argsort(-weight, kind="stable")[:_MAX_BUSY_LINES] if weight[at] > weight.sum() / 100]
    for pipe in list(dict.fromkeys(lines["pipe"].values[worst]))[:2]:
        longest = (stall * (lines["pipe"].values == pipe)).argmax()
        worst += [longest] if lines["pipe"].values[longest] == pipe and stall[longest] and longest not in worst else []
    rows: list[tuple[str, ...]] = [("", "", "times", "busy", "stalled", "critical path" if path.any() else "")]
    for at in worst:
        count = lines["count"].values[at]
        rows.append(
            (
                bottleneck.place(record, lines["file"].values[at], lines["line"].values[at]),
                " on ".join(_first_of(str(lines[name].values[at])) for name in ("op", "pipe")),
                f"{count:,}",
                *(f"{cycles[at] / count:,.0f}" if cycles[at] else "" for cycles in (busy, stall)),
                _percent(path[at] / path.sum()) if path[at] > path.sum() / 200 else "",
            )
        )
    return rows


def _lines_key(side: Side) -> str:
    return f"Busy and stalled are for one time, in {side.cores.attrs['unit']}."


def _verdict(sides: Sequence[Side]) -> str:
    first, *others = sides
    clauses = []
    for side in others if first.running_microseconds else ():
        after = f"{side.running_microseconds / first.running_microseconds:.2f} times as long as {first.title}"
        if side.cores.attrs.get("launch_cycles") and first.cores.attrs.get("launch_cycles"):
            after += f", or {side.microseconds / first.microseconds:.2f} with the launch overhead"
        clauses.append(f"{side.title} takes {after}")
    return f"From the first instruction on, {'; '.join(clauses)}." if clauses else ""


def aligned(rows: Sequence[Sequence[str]], left_columns: int) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if at < left_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def text(sides: Sequence[Side]) -> str:
    parts = [[f"{side.title}: {_headline(side)}", _facts(side), side.sentence] for side in sides]
    for part, side in zip(parts, sides, strict=True):
        rows = [[name, *map(_percent, shares)] for name, (_, shares) in _pipes(side).items()]
        part += aligned([["", *_headings(side)], *rows], 1) if rows else []
    if len(sides) > 1:
        parts.append([_verdict(sides)])
    elif lines := _lines(sides[0]):
        parts.append([*aligned(lines, 2), _lines_key(sides[0])])
    if len(sides) == 1 and (focus := sides[0].focus):
        parts.append([sides[0].more] if sides[0].more else gains.text(focus.record, sides[0].gains))
    return "\n\n".join("\n".join(part) for part in parts if part)


def _bar(width: float, background: str, height: float = 1) -> str:
    style = f"display:inline-block;width:{width:.1f}px;height:{12 * height:.1f}px;background-color:{background}"
    return f'<span style="{style}"></span>'


def _cell(html: str, align: str = "right", more: str = "") -> str:
    return f'<td style="text-align:{align};padding:1px 5px;white-space:nowrap;{more}">{html}</td>'


def _table(rows: Sequence[str], layout: str = "auto") -> str:
    body = "".join(f'<tr style="background-color:transparent">{row}</tr>' for row in rows)
    return f'<table style="width:100%;margin:2px 0;font-size:12px;table-layout:{layout}">{body}</table>'


def _pipe_table(side: Side, pixels_per_microsecond: float) -> str:
    rows = [_cell("") * 2 + "".join(_cell(heading.replace(", ", ",<br>")) for heading in _headings(side))]
    for name, (pipe, shares) in _pipes(side).items():
        busy, stall = np.nan_to_num(shares[:2]).clip(0, 1) * side.running_microseconds * pixels_per_microsecond
        bars = _bar(busy, palette.colour(pipe, side.words)) + _bar(stall, _GREY)
        cells = _cell(escape(name), "left") + _cell(bars, "left", "width:100%;line-height:1")
        rows.append(cells + "".join(_cell(_percent(share)) for share in shares))
    return _table(rows)


def _core_bars(side: Side, pixels: float) -> str:
    """Draw how long each core has work, or the longest of each few."""
    working = np.nan_to_num(side.cores["working" if "working" in side.cores else "elapsed"].values)
    if len(working) < 2 or not working.any():
        return ""
    heights = [group.max() / working.max() for group in np.array_split(working, min(len(working), _MAX_CORE_BARS))]
    width = min(16, pixels / len(heights))
    bars = "".join(_bar(width * 0.8, "#999", 1.5 * height) + _bar(width * 0.2, "transparent") for height in heights)
    return _table([_cell("time of work, by core", "left") + _cell(bars, "left", "width:100%;line-height:1")])


def _line_table(side: Side) -> str:
    rows = [
        "".join(
            _cell(escape(cell), "left" if at < 2 else "right", "white-space:normal" * (at in (1, 5)))
            for at, cell in enumerate(row)
        )
        for row in _lines(side)
    ]
    note = f'<div style="font-size:11px">{escape(_lines_key(side))}</div>'
    return _table(rows) + note if rows else ""


def _axis(top: float, microseconds: float) -> Iterator[str]:
    unit = 10 ** np.floor(np.log10(microseconds / 8))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= microseconds / 8)
    yield svg.box(svg.LEFT, top, svg.PLOT, 0.5, "#666") + svg.text(8, top + 14, "µs", fill="#666")
    for tick in np.arange(0, 0.98 * microseconds, step):
        x = svg.LEFT + tick / microseconds * svg.PLOT
        yield svg.box(x, top, 1, 3, "#666") + svg.text(x, top + 14, f"{tick:,.9g}", "middle", "#666")


def _close_up_microseconds(side: Side, focus: Focus) -> float:
    """Give a length of time in which single instructions show; 0 if they do in the whole run."""
    record = focus.record
    first, last, _ = focus.derived(timeline.extent, focus.core)
    counts = [record.works[record.rows_of(*lane)].sum() for lane in timeline.lanes(record, focus.core)]
    usual = float(np.median([count for count in counts if count] or [0]))
    return (last - first) / side.clock_mhz * _CLOSE_UP_BARS / usual if usual > 2 * _CLOSE_UP_BARS else 0


def picture(sides: Sequence[Side]) -> str | None:
    """Draw the block that ends last on each side: from the run's first instruction, and then its middle close up."""
    drawn = [(side, side.focus) for side in sides if side.focus and side.cores.attrs["cycles"]]
    if not drawn:
        return None
    whole = max(side.running_microseconds for side, _ in drawn)
    close = max(_close_up_microseconds(side, focus) for side, focus in drawn)
    parts: list[str] = []
    top, has_path = 0, False
    for length, heading in ((whole, "from the first instruction"), (close, "a close-up of the middle"))[
        : 1 + bool(close)
    ]:
        for side, focus in drawn:
            first, last, _ = focus.derived(timeline.extent, focus.core)
            cycles = length * side.clock_mhz
            left = focus.record.first_time if length == whole else max(first, (first + last - cycles) / 2)
            scene = timeline.bars(focus, (left, left + cycles))
            has_path |= scene["path"]
            basis = side.cores.attrs["unit"].replace(" cycles", "")
            launch = focus.record.launch
            shown = f"block {launch.cores[focus.core].block}" if launch.core_type == "mix" else f"core {focus.core}"
            parts.append(svg.text(8, top + 14, f"{side.title}: {shown}, {heading} ({basis})"))
            parts += svg.pipes(scene, top + 20, side.words, _LANE)
            top += 22 + len(scene["lanes"]) * _LANE
        parts += _axis(top, length)
        top += 24
    key = "Filled: busy. Hatched: stalled." + " Underlined: on the critical path." * has_path
    parts.append(svg.text(8, top + 6, key, fill="#666"))
    return svg.document(parts, top + 12)


def _columns(*rows: Sequence[str]) -> str:
    """Give each side a column, two at a time, since that is what a notebook has room for."""
    style = "text-align:left;vertical-align:top;padding:3px 12px 3px 0;white-space:normal;font-size:13px"
    cells = [[f'<td style="{style}"><div style="overflow-x:auto">{cell}</div></td>' for cell in row] for row in rows]
    return _table(["".join(row[at : at + 2]) for at in range(0, len(cells[0]), 2) for row in cells], "fixed")


def html(sides: Sequence[Side]) -> str:
    longest, drawing = max(side.running_microseconds for side in sides), picture(sides)
    pipe_pixels, core_pixels = (420, 560) if len(sides) == 1 else (90, 200)
    parts = [
        f'<div style="font-size:14px"><b>{escape(_verdict(sides))}</b></div>',
        _columns(
            [f"<b>{escape(side.title)}: {escape(_headline(side))}</b><br>{escape(_facts(side))}" for side in sides],
            [prose(side.sentence) for side in sides],
            [prose(side.more) or (gains.html(side.focus.record, side.gains) if side.focus else "") for side in sides],
            [_pipe_table(side, pipe_pixels / (longest or 1)) for side in sides],
            [_core_bars(side, core_pixels) for side in sides],
        ),
        svg.image(drawing, "The pipes against time") if drawing else "",
        _columns([_line_table(side) for side in sides]),
    ]
    return f'<div class="npuviz-profile" style="max-width:{svg.WIDTH + 30}px">{"".join(parts)}</div>'

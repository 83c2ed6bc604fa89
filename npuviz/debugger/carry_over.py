"""Takes a person's place, core and breakpoints from a run to that of the edited kernel."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from npuviz.debugger.focus import CheckedRecord, Focus, StopPoint
from npuviz.debugger.views import findings
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError
from npuviz.util.line_changes import Stretch, stretches

Site = tuple[tuple[str, int | None], ...]  # the file and the line of each call in a stack

_MAX_COMPARED_LINES = 200


class LineMap:
    """Where the lines of some files went. Lines count from 1, and indentation does not count."""

    def __init__(self, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        self._texts = {
            file: tuple([line.strip() for line in text.split("\n")] for text in (old[file], new[file]))
            for file in old
            if new.get(file, old[file]) != old[file]
        }
        self._stretches = {
            file: {row: stretch for stretch in stretches(*texts) for row in stretch.old}
            for file, texts in self._texts.items()
        }

    def _stretch(self, file: str, line: int) -> Stretch | None:
        return self._stretches.get(file, {}).get(line - 1)

    def moved(self, file: str, line: int) -> int | None:
        """Give None for a line that was deleted. One that was rewritten goes to the likest in its place."""
        if (stretch := self._stretch(file, line)) is None:
            return line
        old, new = self._texts[file]
        if not stretch.is_same:
            candidates = new[stretch.new.start : stretch.new.stop][:_MAX_COMPARED_LINES]
            if likest := get_close_matches(old[line - 1], candidates, 1):
                return stretch.new.start + candidates.index(likest[0]) + 1
        offset = line - 1 - stretch.old.start
        return stretch.new[offset] + 1 if offset < len(stretch.new) else None

    def moved_or_next(self, file: str, line: int) -> int:
        stretch = self._stretch(file, line)
        return self.moved(file, line) or (stretch.new.stop + 1 if stretch else line)


class _CoreProgram:
    """A core's rows in the order in which they were issued, by the place in the source that issued them."""

    def __init__(self, record: Record, core: int, lines: LineMap) -> None:
        rows, (self._forms, index) = record.rows_of(core), record.forms
        self.rows = rows[np.argsort(record.issued[rows])]
        self._form_numbers = index[self.rows]
        self._lines = lines
        self._by_site: dict[Site, list[int]] = {}
        for number in np.unique(self._form_numbers).tolist():
            self._by_site.setdefault(self.site(self._forms[number]), []).append(number)

    def site(self, instruction: Instruction) -> Site:
        return tuple((frame.file, self._lines.moved(frame.file, frame.line)) for frame in instruction.stack)

    def rows_at(self, site: Site, op: str | None) -> Array:
        numbers = [number for number in self._by_site.get(site, ()) if op in (None, self._forms[number].op)]
        return self.rows[np.isin(self._form_numbers, numbers)] if numbers else self.rows[:0]

    def back_from(self, row: int) -> list[int]:
        """Give a row, and then the latest before it of each other form."""
        upto = int(np.flatnonzero(self.rows == row)[0])
        firsts = np.unique(self._form_numbers[upto::-1], return_index=True)[1]
        rows: list[int] = self.rows[upto::-1][np.sort(firsts)].tolist()
        return rows


def _same_row(old: Focus, step: int, new: Focus, lines: LineMap) -> tuple[int, bool] | None:
    """Find the same time round of the same line, or else the nearest before it; and say whether it is the same."""
    before, after = _CoreProgram(old.record, old.core, lines), _CoreProgram(new.record, new.core, LineMap({}, {}))
    for row in before.back_from(step):
        instruction = old.record.instructions[row]
        site = before.site(instruction)
        for op in (instruction.op, None):
            if len(found := after.rows_at(site, op)):
                count = int(np.flatnonzero(before.rows_at(site, op) == row)[0])
                return int(found[min(count, len(found) - 1)]), row == step and count < len(found)
    return None


def _same_place(old: Focus, new: Focus, lines: LineMap) -> tuple[Focus, str]:
    if (step := old.last_step()) is None:
        return new.at(0), ""
    if not (found := _same_row(old, step, new, lines)):
        return new.at(0), " It has nothing like the old place, so this is its start."
    row, is_same = found
    if row >= new.record.steps:
        return new.at_step(row), " It does not get as far as the old place."
    if not is_same:
        return new.at_step(row), " The old place is gone, and this is the nearest before it."
    return replace(new.at_step(row), depth=old.depth), " This is the same place."


def _same_breakpoint(point: StopPoint, new: Focus, lines: LineMap) -> StopPoint:
    """One that the new run cannot reach is kept, since the next edit may bring its line back."""
    line = lines.moved_or_next(point.file, point.line) if point.file and point.line else None
    try:
        if point.make_again:
            return point.make_again(new, line)
    except ArgumentError:
        pass
    text = point.text.removesuffix(" (not in this run)") + " (not in this run)"
    return replace(point, text=text, steps=point.steps[:0], test=None, line=line)


def carried_over(old: Focus, cache: CheckedRecord) -> Focus:
    record = cache.record
    lines = LineMap(old.record.launch.sources, record.launch.sources)
    newly_read = record.relaunch.files_read if record.relaunch else None
    new = Focus(
        cache,
        core=min(old.core, len(record.launch.cores) - 1),
        pipe=old.pipe,
        tab=old.tab if old.tab in ("map", "stops", "tables") else "pipes",  # the others held answers about the old run
        tile=old.tile,
        lens=replace(old.lens, window=None),
        has_one_scale=old.has_one_scale,
        zoom=old.zoom,
        is_successor=True,
        offers_fix=old.offers_fix,
        files_read={**(newly_read or {}), **(old.files_read or {})},
    )
    new, whereabouts = _same_place(old, new, lines)
    points = {point: _same_breakpoint(point, new, lines) for point in old.breakpoints}
    return replace(
        new,
        breakpoints=tuple(points.values()),
        disabled=frozenset(points[point] for point in old.disabled if point in points),
        notice=f"Ran again, with {', '.join(findings.tally(new)) or 'no findings'}.{whereabouts}",
    )

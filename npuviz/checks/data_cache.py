"""Reports the faults of the scalar unit's data cache, and says where a flush would mend them."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npuviz.checks.advice import Advice, Advisor, named, together
from npuviz.checks.analysis import Analysis
from npuviz.checks.cache_faults import CacheFaults, Faults
from npuviz.checks.cache_lines import CacheLines, TooManyTouches, contested_arrays, first_from
from npuviz.checks.clocks import ISSUER
from npuviz.checks.polling import Poll
from npuviz.isa.base import Instruction, Severity
from npuviz.isa.dtypes import Array
from npuviz.record.edits import FlushCache, PipeBarrier
from npuviz.record.finding import Finding, Span, make, source_line, span_of

_MAX_SPANS = 8
_MAX_PLACES_IN_HELP = 4
_OPTION = ". This assumes `-cce-aicore-dcci-insert-for-scalar=false`, as in the vendor's own builds"
_IN_A_TILE = "put the values in the tile before it is stored"

# For each sort of fault: its message, and what to say at the cached access and at the other.
_UNDOES = "the write-back of {cached} can undo what {other} writes to the same {size}-byte cache line of {array}"
_WORDS = {
    "unflushed": (
        "{other} can read {array} while {cached} is still in the writer's data cache",
        "writes {extent}, and no flush writes it back in time",
        "reads {extent} from memory",
    ),
    "stale": (
        "{cached} can get an old value of {array} from its core's data cache, and miss what {other} wrote",
        "reads {extent}, and no flush has dropped the old line",
        "writes {extent}, which updates no cache",
    ),
    "late": (_UNDOES, "writes {extent}, and its line is written back whole, later", "writes {extent} meanwhile"),
    "early": (_UNDOES, "writes {extent} into an old copy of the line", "writes {extent}, which updates no cache"),
    "in flight": (_UNDOES, "writes {extent}, and its line is written back whole", "can write {extent} meanwhile"),
    "shared": (_UNDOES, "writes {extent}, and its line is written back whole", "can write {extent} meanwhile"),
}


def faults(analysis: Analysis, advisor: Advisor) -> Iterator[Finding]:
    """Give one finding for each sort of fault in each array."""
    record = analysis.record
    arrays = contested_arrays(record)
    if not arrays:
        return
    yield from (_endless_poll(analysis, advisor, poll) for poll in analysis.polls.values() if poll.is_stale)
    try:
        lines = CacheLines(record, arrays, analysis.order.acquires)
    except TooManyTouches:
        message = "cached lines of global memory are touched so often that the data cache was not checked"
        yield make(record, "limit", "warning", message, "check a smaller launch", [], ())
        return
    array_of = lines.accesses.column(lambda access: access.array)
    for sort, cached, other in CacheFaults(analysis, lines):
        array = array_of[lines.access[cached]]
        for number in np.unique(array).tolist():
            own = Faults(sort, cached[array == number], other[array == number])
            yield _Report(analysis, advisor, lines, own).finding()


def _endless_poll(analysis: Analysis, advisor: Advisor, poll: Poll) -> Finding:
    record = analysis.record
    read = record.instructions[poll.read_row]
    name = advisor.name(poll.access)
    message = f"this loop polls {name} in its core's data cache, so it may never see the write that it waits for"
    advice = advisor.add_before(read, FlushCache())
    if re.search(r"\b(while|for)\b", source_line(record.launch.sources, read.frame.file, read.frame.line)):
        advice = Advice(f"in the body of the loop, add `{advisor.spelled(read.frame.file, FlushCache())}`")
    spans = [
        span_of(record, poll.write_row, f"core {record.core[poll.write_row]} writes {name}"),
        span_of(record, poll.read_row, "S reads it again and again, with no flush in between"),
    ]
    cores = record.core[[poll.write_row, poll.read_row]].tolist()
    return make(record, "data-cache", "warning", message, advice.help + _OPTION, spans, cores, advice.edits)


class _Report:
    """Words the faults of one sort in one array."""

    def __init__(self, analysis: Analysis, advisor: Advisor, lines: CacheLines, faults: Faults) -> None:
        self._analysis, self._record, self._advisor, self._lines = analysis, analysis.record, advisor, lines
        self._sort = faults.sort
        by_step = np.lexsort((lines.row[faults.other], lines.row[faults.cached]))
        self._cached, self._other = faults.cached[by_step], faults.other[by_step]
        self._rows, self._other_rows = lines.row[self._cached], lines.row[self._other]

    def finding(self) -> Finding:
        record, lines = self._record, self._lines
        cached, other = int(self._cached[0]), int(self._other[0])
        two_cores = lines.core[cached] != lines.core[other]
        who = [
            named(record.instructions[lines.row[touch]]) + (f" on core {lines.core[touch]}" if two_cores else "")
            for touch in (cached, other)
        ]
        message = _WORDS[self._sort][0].format(
            cached=who[0],
            other=who[1],
            array=self._advisor.name(lines.accesses[lines.access[cached]]),
            size=record.launch.target.cache_line_bytes,
        )
        # No flush, the compiler's or the kernel's, can make it safe for two cores to write one line at once.
        severity: Severity = "error" if self._sort == "shared" else "warning"
        advice = self._advice()
        cores = np.unique(lines.core[np.r_[self._cached, self._other]]).tolist()
        finding = make(record, "data-cache", severity, message, advice.help, self._spans(), cores, advice.edits)
        return replace(finding, step=int(max(lines.row[[cached, other]])))

    def _distinct(self, rows: Array, others: Array) -> list[int]:
        """Give the first fault for each pair of calls."""
        source = self._analysis.programs.source
        return sorted(np.unique(source[rows] << 32 | source[others], return_index=True)[1].tolist())

    def _spans(self) -> list[Span]:
        _, at_cached, at_other = _WORDS[self._sort]
        spans: list[Span] = []
        for fault in self._distinct(self._rows, self._other_rows)[:_MAX_SPANS]:
            pair = [self._span(self._cached[fault], at_cached), self._span(self._other[fault], at_other)]
            if self._sort in ("stale", "early"):
                fetch = self._lines.fetch[self._cached[fault]]
                pair = [*pair[::-1], span_of(self._record, fetch, "S fetched the line here")]
            spans = spans or pair[:2]
            shown = {span.stack for span in spans}
            spans += [span for span in pair if span.stack not in shown]
        return spans[:_MAX_SPANS]

    def _span(self, touch: int, label: str) -> Span:
        lines = self._lines
        access, row = lines.accesses[lines.access[touch]], lines.row[touch]
        extent = self._advisor.extent(access, access.low, access.high)
        return span_of(self._record, row, f"{self._record.instructions[row].pipe} {label.format(extent=extent)}")

    def _advice(self) -> Advice:
        if self._sort == "shared":
            return Advice(f"give each core whole cache lines, or {_IN_A_TILE}")
        if self._sort in ("unflushed", "late"):
            parts = self._flushes_after_stores()
        elif self._sort == "in flight":
            stores = self._calls(self._rows)
            parts = [self._advisor.add_before(store, PipeBarrier(), FlushCache()) for store, _ in stores]
        else:
            parts = self._flushes_before_accesses()
        parts = list(dict.fromkeys(parts))
        help = together(parts[:_MAX_PLACES_IN_HELP]).help
        if len(parts) > _MAX_PLACES_IN_HELP:
            help += f"; and so on, in {len(parts)} places"
        help += ". Flushing only the lines concerned is quicker"
        if self._sort not in ("unflushed", "stale"):
            help += f", and it is safer to {_IN_A_TILE}"
        return Advice(help + _OPTION, together(parts).edits)

    def _calls(self, places: Array) -> list[tuple[Instruction, Instruction]]:
        """Give each cached call with each call that is a place for its flush."""
        instructions = self._record.instructions
        return [(instructions[self._rows[at]], instructions[places[at]]) for at in self._distinct(self._rows, places)]

    def _flushes_after_stores(self) -> list[Advice]:
        """One flush just before the stores are handed on serves a whole loop of them."""
        record, rows, releases = self._record, self._rows, self._analysis.order.releases
        found = first_from(record.core[releases], record.issued[releases], record.core[rows], record.issued[rows])
        signals = np.where(found >= 0, np.r_[releases, 0][found], rows)
        places = np.where(record.core[rows] == record.core[self._other_rows], self._other_rows, signals)
        parts = []
        for store, place in self._calls(places):
            advice = self._advisor.add_before(place, FlushCache())
            fits = advice.edits and place.frame != store.frame
            parts.append(advice if fits else self._advisor.add_after(store, FlushCache()))
        return parts

    def _flushes_before_accesses(self) -> list[Advice]:
        """One flush just after the scalar unit last waited serves a whole loop of accesses."""
        record, rows, programs = self._record, self._rows, self._analysis.programs
        waiting = programs.column(bool(item.role.waits) or item.role.barrier == "core" for item in programs.sources)
        waiting[self._analysis.order.acquires] = True
        waits = np.flatnonzero(waiting & (programs.lane == ISSUER))
        found = first_from(record.core[waits], record.steps - waits, record.core[rows], record.steps - rows)
        parts = []
        for access, wait in self._calls(np.where(found >= 0, np.r_[waits, 0][found], rows)):
            advice = self._advisor.add_after(wait, FlushCache())
            fits = advice.edits and wait.frame != access.frame and wait.origin != "compiler"
            parts.append(advice if fits else self._advisor.add_before(access, FlushCache()))
        return parts

"""Conflicting accesses that nothing orders."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from npuviz.checks import causes, reordering
from npuviz.checks.advice import Advice, Advisor, named, together, wait_for
from npuviz.checks.analysis import Analysis
from npuviz.checks.causes import ONE_LINE, ONE_PIPE, TWO_CORES, TWO_PIPES, TWO_WRITERS, Cause, NewFlag, Use
from npuviz.checks.footprints import shared_runs
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, REQUESTS, Flag, Severity, Stack
from npuviz.isa.operands import GM
from npuviz.record.edits import CrossCoreSet, PipeBarrier
from npuviz.record.finding import Finding, Span, make, span_of
from npuviz.util.phrases import counted

_MAX_SPANS = 8


class Races:
    """`fixes` are the flags that the findings ask for. Other faults may go away with them."""

    def __init__(self, analysis: Analysis, advisor: Advisor) -> None:
        self._analysis, self._record, self._advisor = analysis, analysis.record, advisor
        self._call, self._words = causes.calls(analysis), analysis.record.launch.target.words
        self.fixes: list[NewFlag] = []
        self.racing: set[Stack] = set()  # the calls in the errors, even those that a finding has no room to show
        self.findings = list(self._findings()) if len(analysis.conflicts.first) else []
        if not analysis.footprints.complete:
            message = "so many different accesses overlap that only those nearest each other were checked for races"
            help = "check a smaller launch; and if the overlaps are a surprise, check the offsets"
            self.findings.append(make(analysis.record, "limit", "warning", message, help, [], ()))

    def _findings(self) -> Iterator[Finding]:
        by_sort: dict[int, list[Cause]] = defaultdict(list)
        fixes: dict[Cause, NewFlag] = {}
        for cause in causes.causes(self._analysis, self._call):
            in_core = cause.sort in (TWO_PIPES, ONE_PIPE)
            if in_core and (root := next((root for root, fix in fixes.items() if self._cures(root, fix, cause)), None)):
                root.others.append(cause)
                continue
            by_sort[cause.sort].append(cause)
            if cause.sort == TWO_PIPES:
                fixes[cause] = NewFlag(self._analysis, cause, self._call)
        self.fixes += fixes.values()
        yield from (self._two_pipes(cause, fix) for cause, fix in fixes.items())
        yield from map(self._two_cores, _by_array(by_sort[TWO_CORES]))
        harmless = reordering.writing_alike(self._analysis, by_sort[TWO_WRITERS])
        for alike in (False, True):
            group = [cause for cause in by_sort[TWO_WRITERS] if (cause in harmless) == alike]
            yield from (self._two_writers(cause, alike) for cause in _by_array(group))
        yield from map(self._one_line, _by_array(by_sort[ONE_LINE]))
        if by_sort[ONE_PIPE]:
            yield self._one_pipe(by_sort[ONE_PIPE])

    def _cures(self, root: Cause, fix: NewFlag, cause: Cause) -> bool:
        if not self._advisor.own_advice:
            return fix.cures(cause)
        # All that two pipes hand over goes through one flag, so after one mistake every later wait is out of step.
        return [use.instruction.pipe for use in root.example] == [use.instruction.pipe for use in cause.example]

    def _finding(self, cause: Cause, severity: Severity, message: str, advice: Advice, ending: str) -> Finding:
        first, second = cause.example
        spans = [self._span(first, second, cause.sort), self._span(second, first, cause.sort, ending)]
        for other in cause.others:
            if other.sort == cause.sort:
                for one, rival in (other.example, other.example[::-1]):
                    span = self._span(one, rival, other.sort, ", with the same fault")
                    if len(spans) < _MAX_SPANS and all(span.stack != shown.stack for shown in spans):
                        spans.append(span)
        if advice.spans is not None:
            spans[2:] = [span for span in advice.spans if span.step != second.row]
        if severity == "error":
            self.racing.update(use.instruction.stack for item in (cause, *cause.others) for use in item.example)
        cores = cause.cores.union(*(other.cores for other in cause.others))
        finding = make(self._record, "race", severity, message, advice.help, spans, cores, advice.edits)
        evidence = replace(finding.evidence, make_witness=partial(reordering.swap, self._analysis, cause))
        return replace(finding, step=max(first.row, second.row), evidence=evidence)

    def _span(self, use: Use, rival: Use, sort: int, ending: str = "") -> Span:
        runs = np.array([[use.access.low, use.access.high]])
        if sort != ONE_LINE:
            runs = shared_runs(self._record.launch, use.access, rival.access)
        what = self._advisor.extent(use.access, int(runs[0, 0]), int(runs[-1, 1]))
        what = f"parts of {what}" if len(runs) > 1 else what
        what += f" (`{use.access.tile.name}`)" if use.access.tile and use.access.tile.name != what else ""
        who = use.instruction.pipe + (f" of core {use.core}" if use.core != rival.core else "")
        return span_of(self._record, use.row, f"{who} {'writes' if use.writes else 'reads'} {what}{ending}")

    def _headline(self, first: Use, second: Use) -> str:
        verb = "read" if not second.writes else "write" if first.writes else "overwrite"
        earlier = named(first.instruction)
        earlier = (
            f"an earlier {earlier.removeprefix('a ')}" if first.instruction.op == second.instruction.op else earlier
        )
        name, other_name = self._advisor.name(second.access), self._advisor.name(first.access)
        thing = "it" if name == other_name else f"{other_name}, which shares its bytes"
        done = "written" if first.writes else "read"
        return f"{named(second.instruction)} can {verb} {name} before {earlier} has {done} {thing}"

    def _two_pipes(self, cause: Cause, fix: NewFlag) -> Finding:
        first, second = cause.example
        ending = f", and no {self._words.flag} orders that after the {'write' if first.writes else 'read'}"
        if own := self._advisor.own_advice:
            advice = own.for_race(self._advisor, first.row, second.row)
            if advice.spans:
                fix.takes = {Flag(first.instruction.pipe, second.instruction.pipe, 0)}
        else:
            advice = self._missing_wait(cause, fix) or self._new_flag(cause, fix)
        return self._finding(cause, "error", self._headline(first, second), advice, ending)

    def _new_flag(self, cause: Cause, fix: NewFlag) -> Advice:
        """Say which sets and waits to add, and where."""
        record, advisor = self._record, self._advisor
        first, second = cause.example
        stack = second.instruction.stack
        # Go no deeper into helper functions than it takes to come between the two.
        depth = max(_shared_depth(item.example[0], second) for item in (cause, *cause.others))
        inner = depth >= len(stack) - 1
        repeats = len(fix.rows) > len(np.unique(record.core[fix.rows]))
        pipes = (first.instruction.pipe, second.instruction.pipe)
        added = advisor.hand_over(*pipes, and_back=fix.overflows() or (repeats and not inner))
        if inner:
            advice = advisor.add_before(second.instruction, *added)
        else:
            advice = advisor.add_before_caller(stack[-1 - depth], *added)
        if len(added) > 2:
            advice = advice.within(after="; the second pair keeps the first from being set again before it is taken")
        spare = [item.flag for item in record.untaken_sets if item.flag[:2] == pipes and item.core == second.core]
        if spare and record.steps == len(record.instructions) and not record.unfinished_cores:
            advice = advice.within(after=f". But {spare[0]} has a set too many, which may let its waits pass early")
        return advice

    def _missing_wait(self, cause: Cause, fix: NewFlag) -> Advice | None:
        """Give advice if a set between the two accesses is left over just as often as a wait there would take it."""
        record, (first, second) = self._record, cause.example
        pipes = (first.instruction.pipe, second.instruction.pipe)
        spare = Counter(setting.flag for setting in record.untaken_sets if setting.core == second.core)
        rows = record.steps_of(second.core, pipes[0])
        between = rows[
            (record.issued[rows] >= record.issued[first.row]) & (record.issued[rows] < record.issued[second.row])
        ]
        for row in between.tolist() if spare else ():
            setter = record.instructions[row]
            for flag in (signal.flag for signal in setter.sets):
                if flag[:2] != pipes or flag not in spare or flag.event == INNER_EVENT:
                    continue
                same_call = rows[self._call[rows] == self._call[row]].tolist()
                flags = {signal.flag for step in same_call for signal in record.instructions[step].sets}
                event = self._advisor.event_as_written(setter) if len(flags) > 1 else ""
                in_scope = len(flags) == 1 or (event and setter.stack[1:] == second.instruction.stack[1:])
                if in_scope and sum(spare[item] for item in flags) == (record.core[fix.rows] == second.core).sum():
                    fix.takes = flags
                    added = self._advisor.add_before(second.instruction, wait_for(flag, event))
                    return added.within(
                        f"{self._advisor.line(setter.frame)} sets {flag}, but a wait for it is missing: "
                    )
                return None
        return None

    def _one_pipe(self, group: Sequence[Cause]) -> Finding:
        cause = group[0]
        cause.others += group[1:]
        places = defaultdict(list)
        for item in group:
            places[item.example[1].instruction.pipe].append(item.example[1].instruction)
        advice = together([self._advisor.add_before_each(calls, PipeBarrier(pipe)) for pipe, calls in places.items()])
        pipe = cause.example[0].instruction.pipe
        message = (
            f"{self._headline(*cause.example)}: on {self._record.launch.target.name}, {pipe} overlaps its instructions"
        )
        return self._finding(cause, "warning", message, advice, ", with no barrier in between")

    def _two_cores(self, cause: Cause) -> Finding:
        writer, reader = sorted(cause.example, key=lambda use: not use.writes)
        message = (
            f"{named(writer.instruction)} on core {writer.core} can write {self._advisor.name(writer.access)} "
            f"before or after {named(reader.instruction)} on core {reader.core} reads it"
        )
        return self._finding(cause, "error", message, self._signal(writer, reader), ", and nothing orders the two")

    def _signal(self, writer: Use, reader: Use) -> Advice:
        record, advisor = self._record, self._advisor
        one, other = (record.launch.cores[use.core] for use in (writer, reader))
        if writer.access.memory != GM:
            return Advice(
                f"{writer.instruction.pipe} must signal the other core after the write, and {reader.instruction.pipe} "
                "must wait for that; if the buffer is used again, the reader must signal back in the same way"
            )
        if "cube" in (one.kind, other.kind) and any(REQUESTS in form.waits for form in record.forms[0]):
            return _for_served_kernel(one.block == other.block)
        flag = advisor.fresh(OTHER_CORES, "")
        if flag is None or (one.kind != other.kind and one.block != other.block):
            return Advice(
                "put a barrier over all the cores between the two, or give each block its own part of the array"
            )
        wait = wait_for(flag)
        if one.kind == other.kind:
            first, second = sorted((writer, reader), key=lambda use: record.issued[use.row])
            signal = CrossCoreSet(first.instruction.pipe, "peers", flag.event)
            added = advisor.add_before(second.instruction, signal, wait)
            if not self._all_cores_reach(second):
                added = Advice(added.help)  # at that line, it would wait for ever for the cores that skip it
            return added.within(f"give each core its own part of the array; or, on every {one.kind} core, ")
        rows = record.steps_of(writer.core)
        earliest = rows[self._call[rows] == self._call[writer.row]][:1]
        order = self._analysis.order
        if order.before(earliest, order.programs.lane[earliest], np.array([reader.row]))[0]:
            signal = CrossCoreSet(reader.instruction.pipe, "partners", flag.event)
            # Which line announces a write is not known, so the wait has no place, and there are no edits.
            waiting = advisor.edit("insert_after", writer.instruction.frame, wait).text
            return Advice(
                f"the reader never hands the bytes back: {advisor.add_after(reader.instruction, signal).help}; "
                f"and once the writer has announced each write, add `{waiting}`"
            )
        signal = CrossCoreSet(writer.instruction.pipe, "partners", flag.event)
        return together([advisor.add_after(writer.instruction, signal), advisor.add_before(reader.instruction, wait)])

    def _all_cores_reach(self, use: Use) -> bool:
        """Say whether every core of its kind makes this call equally often."""
        record, cores = self._record, self._record.launch.cores
        callers = record.core[: record.steps][self._call == self._call[use.row]]
        counts = np.bincount(callers, minlength=len(cores))
        return len({counts[index] for index, core in enumerate(cores) if core.kind == cores[use.core].kind}) == 1

    def _two_writers(self, cause: Cause, alike: bool) -> Finding:
        first, second = cause.example
        cores, language = self._record.launch.cores, self._record.launch.language
        both = f"cores {min(first.core, second.core)} and {max(first.core, second.core)}"
        name = self._advisor.name(first.access)
        if cores[first.core][:2] == cores[second.core][:2]:
            help = language.subblocks_help
        else:
            help = "check each core's offset and length against block_dim; to sum across cores, use an atomic add"
        shared_bytes = int(np.diff(shared_runs(self._record.launch, first.access, second.access)).max())
        help = language.shared_tail_help(first.instruction.op, shared_bytes) or help
        if alike:
            message = f"{both} both write the same elements of {name}, with the same values"
            return self._finding(cause, "warning", message, Advice(help), " too")
        what = "different values to " if self._record.has_values else ""
        message = f"{both} write {what}the same elements of {name}, and either can come last"
        return self._finding(cause, "error", message, Advice(help), ", and nothing orders the two")

    def _one_line(self, cause: Cause) -> Finding:
        first, second = cause.example
        size = self._record.launch.target.cache_line_bytes
        message = (
            f"cores {first.core} and {second.core} make scalar stores to one {size}-byte cache line of "
            f"{self._advisor.name(first.access)}, so one core's write-back can undo the other's"
        )
        share = counted(max(1, size // first.access.pattern.size_bytes), "element")
        help = f"give each core whole lines ({share} each), or put the values in a tile and store that"
        return self._finding(cause, "error", message, Advice(help), ", in the same line")


def _for_served_kernel(is_one_block: bool) -> Advice:
    """Such a cube core runs none of the kernel's lines, so no flag can be added on it."""
    between_cores = "put `SyncAll()` between one vector core's work on the array and another's"
    if not is_one_block:
        return Advice(f"give each core its own part of the array, or {between_cores}")
    return Advice(
        "wait for the product before touching its arrays: use the synchronous call, or `IterateAll<false>(c, 0, false, "
        f"true)` and then `WaitIterateAll()`. If two vector cores are involved, {between_cores}"
    )


def _by_array(group: Sequence[Cause]) -> list[Cause]:
    """Keep the first cause in each array, with the others under it."""
    roots: dict[int, Cause] = {}
    for cause in group:
        root = roots.setdefault(cause.example[0].access.array, cause)
        if root is not cause:
            root.others.append(cause)
    return list(roots.values())


def _shared_depth(one: Use, other: Use) -> int:
    pairs = zip(reversed(one.instruction.stack), reversed(other.instruction.stack), strict=False)
    return next((depth for depth, (a, b) in enumerate(pairs) if a != b), len(other.instruction.stack))

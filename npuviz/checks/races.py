"""Conflicting accesses that nothing orders."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from npuviz.checks import causes, reordering
from npuviz.checks.advice import NO_EDIT, Advice, Advisor, named
from npuviz.checks.analysis import Analysis
from npuviz.checks.causes import ONE_LINE, ONE_PIPE, TWO_CORES, TWO_PIPES, TWO_WRITERS, Cause, Use
from npuviz.checks.folding import Symptom
from npuviz.checks.footprints import shared_runs
from npuviz.checks.planning.cures import Cures
from npuviz.checks.planning.model import Change
from npuviz.checks.planning.planner import Race
from npuviz.isa.base import REQUESTS, Flag, Frame, Severity, Stack
from npuviz.isa.operands import GM
from npuviz.record.finding import Finding, Span, make, span_of
from npuviz.util.phrases import counted

_MAX_SPANS = 8
_MAX_FINDINGS = 16  # with edits of their own. The last stands for all the rest.


class Races:
    def __init__(self, analysis: Analysis, advisor: Advisor) -> None:
        self._analysis, self._record, self._advisor = analysis, analysis.record, advisor
        self._words = analysis.record.launch.target.words
        self._causes = list(causes.causes(analysis)) if len(analysis.conflicts.first) else []
        self.racing: set[Stack] = set()  # the calls in the errors, even those that a finding has no room to show
        self.lacking_waits: dict[Flag, Frame] = {}  # where the language's own advice asks for one

    @property
    def pairs(self) -> list[Race]:
        """Those that sync could cure."""
        return [_pair(cause) for cause in self._causes if cause.sort != ONE_LINE]

    @property
    def blocks(self) -> list[int]:
        """Those of the first races between cores."""
        cores = self._record.launch.cores
        return [cores[use.core].block for cause in self._causes if cause.sort == TWO_CORES for use in cause.example]

    def symptoms(self, cures: Cures) -> Iterator[Symptom]:
        by_change: dict[Change, list[Cause]] = defaultdict(list)
        by_sort: dict[int, list[Cause]] = defaultdict(list)
        for cause in self._causes:
            change = cures.for_race(_pair(cause)) if cause.sort != ONE_LINE else None
            (by_change[change] if change else by_sort[cause.sort]).append(cause)
        # A helper that lacks a flag needs one at each of its calls, and that is one cause.
        by_line: dict[object, list[tuple[list[Cause], list[Change]]]] = defaultdict(list)
        for change, own in by_change.items():
            first, second = own[0].example
            by_line[own[0].sort, first.instruction.pipe, second.instruction.frame].append((own, [change]))
        groups = list(map(_joined, by_line.values()))
        errors = [group for group in groups if any(cause.sort != ONE_PIPE for cause in group[0])]
        if len(errors) > _MAX_FINDINGS:
            errors[_MAX_FINDINGS - 1 :] = [_joined(errors[_MAX_FINDINGS - 1 :])]
        for own, changes in errors:
            yield Symptom(self._worst(own), changes=changes)
        yield from map(Symptom, self._uncured(by_sort))
        barriers, changes = _joined([group for group in groups if all(cause.sort == ONE_PIPE for cause in group[0])])
        if barriers:
            yield Symptom(self._one_pipe(barriers), changes=changes)
        if by_sort[ONE_PIPE]:
            yield Symptom(self._one_pipe(by_sort[ONE_PIPE]))
        if not self._analysis.footprints.complete:
            message = "so many different accesses overlap that only those nearest each other were checked for races"
            help = "check a smaller launch; and if the overlaps are a surprise, check the offsets"
            yield Symptom(make(self._record, "limit", "warning", message, help, [], ()))

    def _worst(self, group: Sequence[Cause]) -> Finding:
        errors = [cause for cause in group if cause.sort != ONE_PIPE]
        root = next((cause for cause in errors if cause.sort != TWO_PIPES), errors[0])
        root.others += (cause for cause in group if cause is not root)
        if root.sort == TWO_WRITERS:
            return self._two_writers(root, alike=False)
        return self._two_pipes(root) if root.sort == TWO_PIPES else self._two_cores(root)

    def _uncured(self, by_sort: Mapping[int, list[Cause]]) -> Iterator[Finding]:
        # All that two pipes hand over may go through one flag, so after one mistake every later wait is out of step.
        by_pipes = _grouped(by_sort[TWO_PIPES], lambda cause: tuple(use.instruction.pipe for use in cause.example))
        yield from map(self._two_pipes, by_pipes)
        yield from map(self._two_cores, _grouped(by_sort[TWO_CORES], _array))
        harmless = reordering.writing_alike(self._analysis, by_sort[TWO_WRITERS])
        for alike in (False, True):
            group = [cause for cause in by_sort[TWO_WRITERS] if (cause in harmless) == alike]
            yield from (self._two_writers(cause, alike) for cause in _grouped(group, _array))
        yield from map(self._one_line, _grouped(by_sort[ONE_LINE], _array))

    def _finding(self, cause: Cause, severity: Severity, message: str, advice: Advice, ending: str) -> Finding:
        first, second = cause.example
        spans = [self._span(first, second, cause.sort), self._span(second, first, cause.sort, ending)]
        for other in cause.others[: 4 * _MAX_SPANS]:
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

    def _two_pipes(self, cause: Cause) -> Finding:
        first, second = cause.example
        source, target = first.instruction.pipe, second.instruction.pipe
        ending = f", and no {self._words.flag} orders that after the {'write' if first.writes else 'read'}"
        if own := self._advisor.own_advice:
            advice = own.for_race(self._advisor, first.row, second.row)
            if advice.spans:
                self.lacking_waits[Flag(source, target, 0)] = second.instruction.frame
        else:
            advice = Advice(f"make {target} wait for {source} between the two, with a set and a wait{NO_EDIT}")
        return self._finding(cause, "error", self._headline(first, second), advice, ending)

    def _one_pipe(self, group: Sequence[Cause]) -> Finding:
        cause = group[0]
        cause.others += group[1:]
        pipe = cause.example[0].instruction.pipe
        message = (
            f"{self._headline(*cause.example)}: on {self._record.launch.target.name}, {pipe} overlaps its instructions"
        )
        advice = Advice(f"put a barrier on {pipe} between the two{NO_EDIT}")
        return self._finding(cause, "warning", message, advice, ", with no barrier in between")

    def _two_cores(self, cause: Cause) -> Finding:
        writer, reader = sorted(cause.example, key=lambda use: not use.writes)
        message = (
            f"{named(writer.instruction)} on core {writer.core} can write {self._advisor.name(writer.access)} "
            f"before or after {named(reader.instruction)} on core {reader.core} reads it"
        )
        return self._finding(cause, "error", message, self._signal(writer, reader), ", and nothing orders the two")

    def _signal(self, writer: Use, reader: Use) -> Advice:
        record = self._record
        one, other = (record.launch.cores[use.core] for use in (writer, reader))
        if "cube" in (one.kind, other.kind) and any(REQUESTS in form.waits for form in record.rows.templates):
            return _for_served_kernel(one.block == other.block)
        if writer.access.memory == GM and (one.kind == other.kind or one.block != other.block):
            return Advice(
                "give each block its own part of the array, or put a barrier over all the cores between the two"
            )
        return Advice(
            f"{writer.instruction.pipe} must signal the other core after the write, and {reader.instruction.pipe} must "
            "wait for that; if the bytes are written again, the reader must signal back in the same way. A cube core's "
            "wait for a cross-core flag needs a signal from both of its vector cores"
        )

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


def _pair(cause: Cause) -> Race:
    first, second = cause.example
    return first.instruction, second.instruction, first.core != second.core


def _array(cause: Cause) -> int:
    return cause.example[0].access.array


def _grouped(group: Sequence[Cause], key: Callable[[Cause], object]) -> list[Cause]:
    """Keep the first cause for each key, with the others under it."""
    roots: dict[object, Cause] = {}
    for cause in group:
        root = roots.setdefault(key(cause), cause)
        if root is not cause:
            root.others.append(cause)
    return list(roots.values())


def _joined(groups: Sequence[tuple[list[Cause], list[Change]]]) -> tuple[list[Cause], list[Change]]:
    return [cause for own, _ in groups for cause in own], [change for _, own in groups for change in own]

"""Waits that never end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from npuviz.checks.advice import NO_EDIT, Advice, Advisor, flag_name
from npuviz.checks.folding import Symptom
from npuviz.engine.blocked_pipes import Blocked, blocked, head, lacking
from npuviz.engine.routing import Router
from npuviz.isa.base import REQUESTS, Flag, Signal, Stack
from npuviz.isa.dtypes import Array
from npuviz.record.finding import Span, make, span_of
from npuviz.record.steps import Record
from npuviz.util.phrases import counted, listed

_MAX_SPANS = 8


def deadlocks(record: Record, advisor: Advisor) -> Iterator[Symptom]:
    """Give one finding per wait that is a cause, for all the cores that hang there or because of it."""
    if not record.cut_short and record.steps < len(record.instructions):
        yield from _Hang(record, advisor).findings()


class _Hang:
    def __init__(self, record: Record, advisor: Advisor) -> None:
        self._record, self._advisor = record, advisor
        self._router = Router(record.launch.cores)
        self._halted = {item.core for item in record.remarks if item.remark.halts}
        # By core: its blocked waits in program order, each with the set that was issued for it, if any.
        self._waits: dict[int, dict[int, int | None]] = {}
        for core in sorted(set(record.core[record.steps :].tolist()) - self._halted):
            waits = [*blocked(record, core, record.steps), *self._at_gates(core)]
            waits = [wait for wait in waits if not record.instructions[wait.row].between_launches]  # never a cause
            if waits := sorted(waits, key=lambda wait: record.issued[wait.row]):
                self._waits[core] = {wait.row: wait.setter for wait in waits}
        # A core that serves others is only idle while one of them is stuck.
        stuck = [*self._waits, *self._halted]
        for core in [core for core in self._waits if REQUESTS in record.instructions[self._first_wait(core)].waits]:
            if any(
                other != core and record.launch.cores[other].block == record.launch.cores[core].block for other in stuck
            ):
                del self._waits[core]
        self._late_senders: dict[tuple[Signal, int], list[int]] = {}

    def _at_gates(self, core: int) -> Iterator[Blocked]:
        record = self._record
        for pipe in record.launch.target.kinds[record.launch.cores[core].kind].pipes:
            row = head(record, core, pipe, record.steps)
            if row is not None and not record.instructions[row].waits and record.instructions[row].gate:
                yield Blocked(row, None)

    def findings(self) -> Iterator[Symptom]:
        groups: dict[Stack, list[list[int]]] = defaultdict(list)
        for core in self._waits:
            if chain := self._chain(core):
                groups[self._record.instructions[self._first_wait(chain[0])].stack].append(chain)
        for chains in groups.values():
            yield self._finding(max(chains, key=len), [chain[-1] for chain in chains] + [chain[0] for chain in chains])

    def _first_wait(self, core: int) -> int:
        """Give the blocked wait that comes first in a core's program. The later ones follow from it."""
        return next(iter(self._waits[core]))

    def _flag(self, row: int) -> Flag:
        return lacking(self._record, row)

    def _sets(self, flag: Flag, rows: Array) -> Array:
        rows = rows[np.isin(self._record.rows.number[rows], self._setters.get(flag, []))]
        return np.asarray(rows[np.argsort(self._record.issued[rows])])

    @cached_property
    def _setters(self) -> dict[Flag, list[int]]:
        """The templates that set each flag."""
        sets = defaultdict(list)
        for number, instruction in enumerate(self._record.rows.templates):
            for signal in instruction.sets:
                sets[signal.flag].append(number)
        return sets

    def _signals(self, flag: Flag) -> set[Signal]:
        templates = self._record.rows.templates
        sets = (signal for number in self._setters.get(flag, []) for signal in templates[number].sets)
        return {signal for signal in sets if signal.flag == flag}

    def _crosses(self, flag: Flag) -> bool:
        return flag.source not in self._record.launch.target.queue_depths

    def _awaited(self, core: int) -> list[int] | None:
        """Give the cores whose signal a core's first wait lacks; None if no core has sent one that could reach it."""
        record, flag = self._record, self._flag(self._first_wait(core))
        mates = [
            other for other, item in enumerate(record.launch.cores) if item.block == record.launch.cores[core].block
        ]
        for signal in sorted(self._signals(flag)):
            for mate in mates:
                senders, receivers = self._router.parties(mate, signal)
                if core not in receivers:
                    continue
                if signal.route == "meeting" and 0 < signal.number < len(senders):
                    senders = [
                        other for other in senders if record.launch.cores[other].kind == record.launch.cores[core].kind
                    ]
                if (signal, senders[0]) not in self._late_senders:
                    counts = [len(self._sets(flag, record.steps_of(sender))) for sender in senders]
                    tried = any(len(self._sets(flag, record.rows_of(sender))) for sender in senders)
                    fewest = min(counts)
                    late = [sender for sender, count in zip(senders, counts, strict=True) if count == fewest]
                    self._late_senders[signal, senders[0]] = late if tried else []
                if late := self._late_senders[signal, senders[0]]:
                    return late
        return None

    def _chain(self, core: int) -> list[int]:
        """Follow a core's wait to the cores that hold it up, and give them, cause first; nothing if one trapped."""
        record, chain = self._record, [core]
        while record.instructions[row := self._first_wait(core)].waits and self._crosses(self._flag(row)):
            awaited = self._awaited(core)
            if awaited is None:
                # The signal may lie beyond where another core has stopped.
                block, kind, _ = record.launch.cores[core]
                others = [other for other in (*self._halted, *self._waits) if record.launch.cores[other].block == block]
                awaited = [other for other in others if record.launch.cores[other].kind != kind]
            if self._halted.intersection(awaited):
                return []
            if not awaited or any(other not in self._waits for other in awaited):
                break
            core = awaited[0]
            if core in chain:
                root = min(chain[chain.index(core) :])
                return [root, *(other for other in reversed(chain) if other != root)]
            chain.append(core)
        return chain[::-1]

    def _finding(self, chain: Sequence[int], cores: Sequence[int]) -> Symptom:
        record, row = self._record, self._first_wait(chain[0])
        if record.instructions[row].waits:
            flag = self._flag(row)
            if self._crosses(flag):
                reason, help = self._between_cores(row, flag, chain)
                advice = Advice(help)
            elif own := self._advisor.own_advice:
                reason, advice = own.for_deadlock(self._advisor, row, flag)
            else:
                reason, advice = self._within_core(row, flag)
        else:
            reason = "the other pipe never turns them over"
            advice = Advice(
                "the last product into these bytes and the last move out of them each need the Final phase, in turn"
            )
        spans: dict[tuple[Stack, str], Span] = {}
        for core in chain:
            for wait, setter in self._waits[core].items():
                span = span_of(record, wait, self._label(wait, setter, len(chain) > 1))
                spans.setdefault((span.stack, record.instructions[wait].pipe), span)
        stop = head(record, chain[0], record.launch.target.issue_pipe, record.steps)
        if stop is not None and record.instructions[stop].barrier:
            span = span_of(record, stop, "the program stops here, until every pipe has drained")
            spans.setdefault((span.stack, ""), span)
        message = f"{record.instructions[row].pipe} waits for ever for {self._wanted(row)}: {reason}"
        shown = [*spans.values(), *(advice.spans or ())][:_MAX_SPANS]
        finding = make(record, "deadlock", "error", message, advice.help, shown, cores, advice.edits)
        waits = (record.instructions[wait] for core in chain for wait in self._waits[core])
        return Symptom(finding, {flag for wait in waits for flag in wait.waits})

    def _wanted(self, row: int) -> str:
        if not self._record.instructions[row].waits:
            return "the unit flags of its accumulator"
        return flag_name(self._record.launch.target, self._flag(row))

    def _label(self, wait: int, setter: int | None, name_core: bool) -> str:
        record, core = self._record, int(self._record.core[wait])
        who = record.instructions[wait].pipe + (f" of core {core}" if name_core else "")
        waiting, verb = f"{who} waits for {self._wanted(wait)}", record.launch.target.words.set
        if setter is None:
            return waiting + f", and no {verb} is on its way" * bool(record.instructions[wait].waits)
        pipe, place = record.instructions[setter].pipe, self._advisor.line(record.instructions[setter].frame)
        ahead = head(record, int(record.core[setter]), pipe, record.steps)
        if ahead is None or ahead == setter:
            return f"{waiting}; {place} would {verb} it, but cannot run"
        obstacle = self._advisor.line(record.instructions[ahead].frame)
        return f"{waiting}; {place} would {verb} it, but {pipe} is stuck at {obstacle}"

    def _within_core(self, row: int, flag: Flag) -> tuple[str, Advice]:
        record = self._record
        sets = self._sets(flag, record.rows_of(int(record.core[row])))
        before = int((record.issued[sets] < record.issued[row]).sum())
        reason = f"it is set {counted(before, 'time')} before this, which is wait number {before + 1:,}"
        help = f"give each wait one earlier set, with the same pipes in the same order, and the same event{NO_EDIT}"
        return reason if before else "no set comes before this wait", Advice(help)

    def _lagging(self, senders: Sequence[int], flag: Flag) -> list[int]:
        """Give the senders that wait at the same call as a fellow which has sent the signal more often."""
        record = self._record
        counts = {core: len(self._sets(flag, record.rows_of(core))) for core in self._waits}
        stacks = {core: record.instructions[self._first_wait(core)].stack for core in self._waits}
        return [
            sender
            for sender in senders
            if any(
                stacks.get(mate) == stacks[sender] and counts[mate] > counts[sender]
                for mate in record.launch.block_mates(sender)
            )
        ]

    def _has_yet_to_run(self, core: int, wait: int) -> bool:
        """Say whether a core has not reached the end of the launch that a wait is in."""
        record = self._record
        steps = (record.instructions[step] for step in record.steps_of(core).tolist())
        ended = sum(step.between_launches and bool(step.sets) for step in steps)
        return core in record.unfinished_cores and ended <= int(record.launch_number[wait])

    def _between_cores(self, row: int, flag: Flag, chain: Sequence[int]) -> tuple[str, str]:
        launch = self._record.launch
        if flag == REQUESTS:
            return (
                "it serves until each vector core of its block has signed off, and one ended without registering",
                "let every vector core reach `REGIST_MATMUL_OBJ`, and only then return if it has no work",
            )
        awaited = self._awaited(chain[0])
        absent = [core for core in awaited or () if core not in self._waits]
        resident = launch.target.resident_blocks(launch.core_type)
        if absent and launch.block_dim > resident and self._has_yet_to_run(absent[-1], row):
            reason = f"it needs all {launch.block_dim} blocks, but only {resident} run at once on {launch.target.name}"
            return reason, f"a barrier over all cores needs a block_dim of at most {resident}"
        if absent:
            cores = listed(absent if len(absent) < 5 else [*absent[:3], f"{len(absent) - 3} more"])
            reason = f"core{'s' * (len(absent) > 1)} {cores} ended without sending the signal that it needs"
            return reason, "every sender must signal once for each wait, even a core that has no work to do"
        if lagging := self._lagging(awaited or (), flag):
            return (
                f"core {lagging[0]} never sends it, and it needs a signal from both vector cores",
                "every sender must signal once for each wait, even a core that has no work to do",
            )
        if len(chain) > 1 or awaited:
            return (
                "the cores are waiting for each other",
                "one of them must signal before it waits, as when priming a loop",
            )
        return (
            "no core signals it",
            "add the signal on the sending cores, and check that its id and mode match this wait",
        )

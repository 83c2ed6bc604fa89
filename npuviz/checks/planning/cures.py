"""Says which of a plan's changes cures which fault, and groups the changes into those of one finding each."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from npuviz.checks.clocks import ISSUER
from npuviz.checks.planning.model import Change, Model, Plan, Tried, flags_of
from npuviz.checks.planning.planner import Planned, Race, faults_of
from npuviz.checks.planning.simulation import Example, Fault
from npuviz.checks.rewriting import edits_for, in_words
from npuviz.isa.base import Flag
from npuviz.record.edits import Edit
from npuviz.record.launch import Launch
from npuviz.util.phrases import listed

_MAX_REASONS = 3
_LOOK_BACK = 64  # new statements before an access, among which its cure is sought


@dataclass(eq=False)
class Cure:
    """Changes that stand or fall together, and so make one finding."""

    rank: int  # of its first change in the plan
    changes: list[Change] = field(default_factory=list)
    cause: str = ""  # if the fault lies in the kernel's own sync
    help: str = ""
    edits: tuple[Edit, ...] = ()

    @property
    def only_removes(self) -> bool:
        return not any(change.added for change in self.changes)


class Cures:
    """With no plan, it has no cure for anything."""

    def __init__(self, planned: Planned | None = None) -> None:
        self._cure_of: dict[Fault, Change] = {}
        self._companions: list[list[Change]] = []
        self._model = planned.model if planned else None
        self._plan: Plan = planned.best.plan if planned else ()
        self._left = set(planned.best.outcome.faults if planned else ())
        if planned:
            self._attribute(*planned)

    def _attribute(self, model: Model, steps: Sequence[Tried], best: Tried) -> None:
        start = steps[0]
        cured = start.outcome.faults.keys() - best.outcome.faults.keys()
        for before, after in pairwise(steps):
            self._cure_of |= dict.fromkeys(
                cured & before.outcome.faults.keys() - after.outcome.faults.keys(), after.plan[-1]
            )
        mended = steps[-1]
        for fault in cured - self._cure_of.keys():
            example = mended.outcome.faults.get(fault, start.outcome.faults[fault])
            self._cure_of[fault] = self._nearest(model, fault, example)
        # What is added in place of lines that a mend took away is part of the same cure.
        brought = {fault: item for fault, item in mended.outcome.faults.items() if fault not in start.outcome.faults}
        self._companions = [[mended.plan[-1], self._nearest(model, *item)] for item in brought.items()]
        for mend in mended.plan:
            pipes = {flag[:2] for piece in mend.removed for op in model.sync_lines[piece] for flag in flags_of(op)}
            self._companions.append(
                [mend, *(change for change in best.plan if not change.is_mend and _pipes(change) & pipes)]
            )

    def _nearest(self, model: Model, fault: Fault, example: Example) -> Change:
        """Give the change that last made the pipe wait before the fault; if none did, the last before it at all."""
        own = self._new_steps[example.trace]
        stop = bisect_right(own, example.at, key=lambda step: step[0])
        trace, need = model.traces.all[example.trace], example.need
        start = need.at if need and need.trace == example.trace else -1
        lane = trace.ops[min(int(example.at), len(trace.ops) - 1)].lane if trace.ops else 0
        nearby = [step for step in own[max(0, stop - _LOOK_BACK) : stop] if step[0] > start]
        nearby = [step for step in nearby if step[1] != step[2] or step[1] == ISSUER or fault.sort == "one pipe"]

        def rank(step: tuple[float, int, int, Change]) -> tuple[bool, bool, float]:
            at, waiting, awaited, _ = step
            return (waiting, awaited) == (lane, fault.lane), waiting == lane and awaited != lane, at

        crossing = [step for step in nearby if (step[2] < 0) == (fault.sort == "handover")]
        return max(crossing or nearby, key=rank)[3] if nearby else self._plan[0]

    @cached_property
    def _new_steps(self) -> list[list[tuple[float, int, int, Change]]]:
        """By trace, the waits and barriers of the plan: where, on which lane, for which lane, and of which change."""
        model = self._model
        assert model
        owners = {id(addition): change for change in self._plan for addition in change.added}
        lanes = {pipe: lane for lane, pipe in enumerate(model.pipes)}
        return [
            [
                (at, op.lane, lanes.get(op.waits[0].source, -1) if op.waits else op.lane, owners[id(origin)])
                for at, op, _, _, origin in model.entries(self._plan, trace.number)
                if origin and not op.sets
            ]
            for trace in model.traces.all
        ]

    def for_race(self, race: Race) -> Change | None:
        faults = faults_of(self._model, race) if self._model else ()
        return next((self._cure_of[fault] for fault in faults if fault in self._cure_of), None)

    def is_for_a_warning(self, change: Change) -> bool:
        """Say whether no error needs a change."""
        return self._root(change) not in self._for_errors

    @cached_property
    def _for_errors(self) -> set[Change]:
        return {
            self._root(change) for fault, change in self._cure_of.items() if fault.sort not in ("hasty", "one pipe")
        }

    def for_flags(self, flags: Collection[Flag]) -> list[Change]:
        return [change for fault, change in self._cure_of.items() if fault.flag in flags]

    def grouped(self, shown: Iterable[Sequence[Change]]) -> dict[Change, Cure]:
        """Give each change's cure, given the changes that each finding would show.

        A change that no finding shows goes with the one that it serves, or with the first. So do two that rewrite
        the same line.
        """
        if not self._plan:
            return {}
        groups = [*self._companions, *([change, change.serves] for change in self._plan if change.serves)]
        shown = [own for own in shown if own]
        groups += map(list, shown)
        leader: dict[Change, Change] = {}

        def find(change: Change) -> Change:
            while (above := leader.get(change, change)) is not change:
                leader[change] = leader.get(above, above)
                change = above
            return change

        rewriters: dict[tuple[str, int], Change] = {}
        for change in self._plan:
            lines = {(edit.file, edit.line) for edit in self._edits([change]) if edit.action in ("replace", "delete")}
            groups += [[rewriters.setdefault(line, change), change] for line in lines]
        for own in groups:
            for change in own[1:]:
                leader[find(change)] = find(own[0])
        seen = dict.fromkeys(find(own[0]) for own in shown) or {find(self._plan[0]): None}
        leader |= {root: next(iter(seen)) for root in list(map(find, self._plan)) if root not in seen}
        cures: dict[Change, Cure] = {}
        for rank, change in enumerate(self._plan):
            cures.setdefault(find(change), Cure(rank)).changes.append(change)
        if not self._holds_in_order_of(list(cures.values())):
            cures = dict.fromkeys(cures, Cure(0, list(self._plan)))
        for cure in set(cures.values()):
            self._describe(cure)
        return {change: cures[find(change)] for change in self._plan}

    def _holds_in_order_of(self, cures: Sequence[Cure]) -> bool:
        """Findings' edits are made one finding after another, which may swap statements that go in the same place."""
        assert self._model
        cures = sorted(cures, key=lambda cure: all(map(self.is_for_a_warning, cure.changes)))
        plan = tuple(change for cure in cures for change in cure.changes)
        return plan == self._plan or self._model.tried(plan).outcome.faults.keys() <= self._left

    def _root(self, change: Change) -> Change:
        return self._root(change.serves) if change.serves else change

    @property
    def _launch(self) -> Launch:
        assert self._model
        return self._model.record.launch

    def _edits(self, changes: Sequence[Change]) -> tuple[Edit, ...]:
        insertions = [addition.insertion for change in changes for addition in change.added if addition.text]
        return edits_for(self._launch.language, insertions, [piece for change in changes for piece in change.removed])

    def _describe(self, cure: Cure) -> None:
        cure.edits = self._edits(cure.changes)
        mends = [change.why for change in cure.changes if change.is_mend]
        reasons = mends or [change.why for change in cure.changes if change.why and not change.serves]
        cure.cause = mends[0] if mends else ""
        reasons = list(dict.fromkeys(reasons))
        lead = f"{listed(reasons)}: " if 0 < len(reasons) <= _MAX_REASONS else ""
        cure.help = lead + in_words(self._launch, cure.edits)
        if len(cure.changes) == 2 and cure.changes[1].serves:
            cure.help += "; the last pair keeps the flag from being set again before it is taken"


def _pipes(change: Change) -> set[tuple[str, str]]:
    return {flag[:2] for addition in change.added for own in addition.ops for op in own[:1] for flag in flags_of(op)}

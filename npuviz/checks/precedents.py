"""Findings that a launch can take over from an earlier one, because the two took the very same steps.

A host often launches one small kernel again and again, and checking costs more than launching. Only findings that the
steps alone decide are taken over, and only where the new values give the other checks nothing to report.
"""

from collections import deque
from dataclasses import dataclass, fields, replace
from operator import attrgetter

from npuviz.checks import check, nans
from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM
from npuviz.record.finding import Findings
from npuviz.record.steps import Record

_MAX_STEPS = 2000  # beyond which the steps cost more than the checks
_MAX_KEPT = 16
_DECIDED_BY_STEPS = {"unneeded-sync", "unwritten", "overwritten", "invalid-instruction", "core-type", "unchecked"}
# The functions that compute an instruction's values are made anew for each launch.
_FOR_VALUES = ("compute", "flow", "resolve", "form", "moved_from", "element")
_described = attrgetter(*(field.name for field in fields(Instruction) if field.name not in _FOR_VALUES))


@dataclass
class _Precedent:
    steps: tuple[object, ...]
    is_checked: bool = False
    findings: Findings | None = None  # if they can be taken over


class Precedents:
    """A launch is checked for the sake of others only once it has come a second time."""

    def __init__(self) -> None:
        self._kept: deque[_Precedent] = deque(maxlen=_MAX_KEPT)

    def findings(self, record: Record) -> Findings | None:
        """Give None for a launch that has no precedent."""
        if len(record.instructions) > _MAX_STEPS or _may_depend_on_values(record):
            return None
        steps = _all_but_values(record)
        precedent = next((item for item in self._kept if item.steps == steps), None)
        if precedent is None:
            self._kept.appendleft(_Precedent(steps))
            return None
        if precedent.is_checked:
            return precedent.findings
        findings = check(record)
        precedent.is_checked = True
        if all(finding.kind in _DECIDED_BY_STEPS for finding in (*findings, *findings.silenced)):
            precedent.findings = findings
        return findings


def _may_depend_on_values(record: Record) -> bool:
    if record.cut_short or record.garbage.exposures or record.launch.overlaps or nans.arrays_with_nan(record):
        return True
    forms = record.rows.templates
    written = {access.array for form in forms for access in form.writes if access.memory == GM}
    may_be_polled = {access.array for form in forms if form.replies for access in form.reads if access.memory == GM}
    return not written.isdisjoint(may_be_polled)


def _all_but_values(record: Record) -> tuple[object, ...]:
    """Where an array lies on the device is left out: the steps' addresses count from its start."""
    rows = record.rows
    columns = (rows.number, rows.shift, record.core, record.issued, record.start, record.end, record.setter)
    return (
        record.steps,
        [column.tobytes() for column in columns],
        list(map(_described, rows.templates)),
        replace(record.launch, arrays=(), tables=()),
        [
            (array.name, array.data.size, array.dtype, array.shape, array.placed and array.placed._replace(address=0))
            for array in record.launch.arrays
        ],
        record.joint_setters,
        record.untaken_sets,
        record.unfinished_cores,
        record.bindings,
        record.remarks,
    )

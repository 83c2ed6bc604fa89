"""The ways in which one run can fail a puzzle, each put in words for the student."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from npuviz.api.run import Run, record_of
from npuviz.course.conditions import Condition
from npuviz.course.own_lines import StudentsCode, line_name, line_of
from npuviz.course.traffic import array_named, element_name, touches
from npuviz.course.wording import say
from npuviz.record.finding import Finding, source_line
from npuviz.util.errors import ArgumentError

_SENTENCE_ENDS = tuple(".!?。")


class Failure(NamedTuple):
    reason: str
    sentences: tuple[str, ...]
    step: int | None = None
    finding: int | None = None

    def after(self, *sentences: str) -> "Failure":
        return self._replace(sentences=(*sentences, *self.sentences))


def first_finding(run: Run, severity: str) -> Failure | None:
    """A comment that silences a finding does not hide it from a puzzle."""
    for index, finding in enumerate((*run.findings, *run.findings.silenced)):
        if finding.severity == severity:
            sentences = (f"{finding.message}.", *_whereabouts(run, finding))
            return Failure(finding.kind, sentences, finding=index if index < len(run.findings) else None)
    return None


def _whereabouts(run: Run, finding: Finding) -> list[str]:
    record = record_of(run)
    own_code = StudentsCode(record)
    spans = [span for span in finding.evidence.spans if span.stack][:2]
    sentences = []
    for frame in sorted({span.stack[own_code.lead(span.stack)] for span in spans}):
        code = source_line(record.launch.sources, frame.file, frame.line).strip()
        sentences.append(say("See line {line}: `{code}`.", line=line_name(record, frame), code=code))
    if len(record.launch.cores) > 1 and finding.cores:
        sentences.append(say("It happens on core {core}.", core=spans[-1].core if spans else finding.cores[0]))
    return sentences


def wrong_value(run: Run, expected: Mapping[str, ArrayLike], tolerance: float) -> Failure | None:
    for name, values in expected.items():
        shape = array_named(run, name).shape
        got = run.outputs[name].values.astype(np.float64)
        try:
            wanted = np.broadcast_to(np.asarray(values, np.float64), shape)
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"the puzzle's expected `{name}` must be numbers of shape {shape}: {error}") from None
        wrong = np.flatnonzero(~np.isclose(got, wanted, tolerance, tolerance, equal_nan=True))
        if not wrong.size:
            continue
        first = int(wrong[0])
        actual, right = _told_apart(got.flat[first], wanted.flat[first])
        text = "`{element}` is {actual}, but should be {right} ({wrong:,} of {size:,} elements are wrong)."
        element = element_name(run, name, first)
        sentences = [say(text, element=element, actual=actual, right=right, wrong=wrong.size, size=got.size)]
        step = int(touches(run, name, writes=True).last_step[first])
        sentences.append(_who_stored(run, step))
        if np.allclose(got, wanted, 1e-3, 0, equal_nan=True):
            text = "The differences may be only rounding, but this puzzle's tolerance is {tolerance:g}."
            sentences.append(say(text, tolerance=tolerance))
        if warning := first_finding(run, "warning"):
            sentences += [say("This warning may be the cause:"), *warning.sentences]
        return Failure("values", tuple(sentences), step if step >= 0 else None)
    return None


def _told_apart(first: float, second: float) -> tuple[str, str]:
    """Write two different numbers with enough digits to show it. Seventeen do for any."""
    pairs = ((f"{first:.{digits}g}", f"{second:.{digits}g}") for digits in range(6, 18))
    return next(pair for pair in pairs if pair[0] != pair[1])


def _who_stored(run: Run, step: int) -> str:
    record = record_of(run)
    if step < 0:
        return say("Nothing stored it.")
    if len(record.launch.cores) == 1:
        return say("Line {line} stored it.", line=line_of(record, step))
    return say("Line {line} stored it, on core {core}.", line=line_of(record, step), core=int(record.core[step]))


def broken_condition(run: Run, conditions: Sequence[Condition], *, values_are_right: bool) -> Failure | None:
    for condition in conditions:
        name = getattr(condition, "__name__", "condition")
        complaint, step = _complaint(name, condition(run))
        if not complaint:
            continue
        if complaint.endswith(_SENTENCE_ENDS):
            failure = Failure(name, (complaint,), step)
            return failure.after(say("The values are right.")) if values_are_right else failure
        text = "The values are right, but {complaint}." if values_are_right else "{complaint}."
        return Failure(name, (say(text, complaint=complaint),), step)
    return None


def _complaint(name: str, result: object) -> tuple[str, int | None]:
    """Read what a condition gave."""
    match result:
        case None:
            return "", None
        case bool() | np.bool_():
            return ("" if result else say("The condition `{name}` does not hold.", name=name)), None
        case str():
            return result, None
        case (str(complaint), None):
            return complaint, None
        case (str(complaint), int() | np.integer() as step):
            return complaint, int(step)
    raise ArgumentError(
        f"the condition `{name}` gave {result!r:.60}; it must give None, True, False, a complaint, "
        "or a complaint and a step"
    )

"""A puzzle, and the grading of an attempt. The verdict and the picture come from the same run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from npuviz.api.kernel import Kernel
from npuviz.api.run import Run, debugger_of, record_of
from npuviz.course.conditions import Condition, element_name, touches
from npuviz.debugger.commands.moves import GoToEnd, GoToStep
from npuviz.debugger.commands.questions import ShowFinding
from npuviz.debugger.views.still import prose
from npuviz.ui.jupyter.display import announce
from npuviz.util.errors import ArgumentError

_RANDOM_SCHEDULES = 3
_MAX_STEPS = 100_000  # puzzles are tiny, so an endless loop can be stopped early


class _Failure(NamedTuple):
    reason: str
    message: str
    step: int | None = None
    finding: int | None = None


@dataclass(frozen=True, repr=False)
class Verdict:
    """It displays as one sentence, and the debugger at the first wrong step."""

    reason: str  # empty on a pass; else a finding's kind, "values", "schedule", "answer" or a condition's name
    message: str
    run: Run

    @property
    def passed(self) -> bool:
        return not self.reason

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{'Passed' if self.passed else 'Not yet'}: {self.message}"

    def _ipython_display_(self) -> None:
        announce(repr(self), good=self.passed)
        if self.reason != "answer":  # the debugger would give it away
            self.run._ipython_display_()


@dataclass(frozen=True, repr=False)
class _Hints:
    hints: Sequence[str]

    def __repr__(self) -> str:
        return f"<{len(self.hints)} hints: display this in a notebook>"

    def _repr_html_(self) -> str:
        """Nest them, so that each opens only from the one before."""
        html = ""
        for number, hint in reversed(list(enumerate(self.hints, 1))):
            html = f"<details><summary>Hint {number} of {len(self.hints)}</summary><p>{prose(hint)}</p>{html}</details>"
        return html or "<p>This puzzle has no hints.</p>"


@dataclass(frozen=True, repr=False)
class Puzzle:
    """A task for a kernel.

    Attributes:
        title: a few words.
        inputs: takes a NumPy random generator, and gives the kernel's arguments by name.
        expected: takes those arguments by name, and gives the right contents of each output by name.
        block_dim: of the launch; None leaves it to a host wrapper, or else to the default.
        conditions: what must hold besides right values and no error or warning.
        hints: from gentle to plain.
        tolerance: the relative and absolute error allowed in a value.
        answer: if set, `check` must be given this word before it says more.
    """

    title: str
    inputs: Callable[[np.random.Generator], Mapping[str, Any]]
    expected: Callable[..., Mapping[str, ArrayLike]]
    block_dim: int | None = None
    conditions: Sequence[Condition] = ()
    hints: Sequence[str] = ()
    tolerance: float = 0.0
    answer: str | None = None

    def __repr__(self) -> str:
        return f"<npuviz.course.Puzzle {self.title!r}>"

    def hint(self) -> object:
        """Give the hints, which display one at a time."""
        return _Hints(self.hints)

    def check(self, kernel: Kernel, *, answer: str | None = None, seed: int | None = None) -> Verdict:
        """Grade a kernel on fresh random inputs, or on those of a seed."""
        if not isinstance(kernel, Kernel):
            raise ArgumentError(f"check takes a kernel, not {type(kernel).__name__}: is `@npuviz.kernel` missing?")
        arguments = self.inputs(np.random.default_rng(seed))
        expected = self.expected(**arguments)

        def launch(**options: Any) -> Run:
            return kernel.launch(args=arguments, block_dim=self.block_dim, max_steps=_MAX_STEPS, **options)

        run = launch()
        if self.answer is not None and str(answer).strip().lower() != self.answer.lower():
            return Verdict("answer", f"the answer is not {answer!r}.", run)
        failure = (
            _first_finding(run, "error")
            or self._wrong_value(run, expected)
            or _first_finding(run, "warning")
            or self._broken_condition(run)
        )
        for schedule in range(0 if failure else _RANDOM_SCHEDULES):
            shuffled = launch(schedule="random", seed=schedule)
            if wrong := self._wrong_value(shuffled, expected):
                run, failure = (
                    shuffled,
                    wrong._replace(reason="schedule", message=f"in another legal order, {wrong.message}"),
                )
                break
        if not failure:
            return Verdict("", "right on fresh inputs and in several legal orders, with no error or warning.", run)
        if failure.finding is not None:
            debugger_of(run).apply(ShowFinding(failure.finding))
        else:
            debugger_of(run).apply(GoToEnd() if failure.step is None else GoToStep(failure.step))
        return Verdict(failure.reason, failure.message, run)

    def _wrong_value(self, run: Run, expected: Mapping[str, ArrayLike]) -> _Failure | None:
        for name, values in expected.items():
            got = run.outputs[name].values.astype(np.float64)
            wanted = np.broadcast_to(np.asarray(values, np.float64), got.shape)
            wrong = np.flatnonzero(~np.isclose(got, wanted, self.tolerance, self.tolerance, equal_nan=True))
            if not wrong.size:
                continue
            first = int(wrong[0])
            step = int(touches(run, name, writes=True).last_step[first])
            cause = (
                f"Line {record_of(run).instructions[step].frame.line} stored it." if step >= 0 else "Nothing stored it."
            )
            message = (
                f"`{element_name(run, name, first)}` is {got.flat[first]:g}, but should be {wanted.flat[first]:g} "
                f"({wrong.size:,} of {got.size:,} elements are wrong). {cause}"
            )
            return _Failure("values", message, step if step >= 0 else None)
        return None

    def _broken_condition(self, run: Run) -> _Failure | None:
        for condition in self.conditions:
            if complaint := condition(run):
                message, step = (complaint, None) if isinstance(complaint, str) else complaint
                return _Failure(
                    getattr(condition, "__name__", "condition"), f"the values are right, but {message}.", step
                )
        return None


def _first_finding(run: Run, severity: str) -> _Failure | None:
    for index, finding in enumerate((*run.findings, *run.findings.silenced)):
        if finding.severity == severity:
            where = (
                f" (line{'s' * (len(finding.lines) > 1)} {', '.join(map(str, sorted(finding.lines[:2])))})"
                if finding.lines
                else ""
            )
            return _Failure(
                finding.kind, f"{finding.message}{where}.", finding=index if index < len(run.findings) else None
            )
    return None

"""A puzzle, and the grading of an attempt. The verdict and the picture come from the same run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from npuviz.api.arguments import is_array
from npuviz.api.kernel import Kernel
from npuviz.api.run import Run
from npuviz.course import attempts
from npuviz.course.conditions import Condition
from npuviz.course.failures import Failure, broken_condition, first_finding, wrong_value
from npuviz.course.verdict import Hints, Verdict, for_student
from npuviz.course.wording import say, translated
from npuviz.hosts.operators.operator import Operator
from npuviz.util.errors import ArgumentError, CompileError
from npuviz.util.numbers import real_number

Inputs: TypeAlias = Callable[[np.random.Generator], Mapping[str, Any]]

_RANDOM_SCHEDULES = 3


class _Case(NamedTuple):
    arguments: Mapping[str, Any]
    expected: Mapping[str, ArrayLike]
    sentences: list[str]  # that tell it from the puzzle's other cases


@dataclass(frozen=True, repr=False)
class Puzzle:
    """A task for a kernel or an operator.

    Attributes:
        title: a few words.
        inputs: takes a NumPy random generator, and gives the kernel's arguments by name.
        expected: takes copies of those arguments by name, and gives the right contents of each output by name.
        block_dim: of the launch; None leaves it to a host wrapper, or else to the default.
        conditions: what must hold besides right values and no error or warning.
        hints: from gentle to plain.
        tolerance: the relative and absolute error allowed in a value.
        answer: if set, `check` must be given this word before it says more.
        edge_cases: more functions like `inputs`, all tried at every check. Each may be paired with a sentence about it.
        rules: conditions that come before all else, because an attempt that breaks one is on the wrong track.
        panels: the parts of the debugger that a verdict displays, named as for `Run.panel`; all if left out.
    """

    title: str
    inputs: Inputs
    expected: Callable[..., Mapping[str, ArrayLike]]
    block_dim: int | None = None
    conditions: Sequence[Condition] = ()
    hints: Sequence[str] = ()
    tolerance: float = 0.0
    answer: str | None = None
    edge_cases: Sequence[Inputs | tuple[Inputs, str]] = ()
    rules: Sequence[Condition] = ()
    panels: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("conditions", "hints", "edge_cases", "rules", "panels"):
            given = getattr(self, name)
            if isinstance(given, str) or callable(given):  # one, and not a list of them
                object.__setattr__(self, name, (given,))
            elif isinstance(given, Iterator):  # which the first check would use up
                object.__setattr__(self, name, tuple(given))
        for function in (self.inputs, self.expected, *self.conditions, *self.rules):
            if not callable(function):
                raise ArgumentError(f"inputs, expected, conditions and rules must be functions, not {function!r:.60}")
        real_number("tolerance", self.tolerance, np.inf, allow_bool=True)

    def __repr__(self) -> str:
        return f"<npuviz.course.Puzzle {self.title!r}>"

    def hint(self) -> object:
        """Give the hints, which display one at a time."""
        return Hints(self.hints)

    def check(
        self, kernel: Kernel | Operator, *, answer: str | None = None, seed: int | None = None, fix: bool = False
    ) -> Verdict:
        """Grade an attempt on fresh random inputs, or on those of a seed.

        If the puzzle has hints, the debugger spells out repairs only with `fix`, which the last hint tells of.
        """
        attempts.admit(kernel)
        cases = self._cases(np.random.default_rng(seed))
        opening = []
        if self.answer is not None:
            if str(answer).strip().lower() != str(self.answer).strip().lower():
                return Verdict("answer", _wrong_answer(answer), self._launch(kernel, cases[0]))
            opening = [say("Your answer, {answer!r}, is right.", answer=self.answer)]
        run, failure = self._graded(kernel, cases)
        run = for_student(run, failure, offers_fix=fix or not self.hints)
        if failure:
            return Verdict(failure.reason, " ".join(failure.after(*opening).sentences), run, self.panels)
        praise = say("The kernel is right on fresh inputs and with other timings, and has no error or warning.")
        return Verdict("", " ".join([*opening, praise]), run, self.panels)

    def _cases(self, rng: np.random.Generator) -> list[_Case]:
        cases = []
        for given in (self.inputs, *self.edge_cases):
            inputs, *about = (given,) if callable(given) else given
            sentences = list(map(translated, about))
            arguments = _by_name("inputs", inputs(rng))
            copies = {
                name: deepcopy(value) if is_array(value) or isinstance(value, list) else value
                for name, value in arguments.items()
            }
            expected = _by_name("expected", self.expected(**copies))
            if numbers := [f"`{name} = {value}`" for name, value in arguments.items() if isinstance(value, Real)]:
                sentences.append(say("It fails with {numbers}.", numbers=", ".join(numbers)))
            cases.append(_Case(arguments, expected, sentences))
        return cases

    def _launch(self, kernel: Kernel | Operator, case: _Case, **options: Any) -> Run:
        try:
            return attempts.launch(kernel, case.arguments, self.block_dim, **options)
        except CompileError as error:
            remarks = attempts.advice_on(error) or case.sentences
            raise CompileError("\n".join([str(error), *remarks])) from error.__cause__

    def _graded(self, kernel: Kernel | Operator, cases: Sequence[_Case]) -> tuple[Run, Failure | None]:
        """Give the first run that fails; or if none does, the run on `inputs`."""
        runs = []
        for case in cases:
            runs.append(run := self._launch(kernel, case))
            if failure := broken_condition(run, self.rules, values_are_right=False):
                return run, failure
            if failure := self._failure(run, case):
                return run, failure.after(*case.sentences)
        for seed in range(_RANDOM_SCHEDULES):
            run = self._launch(kernel, cases[0], schedule="random", seed=seed)
            if failure := wrong_value(run, cases[0].expected, self.tolerance):
                luck = say("It is right only by luck, and goes wrong with other timings.")
                return run, failure._replace(reason="schedule").after(luck, *cases[0].sentences)
        return runs[0], None

    def _failure(self, run: Run, case: _Case) -> Failure | None:
        return (
            first_finding(run, "error")
            or wrong_value(run, case.expected, self.tolerance)
            or first_finding(run, "warning")
            or broken_condition(run, self.conditions, values_are_right=True)
        )


def _wrong_answer(answer: str | None) -> str:
    if answer is None or not str(answer).strip("? "):
        return say('Give your answer first, as `answer="..."` in the call of `check`.')
    return say("The answer is not {answer!r}.", answer=answer)


def _by_name(function: str, given: object) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise ArgumentError(f"the puzzle's `{function}` must give a dict by parameter name, not {type(given).__name__}")
    return given

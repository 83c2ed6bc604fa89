"""What a student sees of a puzzle: the verdict with its run, and the hints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from npuviz.api.run import Run, debugger_of, record_of
from npuviz.course.failures import Failure
from npuviz.course.own_lines import StudentsCode
from npuviz.course.playgrounds import show
from npuviz.course.wording import say, translated
from npuviz.debugger.commands.moves import GoToEnd, GoToStep
from npuviz.debugger.commands.questions import ShowFinding
from npuviz.debugger.views.still import prose
from npuviz.frontends.python.language import Python
from npuviz.record.finding import Finding, Findings
from npuviz.ui.jupyter.display import announce

# Their help names the lines to add even where it has no edit to offer.
_SYNC_KINDS = ("race", "deadlock", "flag-leak", "flag-overflow")

# A verdict cites lines, which JupyterLab does not number unless asked, and a notebook has no way to ask. So this draws
# the numbers. It leaves an editor that has its own, or that has left out lines which are far off the screen.
_EDITOR = ".jp-Notebook:has(.npuviz-verdict) .jp-CodeCell .cm-editor:not(:has(.cm-lineNumbers, .cm-gap))"
_LINE_NUMBERS = f"""<style>
{_EDITOR} .cm-content {{ counter-reset: npuviz-line; margin-left: 3ch; }}
{_EDITOR} .cm-line {{ counter-increment: npuviz-line; position: relative; }}
{_EDITOR} .cm-line::before {{
  content: counter(npuviz-line); position: absolute; right: 100%; white-space: pre; color: var(--jp-ui-font-color2);
}}
</style>"""


@dataclass(frozen=True, repr=False)
class Verdict:
    """It displays as a few sentences, and the debugger at the first wrong step."""

    reason: str  # empty on a pass; else a finding's kind, "values", "schedule", "answer" or a condition's name
    message: str
    run: Run
    panels: Sequence[str] = ()  # of the debugger; all of it if there are none

    @property
    def passed(self) -> bool:
        return not self.reason

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return say("Passed: {message}" if self.passed else "Not yet: {message}", message=self.message)

    def _ipython_display_(self) -> None:
        announce(repr(self), good=self.passed, style_sheet=_LINE_NUMBERS)
        if self.reason == "answer":  # the debugger would give it away
            return
        if self.panels:
            show(self.run, *self.panels)
        else:
            self.run._ipython_display_()


def for_student(run: Run, failure: Failure | None, *, offers_fix: bool) -> Run:
    """Give the run as a verdict shows it: at the failure, citing the student's lines, and perhaps with no repairs."""
    record = record_of(run)
    own_code = StudentsCode(record)

    def shown(finding: Finding) -> Finding:
        finding = replace(finding, evidence=replace(finding.evidence, own_code=own_code))
        if isinstance(record.launch.language, Python):  # the lessons write an event as a plain number
            finding = replace(finding, help=re.sub(r"\bEVENT_ID(\d)\b", r"\1", finding.help))
        if offers_fix or not (finding.edits or finding.kind in _SYNC_KINDS):
            return finding
        return replace(finding, help=say("The repair is yours to find, and the puzzle's hints lead to it."), edits=())

    run = Run(record, Findings(map(shown, run.findings), map(shown, run.findings.silenced)))
    debugger = debugger_of(run)
    debugger.show(replace(debugger.focus, offers_fix=offers_fix))
    if failure and failure.finding is not None:
        debugger.apply(ShowFinding(failure.finding))
    elif failure:
        debugger.apply(GoToEnd() if failure.step is None else GoToStep(failure.step))
    return run


@dataclass(frozen=True, repr=False)
class Hints:
    hints: Sequence[str]

    def __repr__(self) -> str:
        return say("<{count} hints: display this in a notebook>", count=len(self.hints))

    def _repr_html_(self) -> str:
        """Nest them, so that each opens only from the one before. The way to the repair is inside the last."""
        if not self.hints:
            return f"<p>{say('This puzzle has no hints.')}</p>"
        way_out = say(
            "Still stuck? Add `fix=True` to the call of `check`. If a flag or a barrier is at fault, "
            "the debugger then spells out the repair and offers its Fix button."
        )
        html = f"<p>{prose(way_out)}</p>"
        for number, hint in reversed(list(enumerate(self.hints, 1))):
            title = say("Hint {number} of {count}", number=number, count=len(self.hints))
            html = f"<details><summary>{title}</summary><p>{prose(translated(hint))}</p>{html}</details>"
        return html

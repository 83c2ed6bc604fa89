"""Findings about source that the vendor's compiler would reject, whether or not the launch ran it."""

from collections import defaultdict
from collections.abc import Iterator

from npuviz.checks.reported import MAX_SPANS, is_from_compiler, without_names
from npuviz.isa.base import Problem
from npuviz.record.finding import Finding, Span, make
from npuviz.record.steps import CoreRemark, Record


def findings(record: Record) -> Iterator[Finding]:
    """Leave out a line that broke a rule as it ran, since that finding knows the values too."""
    remarks = [item for item in record.remarks if is_from_compiler(item)]
    forms = record.forms[0] if remarks else ()
    told = {form.frame[:2] for form in forms if any(map(_is_broken_rule, form.problems))}
    groups: dict[Problem, list[CoreRemark]] = defaultdict(list)
    for item in remarks:
        problem, stack, _ = item.remark
        if problem.kind != "invalid-instruction":
            groups[problem].append(item)
        elif stack[0][:2] not in told:
            groups[without_names(problem)].append(item)
    for items in groups.values():
        problem = items[0].remark.problem
        spans: dict[tuple[str, int], Span] = {}
        for core, _, (other, stack, _) in items:
            spans.setdefault(stack[0][:2], Span(stack, core, None, f"likewise, {other.message}" if spans else "here"))
        shown, cores = [*spans.values()][:MAX_SPANS], [item.core for item in items]
        yield make(record, problem.kind, problem.severity, problem.message, problem.help, shown, cores)


def _is_broken_rule(problem: Problem) -> bool:
    return (problem.kind, problem.severity) == ("invalid-instruction", "error")

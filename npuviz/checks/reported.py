"""Findings that the instructions and the front ends have already worked out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from npuviz.isa.base import Problem, Stack
from npuviz.record.finding import Finding, Span, make, span_of
from npuviz.record.steps import CoreRemark, Record
from npuviz.util.phrases import counted

MAX_SPANS = 16


def problems(record: Record) -> Iterator[Finding]:
    """Report broken limits, in the words of their first occurrence. Lines that differ only in names share a finding."""
    forms, index = record.rows.templates, record.rows.number
    by_line: dict[tuple[Stack, str, str, int], tuple[Problem, list[int]]] = {}
    rejected = {item.remark.stack[0][:2] for item in record.remarks if is_from_compiler(item, "invalid-instruction")}
    for number, instruction in enumerate(forms):
        for place, problem in enumerate(instruction.problems):
            is_caution = problem.kind == "invalid-instruction" and problem.severity != "error"
            if is_caution and instruction.frame[:2] in rejected:
                continue
            rank = sum(earlier.kind == problem.kind for earlier in instruction.problems[:place])
            by_line.setdefault((instruction.stack, instruction.op, problem.kind, rank), (problem, []))[1].append(number)
    if not by_line:
        return
    by_form = np.argsort(index, kind="stable")
    bounds = np.searchsorted(index[by_form], np.arange(len(forms) + 1))
    by_cause = defaultdict(list)
    for problem, numbers in by_line.values():
        rows = np.sort(np.concatenate([by_form[bounds[number] : bounds[number + 1]] for number in numbers]))
        by_cause[without_names(problem)].append((problem, rows))
    for lines in by_cause.values():
        lines.sort(key=lambda line: record.issued[line[1][0]])
        problem = lines[0][0]
        spans: dict[Stack, Span] = {}
        for other, rows in lines:
            span = span_of(record, rows[0], f"likewise, {other.message}" if spans else "here")
            spans.setdefault(span.stack, span)
        cores = np.unique(record.core[np.concatenate([rows for _, rows in lines])]).tolist()
        more = len(spans) - MAX_SPANS
        message = problem.message + (f" ({counted(more, 'more line')} like it)" if more > 0 else "")
        finding = make(
            record, problem.kind, problem.severity, message, problem.help, [*spans.values()][:MAX_SPANS], cores
        )
        yield replace(finding, step=min(int(lines[0][1][0]), record.steps))


def without_names(problem: Problem) -> Problem:
    """A problem does not name the rule that it breaks, so two count as one if they are equal but for quoted names."""
    return replace(problem, message=re.sub("`[^`]*`", "", problem.message))


def is_from_compiler(item: CoreRemark, kind: str = "") -> bool:
    """Say whether a remark is about the source and not about a step. `uncompilable.py` reports those."""
    problem, stack, halts = item.remark
    return problem.kind in ([kind] if kind else ("invalid-instruction", "newer-cpp")) and bool(stack) and not halts


def remarks(record: Record) -> Iterator[Finding]:
    """Report traps, limits and misused queues once for each line, and the rest once for each kind."""
    groups: dict[tuple[Stack, str], list[CoreRemark]] = defaultdict(list)
    for item in filterfalse(is_from_compiler, record.remarks):
        problem, stack, halts = item.remark
        groups[stack if halts or problem.kind == "queue" else (), problem.kind].append(item)
    for items in groups.values():
        core, _, (problem, stack, _) = items[0]
        cores = [item.core for item in items]
        yield make(
            record,
            problem.kind,
            problem.severity,
            problem.message,
            problem.help,
            [Span(stack, core, None, "here")],
            cores,
        )


def unchecked(record: Record) -> Iterator[Finding]:
    if not record.has_values and record.works.any():
        message = (
            "with values=False, these checks were left out: `uninitialized`, `nan`, `overlap` with working space, and "
            "whether two cores that write the same bytes write the same values"
        )
        help = "launch once with values, at a smaller size if need be"
        yield make(record, "unchecked", "note", message, help, [], range(len(record.launch.cores)))


def empty_kernel(record: Record) -> Iterator[Finding]:
    if not record.instructions and not record.unfinished_cores:
        launch = record.launch
        settings = f"arch={launch.target.name!r} and core_type={launch.core_type!r}"
        message = f"`{launch.name}` issued no instruction on any core, with {settings}"
        help = "its `#if` guards may compile it to nothing for these; or its arguments leave it nothing to do"
        yield make(record, "empty-kernel", "warning", message, help, [], range(len(launch.cores)))

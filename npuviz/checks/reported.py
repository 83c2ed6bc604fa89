"""Findings that the instructions and the front ends have already worked out."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from npuviz.checks.finding import Finding, Span, make, span_of
from npuviz.engine.record import CoreRemark, Record
from npuviz.isa.base import Problem, Stack


def problems(record: Record) -> Iterator[Finding]:
    """Report broken limits: one finding per line and limit, in the words of its first occurrence."""
    distinct, index = record.distinct
    groups: dict[tuple[Stack, str, int], tuple[Problem, list[int]]] = {}
    for number, instruction in enumerate(distinct):
        for place, problem in enumerate(instruction.problems):
            rank = sum(earlier.kind == problem.kind for earlier in instruction.problems[:place])
            groups.setdefault((instruction.stack, problem.kind, rank), (problem, []))[1].append(number)
    for problem, numbers in groups.values():
        rows = np.flatnonzero(np.isin(index, numbers))
        spans = [span_of(record, int(rows[0]))]
        yield make(
            record, problem.kind, problem.severity, problem.message, problem.help, spans, record.core[rows].tolist()
        )


def remarks(record: Record) -> Iterator[Finding]:
    """Report traps, limits and notes."""
    groups: dict[tuple[Stack, str], list[CoreRemark]] = defaultdict(list)
    for item in record.remarks:
        groups[item.remark.stack if item.remark.halts else (), item.remark.problem.kind].append(item)
    for items in groups.values():
        core, _, (problem, stack, _) = items[0]
        cores = [item.core for item in items]
        yield make(
            record, problem.kind, problem.severity, problem.message, problem.help, [Span(stack, core, None)], cores
        )


def empty_kernel(record: Record) -> Iterator[Finding]:
    if not record.instructions and not record.unfinished_cores:
        launch = record.launch
        settings = f"arch={launch.target.name!r} and core_type={launch.core_type!r}"
        message = f"`{launch.name}` issued no instruction on any core, with {settings}"
        help = "its `#if` guards may compile it to nothing for these; or its arguments leave it nothing to do"
        yield make(record, "empty-kernel", "warning", message, help, [], range(len(launch.cores)))

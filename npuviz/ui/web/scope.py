"""Which of a run's steps a page holds, and the words that say so."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.isa.dtypes import Array
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number
from npuviz.util.phrases import counted

_MAX_NAMED = 6
_STEPS_PER_CORE = 8  # that a core counts as at least, since it has pictures of its own


def chosen_cores(focus: Focus, cores: object) -> list[int] | None:
    if cores is None:
        return None
    given = list(cores) if isinstance(cores, Iterable) and not isinstance(cores, str) else [cores]
    if not given:
        raise ArgumentError("cores is empty; leave it out to have them all")
    return list(dict.fromkeys(whole_number("a core", core, len(focus.record.launch.cores) - 1) for core in given))


def chosen_steps(focus: Focus, steps: object) -> range:
    total = focus.record.steps
    if steps is None:
        return range(total)
    try:
        window = range(total)[slice(steps.start, steps.stop, steps.step)] if isinstance(steps, slice | range) else None
    except (TypeError, ValueError):
        window = None
    if not window or window.step != 1:
        raise ArgumentError(f"steps must be some of the run's {total:,} in a row, as in range(100), not {steps!r:.60}")
    return window


def wanted_steps(focus: Focus, cores: list[int] | None, window: range, most: int) -> Iterator[tuple[int, Array]]:
    """Give cores with their steps, the most wanted first. Only the first is cut short, around the position."""
    blamed = (site.core for finding in focus.findings for site in finding.sites)
    order = chain([focus.core], cores) if cores else chain([focus.core], blamed, range(len(focus.record.launch.cores)))
    for number, core in enumerate(dict.fromkeys(order)):
        steps = focus.steps(core)
        steps = steps[slice(*steps.searchsorted([window.start, window.stop]))]
        if not number:
            first = max(0, min(int(steps.searchsorted(focus.position)) - most // 4, len(steps) - most))
            steps = steps[first : first + most]
        elif max(len(steps), _STEPS_PER_CORE) > most:
            return
        most -= max(len(steps), _STEPS_PER_CORE)
        yield core, steps


def _listed(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    names = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"core{'s' * (len(numbers) > 1)} {', '.join(names[:_MAX_NAMED])}{' and others' * (len(names) > _MAX_NAMED)}"


def described(focus: Focus, held: Mapping[int, Array]) -> str:
    """Say what a page holds, or nothing if that is every step of every core."""
    total, count = focus.record.steps, sum(map(len, held.values()))
    if count == total and len(held) == len(focus.record.launch.cores):
        return ""
    whole = sorted(core for core, steps in held.items() if len(steps) == len(focus.steps(core)))
    partial = sorted(core for core, steps in held.items() if 0 < len(steps) < len(focus.steps(core)))
    parts = [f"all of {_listed(whole)}"] if whole else []
    if len(partial) == 1:
        first, last = np.searchsorted(focus.steps(partial[0]), held[partial[0]][[0, -1]]) + 1
        parts.append(f"instructions {first:,} to {last:,} of core {partial[0]}")
    elif partial:
        parts.append(f"part of {_listed(partial)}")
    return f"{count:,} of the run's {counted(total, 'step')}{': ' * bool(parts)}{', and '.join(parts)}"

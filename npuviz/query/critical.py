"""The critical path: the chain of steps, each held up by the one before, that ends with the last."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.query.spans import Spans


def last_step(spans: Spans) -> int:
    """Of the steps that end last, give the last one of the first core."""
    record = spans.record
    tied = np.arange(np.searchsorted(spans.end, spans.end[-1]), record.steps)
    return int(tied[record.core[tied] == record.core[tied].min()][-1])


def path_to(spans: Spans, step: int) -> Array:
    """Give the steps that led to this one's ending when it did, in order."""
    record = spans.record
    before = np.full(record.steps, -1)
    known: set[int] = set()
    path = []
    while step >= 0:
        path.append(step)
        if (core := record.core.item(step)) not in known:
            known.add(core)
            steps = record.steps_of(core)
            steps = steps[np.argsort(record.issued[steps], kind="stable")]
            before[steps] = _held_up_by(spans, core, steps)
        step = min(before.item(step), step - 1)
    return np.array(path[::-1], np.int64)


def _held_up_by(spans: Spans, core: int, steps: Array) -> Array:
    """For a core's steps in program order: a release, else the pipe's previous step, else what delayed the issue."""
    record, target = spans.record, spans.record.launch.target
    previous, unblocker = np.full(len(steps), -1), np.full(len(steps), -1)
    pipes = record.pipe[steps]
    for pipe, depth in target.queue_depths.items():
        places = np.flatnonzero(pipes == pipe)
        previous[places[1:]] = steps[places[:-1]]
        unblocker[places[depth:]] = steps[places[:-depth]]  # it made room in the queue
    follows = np.flatnonzero(pipes[:-1] == target.issue_pipe)
    unblocker[follows + 1] = np.maximum(unblocker[follows + 1], steps[follows])
    # A block that waited for a free core starts as another ends.
    scalar = spans.scalar[steps]
    first = (spans.start[steps] - scalar).min()
    unblocker[0] = np.searchsorted(spans.end, first - target.costs.next_block_cycles, "right") - 1

    # Issue goes on at its own pace from the latest hold-up that it has not made good.
    # The scalar work for a step is done before the step is found to have no room.
    had_no_room = (unblocker >= 0) & (record.pipe[unblocker] != target.issue_pipe)
    had_no_room[0] = False
    pace = record.issued[steps] * target.costs.issue_cycles + np.cumsum(scalar) - scalar * ~had_no_room
    resumed = np.where(unblocker >= 0, spans.end[unblocker], first) - pace
    resumed[0] = first - pace[0]
    is_latest = resumed > np.r_[resumed[0] - 1, np.maximum.accumulate(resumed)[:-1]]
    issuer = unblocker[np.maximum.accumulate(np.where(is_latest, np.arange(len(steps)), 0))]

    queued = np.where((previous >= 0) & (spans.end[previous] >= spans.start[steps]), previous, issuer)
    return np.where(spans.releaser[steps] >= 0, spans.releaser[steps], queued)


def lengths(spans: Spans, path: Array) -> Array:
    """Give the cycles that each step adds to a path."""
    return np.diff(spans.end[path], prepend=spans.record.first_time)


class Parts(NamedTuple):
    """What the cycles that each step adds to a path are spent on. The rest is passing flags."""

    work: Array
    scalar: Array  # running the program and issuing instructions, up to this one
    cross_core: Array  # a signal's way from another core
    next_block: Array  # starting a block that waited for its place


def parts(spans: Spans, path: Array) -> Parts:
    record, whole = spans.record, lengths(spans, path)
    before = np.maximum(0, whole - (spans.end - spans.start)[path])
    is_new_core = np.r_[False, np.diff(record.core[path]) != 0] & (spans.releaser[path] < 0)
    next_block = np.minimum(before, record.launch.target.costs.next_block_cycles) * is_new_core
    own = whole - before
    return Parts(own * spans.works[path], before - next_block, own * spans.crosses[path], next_block)

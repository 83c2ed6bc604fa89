"""Picks the scheduler for a launch."""

from collections.abc import Callable
from typing import Any

from npuviz.engine.compiled import loop
from npuviz.engine.compiled.scheduler import CompiledScheduler, pipes_of
from npuviz.engine.compiled.windows import Windows
from npuviz.engine.plain_scheduler import PlainScheduler
from npuviz.engine.schedule import Schedule
from npuviz.engine.scheduler import Scheduler
from npuviz.engine.state import State
from npuviz.isa.base import Stream
from npuviz.record.launch import Launch


def new_scheduler(
    launch: Launch,
    open_stream: Callable[[int], Stream],
    state: State,
    max_steps: int,
    schedule: Schedule,
    windows: Windows | None,
) -> Scheduler[Any]:
    """The compiled one takes only the estimated order, and only programs that are given `windows`."""
    suits = schedule == Schedule() and len(pipes_of(launch)) <= loop.MAX_PIPES
    if windows and suits and (compiled := loop.load()):
        return CompiledScheduler(launch, open_stream, state, max_steps, compiled, windows)
    return PlainScheduler(launch, open_stream, state, max_steps, schedule)

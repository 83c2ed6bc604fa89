"""What the readers of each format fill in."""

import json
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple

from npuviz.formats.msprof.names import Kind
from npuviz.targets import Core
from npuviz.targets.costs import Costs
from npuviz.util.errors import SourceError


class Event(NamedTuple):
    """One execution of an instruction, one interval in which a pipe was busy, or a mark."""

    core: Core
    pipe: str
    op: str
    kind: Kind
    start: float
    end: float
    detail: str = ""
    pc: int = 0
    code: str = ""  # the call stack, as the file has it
    link: str = ""  # shared by a set and the waits that it ends, where the file says
    start_us: float = nan  # once `start` and `end` are in whole cycles
    end_us: float = nan


class InstructionTotal(NamedTuple):
    core: Core
    op: str
    pc: int
    pipe: str
    calls: int
    cycles: int
    running_us: float = nan
    detail: str = ""


class LineTotal(NamedTuple):
    core: Core
    file: str
    line: int
    calls: int
    cycles: int
    running_us: float = nan


@dataclass
class Capture:
    """All that is known about one launch of one operator."""

    events: list[Event] = field(default_factory=list)
    in_microseconds: bool = False  # the events' times; else they are cycles
    instructions: list[InstructionTotal] = field(default_factory=list)
    lines: list[LineTotal] = field(default_factory=list)
    counters: dict[Core, dict[str, float]] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    basis: str = ""  # of the events' times: "measured", "simulator", or what `own_basis` gave
    clock_mhz: float | None = None  # where a file states it

    @property
    def cores(self) -> set[Core]:
        return {row.core for rows in (self.events, self.instructions, self.lines) for row in rows} | set(self.counters)


def own_basis(costs: Costs) -> str:
    """Say, in a file that we write, where its times came from, so that they never pass for measurements."""
    return f"{'' if costs.calibrated else 'uncalibrated '}npuviz-{costs.basis}"


def json_in(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        is_cut = (
            error.pos >= len(text.rstrip()) or not text.rstrip().endswith(("}", "]")) or "Unterminated" in error.msg
        )
        cause = "is cut short" if is_cut and error.pos else "is damaged"
        raise SourceError(f"its JSON {cause} at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except (RecursionError, ValueError):
        raise SourceError("its JSON is nested too deeply, or holds too long a number") from None

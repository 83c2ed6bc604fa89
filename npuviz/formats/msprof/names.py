"""How msprof spells cores, pipes, flags and call stacks."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, TypeAlias

from npuviz.isa.base import OTHER_CORES, Flag, Frame, Stack
from npuviz.targets import Core
from npuviz.util.errors import SourceError

Kind: TypeAlias = Literal["work", "set", "wait", "barrier", "mark"]

_THEIRS = {"S": "SCALAR", "V": "VECTOR", "M": "CUBE", "FIX": "FIXP"}
_OURS = {theirs: ours for ours, theirs in _THEIRS.items()} | {
    "SCALARLDST": "S",
    "VEC": "V",
    "VEC0": "V",
    "VECTOR0": "V",
    "FIXPIPE": "FIX",
    "FIX_PIPE": "FIX",
    "FC": "FLOWCTRL",
}
_CORE = re.compile(r"(?<![a-z])core(\d{1,5})(?!\d)(?:\.(cube|vec)core([01])?(?!\d))?", re.IGNORECASE)
_SET = re.compile(r"H?SET_(FLAG|EVENT|INTRA_BLOCK|CROSS_CORE)", re.IGNORECASE)
_WAIT = re.compile(r"H?WAIT_(FLAG|EVENT|INTRA_BLOCK)", re.IGNORECASE)
_MARK = re.compile(r"MarkStamp\d+|Region\d+")
# The second spelling, with its typo, is the older chips'.
_FLAG = re.compile(r"(?:PIPE|pipe_type):(\w+),(?:TRIGGERPIPE|tr?igger_pipe):(\w+),(?:FLAGID|event_id):(-?\d{1,9})")
_COUNTER = re.compile(r"(?:sync_id|FLAGID):(-?\d{1,9})")
_LIBRARY = re.compile(r"/(tikcpp|tikcfw|ascendc/include|asc/(impl|include)|include/pto|\w+_compiler|tl_templates)/")


@lru_cache(maxsize=256)
def our_pipe(name: str) -> str:
    """Give a pipe the name that it has in a run. Those that runs do not have, such as FLOWCTRL, keep theirs."""
    name = name.strip().removeprefix("PIPE_")
    return _OURS.get(name.upper(), name)


def their_pipe(pipe: str) -> str:
    return _THEIRS.get(pipe, pipe)


def core_name(core: Core) -> str:
    return f"core{core.block}.{'cube' if core.kind == 'cube' else 'vec'}core{core.subblock}"


def names_a_core(text: str) -> bool:
    return bool(_CORE.search(text))


def core_named(text: str, pipes: Collection[str] = ()) -> Core:
    """Find "core3.veccore1" in a name. What it leaves out is taken to be 0, or is told from the pipes in use."""
    found = _CORE.search(text)
    block, unit, subblock = found.groups() if found else (0, None, 0)
    is_cube = unit.lower() == "cube" if unit else "V" not in pipes and any(p in pipes for p in ("M", "MTE1", "FIX"))
    return Core(int(block), "cube" if is_cube else "vector", int(subblock or 0))


def counted_core(block: int, name: str) -> Core:
    """Give the core that a board's counters call "cube0" or "vector1"."""
    found = re.fullmatch(r"(cube|vector)\s*([01]?)", name.strip().lower())
    if not found or not 0 <= block < 100_000:
        raise SourceError(f"block {block}, {name!r:.40} is not a core such as block 0, 'cube0' or 'vector1'")
    return Core(block, found[1], int(found[2] or 0))


@lru_cache(maxsize=4096)
def kind_of(op: str, pipe: str) -> Kind:
    if pipe in ("CACHEMISS", "USERMARK") or _MARK.fullmatch(op):
        return "mark"
    return "set" if _SET.match(op) else "wait" if _WAIT.match(op) else "barrier" if op.upper() == "BAR" else "work"


@lru_cache(maxsize=4096)
def flag_in(detail: str) -> Flag:
    """Read the flag of a set or a wait. One that names no pair of pipes is a counter between cores; -1 is unknown."""
    detail = detail.replace(" ", "")
    if found := _FLAG.search(detail):
        return Flag(our_pipe(found[1]), our_pipe(found[2]), int(found[3]))
    return Flag(OTHER_CORES, "", int(found[1]) if (found := _COUNTER.search(detail)) else -1)


def flag_detail(flag: Flag) -> str:
    if flag.source == OTHER_CORES:
        return f"sync_id:{flag.event},"
    source, target = ("VEC" if pipe == "V" else their_pipe(pipe) for pipe in flag[:2])
    return f"PIPE:{source},TRIGGERPIPE:{target},FLAGID:{flag.event},"


def place(text: str) -> Frame:
    file, _, line = text.strip().rpartition(":")
    return Frame(file, int(line), "") if re.fullmatch(r"\d{1,9}", line) else Frame(text.strip(), 0, "")


@lru_cache(maxsize=4096)
def stack_in(code: str) -> Stack:
    """Read a call stack, leaving out the inlined toolkit headers so that the user's own line comes first."""
    frames = tuple(place(line) for line in code.splitlines() if line.strip())
    return tuple(frame for frame in frames if not _LIBRARY.search(frame.file)) or frames

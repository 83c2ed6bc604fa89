"""Finds a small program's faults by trying every schedule. It shares no code with the engine or the checks."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

OVERLAPPING_PIPES = {"V", "MTE2", "MTE3"}


class Op(NamedTuple):
    """`kind` is work, set, wait, barrier, drain (a barrier on all pipes), signal or listen (between all cores)."""

    kind: str
    pipe: str
    flag: tuple = ()
    reads: frozenset = frozenset()  # of (memory, byte)
    writes: frozenset = frozenset()


@dataclass
class Faults:
    races: set = field(default_factory=set)  # of sorted pairs of (core, position)
    overflow: bool = False
    deadlock: bool = False
    leak: bool = False


def explore(programs):
    """An instruction starts, and later finishes. Two race if they conflict and can be under way together."""
    ops = {(core, at): op for core, program in enumerate(programs) for at, op in enumerate(program)}
    faults = Faults()
    stack = [(frozenset(), frozenset())]
    seen = set(stack)
    while stack:
        started, running = stack.pop()
        tokens = _tokens(ops, len(programs), started - running)
        faults.overflow |= any(count > 1 for (_, flag), count in tokens.items() if len(flag) == 3)
        faults.races |= {(a, b) for a in running for b in running if a < b and _conflict(ops, a, b)}
        moves = [(started, running - {one}) for one in running if _may_finish(ops, one, running)]
        for one, op in ops.items():
            if one not in started and _may_start(ops, one, started, running, tokens):
                lasts = op.kind in ("work", "set", "signal")
                moves.append((started | {one}, running | {one} if lasts else running))
        if not moves:
            faults.deadlock |= len(started) < len(ops)
            faults.leak |= len(started) == len(ops) and any(tokens.values())
        stack += (move for move in moves if move not in seen)
        seen.update(moves)
    return faults


def _tokens(ops, cores, finished):
    done = Counter((ops[one].kind, one[0], ops[one].flag) for one in finished if ops[one].flag)
    tokens = {}
    for kind, core, flag in list(done):
        if kind == "set":
            tokens[core, flag] = done["set", core, flag] - done["wait", core, flag]
        elif kind == "signal":
            rounds = min(done["signal", other, flag] for other in range(cores))
            tokens.update({(other, flag): rounds - done["listen", other, flag] for other in range(cores)})
    return tokens


def _earlier(ops, one, among):
    return [ops[other] for other in among if other[0] == one[0] and other[1] < one[1]]


def _may_start(ops, one, started, running, tokens):
    op = ops[one]
    waiting, busy = _earlier(ops, one, ops.keys() - started), _earlier(ops, one, running)
    if any(other.pipe in (op.pipe, "S") for other in waiting):
        return False
    # The program waits for what the scalar unit reads, but its writes take a while to be seen by the other pipes.
    if any(other.pipe == "S" and other.reads for other in busy):
        return False
    if op.kind == "drain":
        return not waiting and not busy
    if op.kind == "barrier":
        return all(other.pipe != op.pipe for other in busy)
    return op.kind not in ("wait", "listen") or tokens.get((one[0], op.flag), 0) > 0


def _may_finish(ops, one, running):
    return ops[one].kind == "work" or all(other.pipe != ops[one].pipe for other in _earlier(ops, one, running))


def _conflict(ops, one, other):
    a, b = ops[one], ops[other]
    shared = a.writes & (b.reads | b.writes) | b.writes & a.reads
    if one[0] != other[0]:
        return any(memory == "GM" for memory, _ in shared)
    return bool(shared) and (a.pipe != b.pipe or a.pipe in OVERLAPPING_PIPES)

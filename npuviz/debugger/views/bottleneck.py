"""One sentence on why a run takes as long as it does."""

import numpy as np
import xarray as xr

from npuviz.isa.dtypes import Array
from npuviz.query import critical, usage
from npuviz.query.spans import Spans
from npuviz.record.steps import Record
from npuviz.targets.words import ASCEND, Words
from npuviz.util.paths import short_name

_SATURATED = 0.8  # a pipe that has this much of the time, or of the critical path, sets the pace
_BALANCED = 0.8
_WORTH_SAYING = 0.1


def place(record: Record, file: str, line: int) -> str:
    """Name a line, and its file unless that is the kernel's own."""
    return f"line {line}" if file == next(iter(record.launch.sources), file) else f"{short_name(file)}:{line}"


def _pipe(lane: tuple[str, str, str], words: Words) -> str:
    name, kind, pipe = lane
    job = words.jobs.get(pipe, "")
    return (pipe if name == pipe else f"the {kind} core's {pipe}") + (f" ({job})" if job and job not in name else "")


def _costliest(spans: Spans, steps: Array, cycles: Array) -> tuple[Array, str]:
    """Of some steps, give those of the call with the most cycles, and words for its line if that is known."""
    record = spans.record
    forms, index = record.forms
    used, inverse = np.unique(index[steps], return_inverse=True)
    numbers: dict[tuple[str, int, str], int] = {}
    keys = [(*usage.working_frame(record, forms[at])[:2], forms[at].op) for at in used]
    sites = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    worst = int(np.bincount(sites[inverse], cycles).argmax())
    file, line, _ = list(numbers)[worst]
    return steps[sites[inverse] == worst], f" at {place(record, file, line)}" if line else ""


def _detail(spans: Spans, core: int, pipe: str, elapsed: int) -> str:
    """Say what a pipe spends its time on."""
    record = spans.record
    steps, issued = record.steps_of(core, pipe), record.steps_of(core)
    busy, stall = spans.busy[steps], spans.stall[steps]
    if pipe == record.launch.target.issue_pipe and spans.scalar[issued].sum() > busy.sum():
        worst, where = _costliest(spans, issued, spans.scalar[issued])
        return f", most of all with the code that leads up to `{record.instructions[worst[0]].op}`{where}"
    worst, where = _costliest(spans, steps, busy)
    is_telling = where or len(worst) < np.count_nonzero(busy)
    words = f", most of all with `{record.instructions[worst[0]].op}`{where}" if is_telling else ""
    if (lost := spans.contention[steps].sum() / busy.sum()) >= _WORTH_SAYING:
        words += (
            f", and loses {lost:.0%} of that to sharing the bandwidth to {record.launch.target.words.global_memory}"
        )
    if (lost := spans.conflicts[steps].sum() / busy.sum()) >= _WORTH_SAYING:
        words += f", and loses {lost:.0%} of that to bank conflicts"
    # Waits after its last work hold nothing up.
    waits = (spans.releaser[steps] >= 0) & (steps <= steps[busy > 0][-1])
    if stall[waits].sum() >= _WORTH_SAYING * elapsed:
        worst, where = _costliest(spans, steps[waits], stall[waits])
        releaser = int(spans.releaser[worst[spans.stall[worst].argmax()]])
        other = "" if record.core[releaser] == core else f"core {record.core[releaser]}'s "
        share = min(1, stall[waits].sum() / elapsed)
        words += f"; it stalls for {share:.0%}, longest for {other}{record.instructions[releaser].pipe}{where}"
    return words


def _on_path(cores: xr.Dataset, spans: Spans, path: Array) -> Array:
    """Give the share of the critical path that is the work of each core and pipe."""
    record, parts = spans.record, critical.parts(spans, path)
    scalar = parts.scalar * spans.scalar.any()  # a chip with no such costs only issues

    def work(pipe: str) -> Array:
        cycles = parts.work * (record.pipe[path] == pipe) + scalar * (pipe == record.launch.target.issue_pipe)
        return np.bincount(record.core[path], cycles, len(record.launch.cores))

    shares = np.column_stack([work(pipe) for pipe in cores["pipe"].values]) / critical.lengths(spans, path).sum()
    return np.asarray(shares.take(cores["core"].values, axis=0))


def _other_than_work(spans: Spans, path: Array) -> str:
    parts, whole = critical.parts(spans, path), critical.lengths(spans, path).sum()
    causes = {"signals between cores": parts.cross_core.sum(), "starting block after block": parts.next_block.sum()}
    cause = max(causes, key=causes.__getitem__)
    return cause if causes[cause] >= whole / 4 else "issuing instructions and passing flags"


def _pace(cores: xr.Dataset, spans: Spans | None, path: Array) -> tuple[str, str] | None:
    """Name what sets the pace, and give the evidence. That is the critical path if there is one, or else busy time."""
    busy, elapsed = np.nan_to_num(cores["busy"].values), np.nan_to_num(cores["elapsed"].values)
    if not busy.any():
        return None
    on_path = _on_path(cores, spans, path) if spans and len(path) else np.zeros_like(busy)
    pipes, kinds = cores["pipe"].values.tolist(), cores["kind"].values
    shares = {lane: on_path[kinds == lane[1], pipes.index(lane[2])].sum() for lane in usage.lanes(cores)}
    weights = on_path if on_path.any() else busy
    lane = max(shares, key=lambda lane: (shares[lane], busy[kinds == lane[1], pipes.index(lane[2])].max()))
    column = pipes.index(lane[2])
    row = int((weights[:, column] * (kinds == lane[1])).argmax())
    core, name = int(cores["core"].values[row]), _pipe(lane, spans.record.launch.target.words if spans else ASCEND)
    starting = cores.attrs.get("next_block_cycles", 0) if cores.attrs.get("waves", 1) > 1 else 0
    share = busy[row, column] / max(elapsed[row] + starting, busy[row, column])
    detail = _detail(spans, core, lane[2], int(elapsed[row])) if spans else ""
    evidence = f"is busy for {share:.0%} of core {core}'s time{detail}"
    if max(share, shares[lane]) >= _SATURATED:
        return name, f"it {evidence}"
    if not spans or not len(path):
        return "waiting", f"even the busiest pipe, {name}, {evidence.replace('for', 'for only', 1)}"
    if on_path.sum() < 0.5:
        return _other_than_work(spans, path), f"work is only {on_path.sum():.0%} of the critical path"
    leading = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
    turns = ", ".join(f"{lane[0]} {shares[lane]:.0%}" for lane in leading if shares[lane] >= _WORTH_SAYING / 2)
    return f"pipes that wait for each other ({turns} of the critical path)", f"{name} {evidence}"


def sentence(cores: xr.Dataset, spans: Spans | None, path: Array) -> str:
    """Judge the kernel's own time. No change to its code shortens the launch overhead."""
    unit = cores.attrs["unit"]
    if unit.startswith("random"):
        return 'A random schedule has no meaningful times; launch without `schedule="random"` to find the bottleneck.'
    if (pace := _pace(cores, spans, path)) is None:
        return "There is no bottleneck to name, as no pipe did any work."
    cause, evidence = pace
    opening = "As estimated" if unit.startswith("estimated") else f"In {unit}"
    if spans and (spans.record.cut_short or spans.record.steps < len(spans.record.instructions)):
        opening = f"The run did not finish; {opening.lower()} up to there"
    if (balance := usage.balance(cores)) < _BALANCED:
        cause = f"uneven load (the average core has work for {balance:.0%} of the time), and after it {cause}"
    return f"{opening}, the bottleneck is {cause}: {evidence}."

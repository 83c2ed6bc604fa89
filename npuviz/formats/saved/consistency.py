"""What the engine guarantees of a record, and a file has to prove."""

from collections.abc import Iterable, Sequence

import numpy as np

from npuviz.formats.saved.archive import Budget, Damaged
from npuviz.formats.saved.codecs import within
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.record.finding import Findings
from npuviz.record.launch import Launch
from npuviz.record.steps import Record

_PAGE_BYTES = 1024
_CORE_BYTES = 400  # of our own tables
_LATEST = 2**62


def check(record: Record, forms: Sequence[Instruction], index: Array, findings: Findings, budget: Budget) -> None:
    _check_launch(record.launch, budget)
    _check_rows(record)
    _check_instructions(record, forms, index, budget)
    cores, steps = range(len(record.launch.cores)), range(record.steps)
    _all_in(cores, "core", record.unfinished_cores, record.bindings, (item.core for item in record.remarks))
    _all_in(steps, "step", record.joint_setters)
    for step, setters in record.joint_setters.items():
        _all_in(range(step), "earlier step", setters)
    for setting in record.untaken_sets:
        _all_in(cores, "core", [setting.core])
        _all_in(steps, "step", setting.setters)
    for finding in (*findings, *findings.silenced):
        _all_in(cores, "core", finding.cores, (span.core for span in finding.evidence.spans))
        _all_in(steps, "step", (span.step for span in finding.evidence.spans if span.step is not None))
        _all_in(range(record.steps + 1), "step", [finding.step])
    arrays, final = record.launch.arrays, record.final_arrays
    if record.has_values:
        _insist(all(array.has_values for array in arrays), "an array has no values, though the run has")
    if final is not None:
        fits = list(map(len, final)) == [len(array.data) for array in arrays]
        _insist(fits and record.has_values, "the final arrays do not match the arguments")


def _insist(holds: object, otherwise: str) -> None:
    if not holds:
        raise Damaged(otherwise)


def _all_in(known: range | Sequence[object], what: str, *groups: Iterable[object]) -> None:
    for group in groups:
        for item in group:
            _insist(item in known, f"it refers to the {what} {item!r:.40}, and has none such")


def _check_launch(launch: Launch, budget: Budget) -> None:
    target = launch.target
    _insist(target.kinds, "the chip has no cores")
    _insist(target.costs.clock_mhz >= 1e-6, "the chip's clock is not above 0")
    _all_in(["mix", *target.kinds], "kind of core", [launch.core_type])
    per_block = sum(kind.per_mixed_block for kind in target.kinds.values()) if launch.core_type == "mix" else 1
    _insist(launch.block_dim <= target.max_block_dim, f"{launch.block_dim:,} blocks are more than the chip takes")
    budget.spend(launch.block_dim * per_block * _CORE_BYTES, f"its {launch.block_dim:,} blocks")
    if launch.sample:
        blocks = launch.sample.blocks
        _insist(len(blocks) == launch.block_dim and list(blocks) == sorted(set(blocks)), "its blocks are not in order")
        _all_in(range(min(launch.sample.grid_size, target.max_block_dim)), "block", blocks)
    for view in launch.views:
        _all_in(range(len(launch.arrays)), "array", [view.array])
        fits = view.offset_bytes + view.size_bytes <= launch.arrays[view.array].data.size
        _insist(fits, f"`{view.name:.40}` does not fit in its array")
    for name, memory in target.memories.items():
        budget.allow(64 * memory.size_bytes, f"cores with {memory.size_bytes:,} bytes of {name:.40}")
        _insist(
            name != GM and memory.size_bytes and not memory.size_bytes % _PAGE_BYTES, f"{name:.40} is not whole KiB"
        )
    for kind in target.kinds.values():
        _insist(kind.pipes and len(set(kind.pipes)) == len(kind.pipes), "a core has no pipes, or one twice")
        _all_in(list(target.memories), "memory", kind.memories)
        _all_in(list(target.queue_depths), "pipe", kind.pipes)
        _all_in(kind.pipes, "pipe", [target.issue_pipe])


def _check_rows(record: Record) -> None:
    rows, steps = len(record.instructions), record.steps
    columns = (record.core, record.issued, record.start, record.end, record.setter)
    _insist(all(len(column) == rows for column in columns), f"its columns do not all have {rows:,} rows")
    _insist(steps <= rows, f"it has {steps:,} steps, but only {rows:,} rows")
    within(record.core, 0, len(record.launch.cores) - 1, "a row's core")
    within(record.issued, 0, _LATEST, "a row's place in its program")
    within(record.start[steps:], -1, _LATEST, "the start of a row that did not complete")
    within(record.end[steps:], -1, -1, "the end of a row that did not complete")
    start, end = (within(times[:steps], 0, _LATEST, "a step's time") for times in (record.start, record.end))
    _insist((start <= end).all() and (np.diff(end) >= 0).all(), "its steps are not in order of time")
    _insist(((record.setter >= -1) & (record.setter < np.arange(rows))).all(), "a wait ends before its flag is set")


def _check_instructions(record: Record, forms: Sequence[Instruction], index: Array, budget: Budget) -> None:
    launch = record.launch
    target = launch.target
    kind_of_core = np.array([list(target.kinds).index(core.kind) for core in launch.cores])
    for number, kind in enumerate(target.kinds.values()):
        used = np.unique(index[kind_of_core[record.core] == number]).tolist()
        _all_in(kind.pipes, "pipe", {forms[at].pipe for at in used})
    waits = np.array([bool(instruction.waits) for instruction in forms], bool)
    _insist(waits[index[record.setter >= 0]].all(), "a row that is no wait has a setter")

    places = {(access.memory, access.peer, access.tile) for item in forms for access in item.accesses}
    _all_in([GM, *target.memories], "memory", {memory for memory, _, _ in places})
    mates = [core[1:] for core in target.cores("mix", 1)] if launch.core_type == "mix" else []
    _all_in([None, *mates], "other core", {peer for _, peer, _ in places})
    tiles = {tile for _, _, tile in places if tile}
    tiles.update(tile for bindings in record.bindings.values() for pair in bindings.values() for tile in pair)
    _all_in(list(target.memories), "memory", {tile.memory for tile in tiles})
    for tile in tiles:
        budget.allow(8 * (tile.rows or 1) * (tile.cols or 1), f"a tile of {tile.rows:,} by {tile.cols:,}")

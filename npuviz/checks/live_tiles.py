"""Tiles that are overwritten through another, or as working space, while their own contents are still wanted."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from npuviz.checks.advice import named
from npuviz.checks.tile_losses import NO_TILE, SCRATCH, Follower, Loss, Name, Naming, by_tensor, by_tile, working_space
from npuviz.isa.base import Instruction, Stack
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, REGISTERS
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record

# Loops repeat themselves, so a program's start shows nearly all that there is to see.
_MAX_STEPS_EACH, _MAX_STEPS = 20_000, 60_000
_MAX_ACCESSES = 2048  # distinct ones, in one program


class Overlaps(NamedTuple):
    findings: list[Finding]
    explained: set[Stack]  # the lines whose never-written bytes these findings account for


def overlaps(record: Record) -> Overlaps:
    """Give one finding for each pair of tiles."""
    found: dict[tuple[str, str, Stack], tuple[Loss, list[int]]] = {}
    exposed = {record.instructions[exposure.origin.step].stack for exposure in record.garbage.exposures}
    explained: set[Stack] = set()
    for loss, cores in _losses(record):
        writer, reader = record.instructions[loss.write.row], record.instructions[loss.row]
        is_scratch = loss.write.touch.name == SCRATCH
        if is_scratch and (reader.stack not in exposed or reader.stack in explained):
            continue  # garbage that goes nowhere is no fault
        explained.update([reader.stack] if is_scratch else [])
        cause = loss.read.name.text, loss.write.touch.name.text, writer.stack if is_scratch else ()
        found.setdefault(cause, (loss, []))[1].extend(cores)
    return Overlaps([_finding(record, loss, cores) for loss, cores in found.values()], explained)


def _losses(record: Record) -> Iterator[tuple[Loss, list[int]]]:
    """Compare tiles and whole buffers; then, within each of Ascend C's buffers, the tensors of one function."""
    for naming in (by_tile, by_tensor):
        for rows, cores, is_whole in _programs(record, _contested(record, naming)):
            for loss in Follower(record, rows, naming).losses(is_whole, _declared_views(record, cores[0])):
                yield loss, cores


def _contested(record: Record, naming: Naming) -> set[Name]:
    """Give the tiles and buffers in which two names, or a name and some working space, may share bytes."""
    extents: dict[Hashable, dict[Name, tuple[int, int]]] = defaultdict(dict)
    tiles: dict[Name, Name] = {}
    reached = {GM, REGISTERS}  # what another core writes is not in this core's program
    for form, (least, greatest) in zip(record.rows.templates, record.rows.shift_range, strict=True):
        reached.update(access.memory for access in form.writes if access.peer)
        names = [(naming(access), access) for access in form.reads + form.writes if access.tile]
        tiles.update((name, by_tile(access)) for name, access in names)
        for access in working_space(form) if naming is by_tile else ():
            names.append((SCRATCH._replace(address=access.address, rivals=access.memory), access))
        for name, access in names:
            if access.pattern.size_bytes and name != NO_TILE:
                own = (access.low + least, access.high + greatest) if form.element else (access.low, access.high)
                low, high = extents[name.rivals].get(name, own)
                extents[name.rivals][name] = min(low, own[0]), max(high, own[1])
    contested: set[Name] = set()
    for rivals in extents.values():
        furthest, end = NO_TILE, -inf
        for name, (low, high) in sorted(rivals.items(), key=lambda item: item[1]):
            if low < end:
                contested.update((name, furthest))
            if high > end:
                furthest, end = name, high
    return {tiles[name] for name in contested if name in tiles and tiles[name].rivals not in reached}


def _programs(record: Record, contested: Collection[Name]) -> Iterator[tuple[list[int], list[int], bool]]:
    """Give each distinct program's steps that matter, in its order; its cores; and whether that is all of them."""
    if not contested:
        return
    forms, index = record.forms
    memories = {name.rivals for name in contested}

    def matters(form: Instruction) -> bool:
        return (
            form.between_launches
            or bool(working_space(form))
            or any(by_tile(access) in contested for access in form.reads + form.writes)
            or any(access.memory in memories and not access.tile for access in form.writes)
        )

    is_followed = np.array([matters(form) for form in forms], bool)
    alike: dict[bytes, tuple[Array, list[int]]] = {}
    for core in range(len(record.launch.cores)):
        rows = record.steps_of(core)
        rows = rows[is_followed[index[rows]]]
        rows = rows[np.argsort(record.issued[rows])]
        alike.setdefault(index[rows[:_MAX_STEPS_EACH]].tobytes(), (rows, []))[1].append(core)
    budget = _MAX_STEPS
    for rows, cores in alike.values():
        followed = _within_limits(record, rows[: min(budget, _MAX_STEPS_EACH)])
        budget -= len(followed)
        if followed:
            yield followed, cores, len(followed) == len(rows)


def _within_limits(record: Record, rows: Array) -> list[int]:
    forms, index = record.forms
    seen: set[tuple[str, int, object]] = set()
    for first in np.sort(np.unique(index[rows], return_index=True)[1]).tolist():
        accesses = forms[index[rows[first]]].accesses
        seen.update((access.memory, access.address, access.pattern) for access in accesses if access.memory != GM)
        if len(seen) > _MAX_ACCESSES:
            return list(rows[:first].tolist())
    return list(rows.tolist())


def _declared_views(record: Record, core: int) -> set[tuple[str, str]]:
    return {key for key, tiles in record.bindings.get(core, {}).items() if any(tile.is_view for tile in tiles)}


def _finding(record: Record, loss: Loss, cores: list[int]) -> Finding:
    writer, reader = record.instructions[loss.write.row], record.instructions[loss.row]
    read, write = loss.read.access, loss.write.touch.access
    victim = f"`{loss.read.name.text}`"
    where = f"{read.memory} {max(read.low, write.low):#06x}..{min(read.high, write.high):#06x}"
    is_scratch = loss.write.touch.name == SCRATCH
    if not write.tile:
        means, help = "with its own working values", f"move {victim} clear of {where}, or pass a tmp operand"
    elif is_scratch and by_tile(write) == by_tile(read) and write.holder == read.holder:
        means, help = "with its own working values", f"let {named(writer)} work on a copy, or on a tmp of its own"
    else:
        name = (write.holder or write.tile).name if is_scratch else loss.write.touch.name.text
        means = f"through {'its working space ' * is_scratch}`{name}`"
        help = f"give `{name}` memory of its own, clear of {victim}"
    message = f"{named(writer)} overwrites {victim} {means}, and {named(reader)} reads {victim} afterwards"
    spans = [
        span_of(record, loss.write.row, f"{writer.pipe} writes {where}, where {victim} is still in use"),
        span_of(record, loss.row, f"{reader.pipe} reads that in place of what was put in {victim}"),
    ]
    return make(record, "overlap", "warning", message, help, spans, cores)

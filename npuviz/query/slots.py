"""Finds a core's tile buffers, and which of them take turns in one role, as ping and pong do.

Buffers of one shape share a role if the same kind of instruction fills them from the same source, and one line does
that for all of them, or their contents go on to the same use, or they are elements of one array. No name is special.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array, numpy_name
from npuviz.isa.operands import GM, Access, Tile
from npuviz.query.tiles import TileIndex, own_tile
from npuviz.record.steps import Record

Place = tuple[str, int, str, int, int]  # memory, address, dtype, rows, cols


def place_of(tile: Tile) -> Place:
    if tile.is_allocation:  # it is one buffer, whatever type it is read as
        return tile.memory, tile.address or 0, "bytes", 1, tile.size_bytes
    return tile.memory, tile.address or 0, numpy_name(tile.dtype), tile.rows, tile.cols


@dataclass(eq=False)
class Slot:
    """One tile-shaped stretch of a buffer, under whatever names."""

    tile: Tile  # as first used
    writers: list[Instruction] = field(default_factory=list)  # their forms, in order of first use
    readers: list[Instruction] = field(default_factory=list)
    group: "list[Slot]" = field(default_factory=list)  # those that share its role, itself among them
    write_parts: list[Array] = field(default_factory=list)  # rows, one array for each form
    read_parts: list[Array] = field(default_factory=list)

    @cached_property
    def place(self) -> Place:
        return place_of(self.tile)

    @cached_property
    def write_rows(self) -> Array:
        return np.unique(np.concatenate([np.zeros(0, np.int64), *self.write_parts]))

    @cached_property
    def read_rows(self) -> Array:
        return np.unique(np.concatenate([np.zeros(0, np.int64), *self.read_parts]))

    @property
    def label(self) -> str:
        """Name its place in its group: "ping", "pong", "slot 2"; nothing if it has no partner."""
        if len(self.group) < 2:
            return ""
        number = self.group.index(self)
        return ("ping", "pong")[number] if len(self.group) == 2 else f"slot {number}"

    def overlaps(self, other: "Slot") -> bool:
        start, other_start = self.place[1], other.place[1]
        return start < other_start + other.tile.size_bytes and other_start < start + self.tile.size_bytes


class Slots:
    def __init__(self, record: Record, core: int) -> None:
        self.by_place: dict[Place, Slot] = {}
        variables = TileIndex(record, core)
        for instruction, used_at in sorted(variables.forms, key=lambda use: record.issued[use[1]].min()):
            for access in instruction.reads:
                if slot := self._add(access):
                    slot.readers.append(instruction)
                    slot.read_parts.append(used_at)
            for access in instruction.writes + instruction.clobbers:
                if slot := self._add(access):
                    slot.writers.append(instruction)
                    slot.write_parts.append(used_at)
        for key in variables.variables:  # tiles that were given an address and never used
            tile = variables.at(key, 0)
            self.by_place.setdefault(place_of(tile), Slot(tile))
        self._states = _queue_states(record, core)
        self.groups = self._grouped()

    def queue_state(self, slot: Slot, position: int) -> str:
        """Give "free", "allocated", "queued" or "dequeued" for a queue's buffer, and nothing for any other."""
        steps, states = self._states.get(slot.place, ((), ()))
        done = bisect_left(steps, position)
        return states[done - 1] if done else "free" if states or self._is_unused_in_queue(slot) else ""

    def _is_unused_in_queue(self, slot: Slot) -> bool:
        return any(other.place in self._states for other in slot.group)

    def _add(self, access: Access) -> Slot | None:
        tile = own_tile(access)
        return self.by_place.setdefault(place_of(tile), Slot(tile)) if tile else None

    def of(self, access: Access) -> Slot | None:
        tile = own_tile(access)
        return self.by_place.get(place_of(tile)) if tile else None

    def _grouped(self) -> list[list[Slot]]:
        groups: list[list[Slot]] = []
        by_role: dict[Hashable, list[list[Slot]]] = defaultdict(list)
        for slot in self.by_place.values():
            roles = self._roles(slot)
            candidates = (group for role in roles for group in by_role[role][-4:])
            slot.group = next((group for group in candidates if self._fits(slot, group)), [])
            if not slot.group:
                groups.append(slot.group)
            slot.group.append(slot)
            for role in roles:
                if not any(group is slot.group for group in by_role[role][-4:]):
                    by_role[role].append(slot.group)
        return groups

    def _roles(self, slot: Slot) -> list[Hashable]:
        shape = (slot.tile.memory, *slot.place[2:])
        if _is_element(slot):
            return [(slot.tile.declared, slot.tile.name.rpartition("[")[0])]
        if not slot.writers:
            # Declared together with a buffer that is used: this core's share was too small to reach it.
            return [(shape, slot.tile.declared, slot.tile.name.partition("[")[0])]
        writer = slot.writers[0]
        sources = tuple(
            access.array if access.memory == GM else id(source.group)
            for access in writer.reads
            if (source := self.of(access) or slot) is not slot or access.memory == GM
        )
        roles: list[Hashable] = [
            (shape, sources, writer.stack),
            (shape, slot.tile.declared, slot.tile.name.partition("[")[0]),
        ]
        if slot.readers:
            reader = slot.readers[0]
            operand = [self.of(access) for access in reader.reads].index(slot)
            targets = tuple(access.array for access in reader.writes)
            roles.append((shape, sources, writer.op, reader.pipe, operand, targets))
        return roles

    def _fits(self, slot: Slot, group: list[Slot]) -> bool:
        """Buffers that overlap, that one instruction uses together or that different arrays fill do not take turns."""
        if _is_element(slot):
            return True
        partners = {self.of(access) for use in slot.writers[:8] + slot.readers[:8] for access in use.accesses}
        same_source = not slot.writers or _filled_by(slot) == _filled_by(group[0])
        return same_source and not any(other in partners or slot.overlaps(other) for other in group[-16:])


def _is_element(slot: Slot) -> bool:
    """Say whether it is one of a queue's buffers, or of an array of Ascend C's, which leaves no doubt of its role."""
    return slot.tile.is_allocation and slot.tile.name.endswith("]")


def _queue_states(record: Record, core: int) -> dict[Place, tuple[list[int], list[str]]]:
    """For each of a queue's buffers: the steps at which it changes state, and the states that they leave it in."""
    forms, index = record.forms
    steps = record.steps_of(core)
    found: dict[Place, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    places = [form.slot and place_of(form.slot.buffer) for form in forms]
    for step, number in zip(steps.tolist(), index[steps].tolist(), strict=True) if any(places) else ():
        if (change := forms[number].slot) and (place := places[number]):
            found[place][0].append(step)
            found[place][1].append(change.state)
    return dict(found)


def _filled_by(slot: Slot) -> list[tuple[str, list[int]]]:
    return [(writer.op, [access.array for access in writer.reads]) for writer in slot.writers[:1]]

"""A core's tiles as cards, with ping beside pong, and the data that is on its way between them."""

from collections.abc import Iterator
from itertools import islice
from os.path import commonprefix

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import heat
from npuviz.debugger.views.pipes import Activity, Data, activities, part_name
from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM, Access, Tile
from npuviz.query.slots import Slot, Slots
from npuviz.record.steps import Record

_MAX_GROUPS, _MAX_SLOTS = 48, 8


def group_name(group: list[Slot]) -> str:
    """Give what the names in a group have in common: "x" for xPing and xPong."""
    names = [slot.tile.name for slot in group]
    if len(set(names)) == 1:
        return names[0]
    stem = commonprefix(names)  # noqa: RUF071 (these are not paths)
    for word in ("ping", "pong"):
        if names[0].lower().startswith(word, len(stem) - 1):
            stem = stem[:-1]
    return stem.rstrip("[_.'\"")


def _arrays(record: Record, instructions: list[Instruction], written: bool) -> list[str]:
    accesses = (access for item in instructions for access in (item.writes if written else item.reads))
    indices = dict.fromkeys(access.array for access in accesses if access.memory == GM)
    return [record.launch.arrays[index].name for index in indices if 0 <= index < len(record.launch.arrays)]


def _shown(slots: Slots) -> list[list[Slot]]:
    return [group[:_MAX_SLOTS] for group in slots.groups[:_MAX_GROUPS]]


def _key(slot: Slot) -> str:
    return " ".join(map(str, slot.place))


def _scratch_ends(record: Record) -> dict[str, int]:
    """Give, by memory, the end of what instructions take for themselves, outside any tile."""
    ends: dict[str, int] = {}
    for access in (
        access for form in record.rows.templates if form.works for access in form.clobbers if not access.tile
    ):
        ends[access.memory] = max(ends.get(access.memory, 0), access.high)
    return ends


def layout(focus: Focus) -> Data:
    """Give what does not change while stepping on one core."""
    record, slots = focus.record, focus.derived(Slots, focus.core)
    target = record.launch.target
    order = target.kinds[record.launch.cores[focus.core].kind].memories
    memories = []
    for name in order:
        mine = sorted(
            (slot.place[1], slot.tile.size_bytes, _key(slot))
            for slot in slots.by_place.values()
            if slot.place[0] == name
        )
        used, reach = 0, 0
        for address, size_bytes, _ in mine:
            used += max(0, address + size_bytes - max(address, reach))
            reach = max(reach, address + size_bytes)
        if mine or name == order[0]:
            scratch_end = focus.derived(_scratch_ends).get(name, 0)
            sizes = {"size": target.memories[name].size_bytes, "used": used, "reach": reach, "scratch_end": scratch_end}
            memories.append({"name": name, **sizes, "tiles": mine[:512]})
    groups = [
        {
            "memory": group[0].tile.memory,
            "from": _arrays(record, [item for slot in group for item in slot.writers if not item.atomic], False),
            "to": _arrays(record, [item for slot in group for item in slot.readers], True),
            "slots": [{"key": _key(slot), "label": slot.label, "address": f"{slot.place[1]:#06x}"} for slot in group],
        }
        for group in sorted(
            _shown(slots),
            key=lambda group: order.index(group[0].tile.memory) if group[0].tile.memory in order else len(order),
        )
    ]
    not_shown = len(slots.by_place) - sum(map(len, _shown(slots)))
    return {"memories": memories, "groups": groups, "not_shown": not_shown}


def _latest(rows: np.ndarray, position: int) -> int:
    done = int(np.searchsorted(rows, position))
    return int(rows[done - 1]) if done else -1


def _upcoming(rows: np.ndarray, position: int) -> float:
    done = int(np.searchsorted(rows, position))
    return int(rows[done]) if done < len(rows) else np.inf


def _tile_now(focus: Focus, slots: Slots, slot: Slot, now: list[Activity]) -> Tile:
    """Give the name and valid region that a slot was last used with."""
    row = max(_latest(slot.write_rows, focus.position), _latest(slot.read_rows, focus.position))
    used_by = [focus.record.instructions[row]] if row >= 0 else [item.instruction for item in now]
    return next(
        (access.tile for item in used_by for access in item.accesses if access.tile and slots.of(access) is slot),
        slot.tile,
    )


def _use(slots: Slots, slot: Slot, instruction: Instruction) -> tuple[str, str] | None:
    """Say how an instruction uses a slot: its state, and the words for it."""
    moves = (
        len({access.memory for access in instruction.accesses}) > 1 and len(instruction.reads) - instruction.atomic == 1
    )
    if any(slots.of(access) is slot for access in instruction.writes + instruction.clobbers):
        return "write", "fills" if moves else "computes"
    if any(slots.of(access) is slot for access in instruction.reads):
        return "read", "drains" if moves else "reads"
    return None


def _card(focus: Focus, slots: Slots, slot: Slot, now: list[Activity]) -> Data:
    tile, position = _tile_now(focus, slots, slot, now), focus.position
    picture = heat.thumbnail(focus, tile)
    users = [
        {"pipe": item.instruction.pipe, "state": use[0], "verb": use[1], "progress": item.progress}
        for item in now
        if (use := _use(slots, slot, item.instruction))
    ]
    next_read = _upcoming(slot.read_rows, position)
    is_needed = next_read < np.inf and next_read <= _upcoming(slot.write_rows, position)
    was_read = _latest(slot.read_rows, position) > _latest(slot.write_rows, position)
    is_written = picture.get("any", _latest(slot.write_rows, position) >= 0)
    rest = "unwritten" if not is_written else "free" if was_read and not is_needed else "full"
    return {
        "name": tile.name,
        "picture": picture,
        "users": users,
        "rest": rest,
        "in_queue": slots.queue_state(slot, position),
        "fill": _latest(slot.write_rows, position),
    }


def _flows(focus: Focus, slots: Slots, now: list[Activity]) -> Iterator[Data]:
    def end(access: Access) -> Data:
        slot = slots.of(access)
        return (
            {"slot": _key(slot)} if slot else {"part": part_name(focus.record, access) if access.memory == GM else ""}
        )

    for item in now:
        instruction = item.instruction
        for source in instruction.reads if instruction.writes else ():
            if end(source) != end(instruction.writes[0]):
                yield {"pipe": instruction.pipe, "from": end(source), "to": end(instruction.writes[0])}


def _selected(focus: Focus, slots: Slots) -> Slot | None:
    """Give the slot that the user picked, or else the one that was written last."""
    shown = list(islice(slots.by_place.values(), 4096))
    picked = next((slot for slot in shown if _key(slot) == focus.tile), None)
    return picked or max(shown, key=lambda slot: _latest(slot.write_rows, focus.position), default=None)


def cards(focus: Focus) -> Data:
    slots = focus.derived(Slots, focus.core)
    now = [item for item in activities(focus, focus.core) if item.is_work]
    shown = None if focus.lens.subject else _selected(focus, slots)
    return {
        "cards": {_key(slot): _card(focus, slots, slot, now) for group in _shown(slots) for slot in group},
        "flows": list(_flows(focus, slots, now)),
        "selected": _key(shown) if shown else None,
        "pinned": shown is not None and _key(shown) == focus.tile,
        "last": focus.last_step(),
    }


def selected(focus: Focus) -> tuple[Tile, str] | None:
    """Give the tile for the heat map, and where its contents came from."""
    slots = focus.derived(Slots, focus.core)
    slot, origin = _selected(focus, slots), ""
    if slot and (row := _latest(slot.write_rows, focus.position)) >= 0:
        writer = focus.record.instructions[row]
        parts = [part_name(focus.record, access) for access in writer.reads if access.memory == GM]
        origin = f"holds {parts[0]}" if parts else f"from {writer.op}, line {writer.frame.line}"
    return (_tile_now(focus, slots, slot, []), origin) if slot else None

"""A picture of the chip: its buffers with their sizes, and the pipes between them."""

from npuviz.query.focus import Focus
from npuviz.views.pipes import Data, activities, block_mates

_MAX_CORES = 144

# On a sheet of 800 by 250. Boxes are (left, top, width, height); a path is (pipe, points, where its label goes).
_SHEETS: dict[str, Data] = {
    "vector": {
        "frame": (128, 4, 664, 92),
        "memories": {"UB": (232, 30, 150, 54)},
        "units": {"V": ((452, 34, 96, 46), "vector maths"), "S": ((562, 34, 62, 46), "issues")},
        "paths": [
            ("MTE2", [(84, 44), (232, 44)], (176, 44)),
            ("MTE3", [(232, 72), (84, 72)], (176, 72)),
            ("V", [(382, 47), (452, 47)], None),
            ("V", [(452, 67), (382, 67)], None),
        ],
    },
    "cube": {
        "frame": (128, 104, 664, 142),
        "memories": {
            "L1": (212, 130, 70, 76),
            "L0A": (352, 128, 62, 36),
            "L0B": (352, 172, 62, 36),
            "L0C": (548, 172, 76, 36),
        },
        "units": {"M": ((448, 136, 68, 64), "matmul"), "S": ((562, 118, 62, 40), "issues")},
        "paths": [
            ("MTE2", [(84, 168), (212, 168)], (166, 168)),
            ("MTE1", [(282, 146), (352, 146)], (314, 168)),
            ("MTE1", [(282, 190), (352, 190)], None),
            ("M", [(414, 146), (448, 146)], None),
            ("M", [(414, 190), (448, 190)], None),
            ("M", [(516, 190), (548, 190)], None),
            ("FIX", [(586, 208), (586, 228), (84, 228)], (383, 228)),
        ],
    },
}


def diagram(focus: Focus) -> Data:
    """Give what does not change while stepping."""
    launch = focus.record.launch
    target = launch.target
    return {
        "name": target.name.upper(),
        "arrays": [array.name for array in launch.arrays],
        "sizes": {name: memory.size_bytes // 1024 for name, memory in target.memories.items()},
        "kinds": {
            name: _SHEETS[name] | {"count": kind.count} for name, kind in target.kinds.items() if name in _SHEETS
        },
    }


def lights(focus: Focus) -> Data:
    """Give, for each kind of core, what the one in focus is doing and which pipe each of the others is busy on."""
    launch = focus.record.launch
    kinds: Data = {name: {"pipes": {}, "memories": {}, "cores": [], "core": None} for name in launch.target.kinds}
    for core in range(min(len(launch.cores), _MAX_CORES)):
        busy = [item.instruction.pipe for item in activities(focus, core) if item.is_work]
        kinds[launch.cores[core].kind]["cores"].append({"core": core, "pipe": busy[-1] if busy else None})
    for core in [focus.core, *block_mates(launch, focus.core)]:
        kind = kinds[launch.cores[core].kind]
        if kind["core"] is not None:
            continue
        kind["core"] = core
        for item in activities(focus, core):
            if item.is_work or item.is_blocked:
                kind["pipes"][item.instruction.pipe] = "waits" if item.is_blocked else "works"
            for access in item.instruction.accesses if item.is_work else ():
                kind["memories"][access.memory] = item.instruction.pipe
    return kinds

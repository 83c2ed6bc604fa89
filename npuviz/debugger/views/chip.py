"""A picture of the chip: its buffers with their sizes, and the pipes between them."""

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data, activities

_MAX_CORES = 144


def diagram(focus: Focus) -> Data:
    """Give what does not change while stepping."""
    launch = focus.record.launch
    target = launch.target
    return {
        "name": target.name.upper(),
        "global": target.words.global_memory,
        "arrays": [array.name for array in launch.arrays],
        "sizes": {name: memory.size_bytes // 1024 for name, memory in target.memories.items()},
        "kinds": {
            name: {**sheet, "count": target.kinds[name].count}
            for name, sheet in target.words.sheets.items()
            if name in target.kinds
        },
    }


def lights(focus: Focus) -> Data:
    """Give, for each kind of core, what the one in focus is doing and which pipe each of the others is busy on."""
    launch = focus.record.launch
    kinds: Data = {name: {"pipes": {}, "memories": {}, "cores": [], "core": None} for name in launch.target.kinds}
    for core in range(min(len(launch.cores), _MAX_CORES)):
        busy = [item.instruction.pipe for item in activities(focus, core) if item.is_work]
        kinds[launch.cores[core].kind]["cores"].append({"core": core, "pipe": busy[-1] if busy else None})
    for core in [focus.core, *launch.block_mates(focus.core)]:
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

"""What findings and views call a chip's parts, and how they draw it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Words:
    """All of it is plain JSON, so that a saved run carries it."""

    global_memory: str
    flag: str  # what one pipe hands another
    set: str  # the act of handing it over
    was_set: str  # its participle
    jobs: Mapping[str, str]  # by pipe: a word or two for its lane
    hues: Mapping[str, str]  # by pipe: one of the palette's
    uninitialized_help: str
    unwritten_help: str
    # Where flags are bits of the working instructions: by source and then target pipe, the bits that set and that wait.
    flag_bits: Mapping[str, Mapping[str, Any]]
    # By kind of core, on a sheet of 800 by 250. A box is (left, top, width, height); a path is (pipe, points, where its
    # label goes).
    sheets: Mapping[str, Mapping[str, Any]]


ASCEND = Words(
    global_memory="GM",
    flag="flag",
    set="set",
    was_set="set",
    jobs={
        "S": "scalar",
        "MTE2": "load",
        "MTE1": "L1 to L0",
        "V": "vector",
        "M": "matmul",
        "FIX": "L0C out",
        "MTE3": "store",
    },
    hues={"S": "grey", "MTE2": "sky", "MTE1": "blue", "V": "green", "M": "orange", "FIX": "yellow", "MTE3": "purple"},
    uninitialized_help=(
        "check that its address and valid region match what was loaded or computed, or fill the tile first"
    ),
    unwritten_help="if it is an output, check the lengths against block_dim, and that the last tile is not dropped",
    flag_bits={},
    sheets={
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
    },
)

"""The control registers of the four stages, as the Pynq design maps them."""

from typing import NamedTuple

from npuviz.util.errors import ArgumentError
from npuviz.vta.chip import COMPUTE, FETCH, LOAD, STAGES, STORE

START, AUTO_RESTART = 0x01, 0x81


class Register(NamedTuple):
    stage: str
    offset: int

    @property
    def address(self) -> int:
        return 0x43C00000 + 0x1000 * STAGES.index(self.stage) + self.offset


CONTROLS = {stage: Register(stage, 0) for stage in STAGES}
COUNT, STREAM, DONE = Register(FETCH, 0x10), Register(FETCH, 0x18), Register(COMPUTE, 0x18)
BASES = {
    "INP": Register(LOAD, 0x10),
    "WGT": Register(LOAD, 0x18),
    "UOP": Register(COMPUTE, 0x20),
    "ACC": Register(COMPUTE, 0x28),
    "OUT": Register(STORE, 0x10),
}
MEANINGS = {
    **dict.fromkeys(CONTROLS.values(), "start (0x80: auto-restart)"),
    COUNT: "number of instructions",
    STREAM: "address of the stream",
    DONE: "done",
    **{register: f"DRAM base of {memory}" for memory, register in BASES.items()},
}


def find(stage: object, offset: object) -> Register:
    if not isinstance(stage, str) or stage not in STAGES:
        raise ArgumentError(f"the stage must be one of {', '.join(map(repr, STAGES))}, not {stage!r}")
    own = sorted(register for register in MEANINGS if register.stage == stage)
    for register in own:
        if register.offset == offset:
            return register
    offsets = ", ".join(f"{register.offset:#x}" for register in own)
    raise ArgumentError(f"{stage} has no register at offset {offset!r}; its offsets are {offsets}")

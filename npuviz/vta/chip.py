"""Apache TVM's Versatile Tensor Accelerator, in any configuration. docs/vta.md gives the sources of these figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from npuviz.targets.costs import Costs
from npuviz.targets.model import CoreKind, Memory, Target
from npuviz.targets.words import Words

KIND = "accelerator"
FETCH, LOAD, COMPUTE, STORE = STAGES = ("fetch", "load", "compute", "store")
_QUEUE_DEPTH = 512
_SMALLEST_MEMORY_BYTES = 1024  # the engine's page


class Sram(NamedTuple):
    """A memory of `depth` elements, each a matrix of `rows` by `cols`. Instructions address whole elements."""

    name: str
    dtype: np.dtype[Any]
    rows: int
    cols: int
    size_bytes: int

    @property
    def element_bytes(self) -> int:
        return self.rows * self.cols * self.dtype.itemsize

    @property
    def depth(self) -> int:
        return self.size_bytes // self.element_bytes


@dataclass(frozen=True)
class Config:
    """The sizes in a vta_config.json, as base-2 logarithms: of bits for widths, and of bytes for buffers."""

    inp_width: int = 3
    wgt_width: int = 3
    acc_width: int = 5
    out_width: int = 3
    batch: int = 0
    block_in: int = 4
    block_out: int = 4
    uop_buff_size: int = 15
    inp_buff_size: int = 15
    wgt_buff_size: int = 18
    acc_buff_size: int = 17


@cache
def srams(config: Config) -> Mapping[str, Sram]:
    def integer(log_bits: int) -> np.dtype[Any]:
        return np.dtype(f"int{1 << log_bits}")

    batch, block_in, block_out = 1 << config.batch, 1 << config.block_in, 1 << config.block_out
    out_bytes = (1 << config.acc_buff_size + config.out_width) >> config.acc_width
    found = (
        Sram("INP", integer(config.inp_width), batch, block_in, 1 << config.inp_buff_size),
        Sram("WGT", integer(config.wgt_width), block_out, block_in, 1 << config.wgt_buff_size),
        Sram("ACC", integer(config.acc_width), batch, block_out, 1 << config.acc_buff_size),
        Sram("OUT", integer(config.out_width), batch, block_out, out_bytes),
        Sram("UOP", np.dtype("uint32"), 1, 1, 1 << config.uop_buff_size),
    )
    return {sram.name: sram for sram in found}


_FORWARDS, _BACKWARDS = ["push_next", "pop_prev"], ["push_prev", "pop_next"]

WORDS = Words(
    global_memory="DRAM",
    flag="token",
    set="push",
    was_set="pushed",
    jobs={FETCH: "", LOAD: "", COMPUTE: "", STORE: ""},  # their names say it
    hues={FETCH: "grey", LOAD: "sky", COMPUTE: "orange", STORE: "purple"},
    uninitialized_help=(
        "they are zeros only until the device has run something: check the micro-ops' indices against what was "
        "loaded, and that a reset or a LOAD covers all of ACC that is added to"
    ),
    unwritten_help="that is harmless if the buffer is larger than the result; if not, check each STORE's sizes",
    flag_bits={
        LOAD: {COMPUTE: _FORWARDS},
        COMPUTE: {LOAD: _BACKWARDS, STORE: _FORWARDS},
        STORE: {COMPUTE: _BACKWARDS},
    },
    sheets={
        KIND: {
            "frame": (128, 4, 664, 242),
            "memories": {
                "INP": (236, 62, 84, 40),
                "WGT": (236, 112, 84, 40),
                "UOP": (540, 62, 84, 40),
                "ACC": (540, 112, 84, 40),
                "OUT": (388, 190, 84, 40),
            },
            "units": {COMPUTE: ((376, 66, 108, 82), "GEMM and ALU")},
            "paths": [
                (LOAD, [(84, 82), (236, 82)], (176, 107)),
                (LOAD, [(84, 132), (236, 132)], None),
                (COMPUTE, [(84, 40), (520, 40), (520, 72), (540, 72)], (176, 40)),
                (COMPUTE, [(320, 82), (376, 82)], None),
                (COMPUTE, [(320, 132), (376, 132)], None),
                (COMPUTE, [(540, 90), (484, 90)], None),
                (COMPUTE, [(540, 122), (484, 122)], None),
                (COMPUTE, [(484, 138), (540, 138)], None),
                (COMPUTE, [(430, 148), (430, 170), (500, 170), (500, 210), (472, 210)], None),
                (STORE, [(388, 210), (84, 210)], (176, 210)),
            ],
        }
    },
)

# Each instruction works out its own time, so the tables are empty.
_COSTS = Costs(
    clock_mhz=100,
    calibrated=False,
    issue_cycles=2,
    sync_cycles=2,
    scalar_access_cycles=1,
    vector={},
    vector_default=(0, 0),
    cube_fixed_cycles=0,
    transfers={},
)


@cache
def target(config: Config) -> Target:
    # An FPGA's block RAM starts as zeros, and real streams rely on that.
    memories = {
        name: Memory(max(sram.size_bytes, _SMALLEST_MEMORY_BYTES), sram.element_bytes, sram.element_bytes, 0)
        for name, sram in srams(config).items()
    }
    return Target(
        name="vta",
        memories=memories,
        kinds={KIND: CoreKind(STAGES, tuple(memories), 1, 1, ())},
        issue_pipe=FETCH,
        queue_depths=dict.fromkeys(STAGES, _QUEUE_DEPTH),
        event_ids=1,
        counter_ids=0,
        counter_capacity=0,
        cache_line_bytes=1,
        unordered_pipes=frozenset(),
        max_block_dim=1,
        macros=(),
        costs=_COSTS,
        words=WORDS,
        flag_capacity=None,
    )

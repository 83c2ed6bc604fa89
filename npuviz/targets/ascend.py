"""The Ascend chips. docs/model.md gives the sources of these figures."""

from dataclasses import replace

from npuviz.targets.ascend_costs import COSTS
from npuviz.targets.model import CoreKind, Memory, Target

KIB = 1024

_CUBE_PIPES = ("S", "MTE2", "MTE1", "M", "FIX", "MTE3")
_VECTOR_PIPES = ("S", "MTE2", "V", "MTE3")


def _kinds(cubes: int, generation: str) -> dict[str, CoreKind]:
    def macros(unit: str) -> tuple[str, ...]:
        return (f"__DAV_{unit}__", f"__DAV_{generation}_{unit}__")

    return {
        "cube": CoreKind(_CUBE_PIPES, ("L1", "L0A", "L0B", "L0C", "Bias", "Scaling"), cubes, 1, macros("CUBE")),
        "vector": CoreKind(_VECTOR_PIPES, ("UB",), 2 * cubes, 2, macros("VEC")),
    }


def _memories(ub_kib: int, l0c_kib: int, bias_kib: int, scaling_kib: int) -> dict[str, Memory]:
    return {
        "UB": Memory(ub_kib * KIB, 32),
        "L1": Memory(512 * KIB, 32),
        "L0A": Memory(64 * KIB, 512),
        "L0B": Memory(64 * KIB, 512),
        "L0C": Memory(l0c_kib * KIB, 64),
        "Bias": Memory(bias_kib * KIB, 64),
        "Scaling": Memory(scaling_kib * KIB, 128),
    }


# Only MTE1's and M's depths are published. The rest are set high enough never to stall a kernel that a chip runs.
_UNKNOWN_DEPTH = 1024

A2A3 = Target(
    name="a2a3",
    memories=_memories(ub_kib=192, l0c_kib=128, bias_kib=1, scaling_kib=2),
    kinds=_kinds(24, "C220"),
    issue_pipe="S",
    queue_depths={"S": 1, "MTE1": 32, "M": 32} | dict.fromkeys(("MTE2", "MTE3", "V", "FIX"), _UNKNOWN_DEPTH),
    event_ids=8,
    counter_ids=16,
    counter_capacity=15,
    cache_line_bytes=64,
    unordered_pipes=frozenset({"V", "MTE2", "MTE3", "M"}),
    max_block_dim=65535,
    macros=("__CCE_AICORE__=220", "__NPU_ARCH__=2201", "__DAV_C220__", "PTO_NPU_ARCH_A2A3"),
    costs=COSTS,
)

A5 = replace(
    A2A3,
    name="a5",
    memories=_memories(ub_kib=256, l0c_kib=256, bias_kib=4, scaling_kib=4),
    kinds=_kinds(36, "C310"),
    unordered_pipes=frozenset({"MTE2", "MTE3", "M"}),
    macros=("__CCE_AICORE__=310", "__NPU_ARCH__=3510", "__DAV_C310__", "PTO_NPU_ARCH_A5"),
    costs=replace(COSTS, calibrated=False),
)

"""What the files of the Ascend chips in families/ are built from. docs/model.md gives the sources of the figures."""

from npuviz.targets.model import CoreKind, Memory

KIB = 1024

FLOATS = "half float"
ARITHMETIC = f"{FLOATS} int16_t int32_t"
WORDS = "int16_t uint16_t int32_t uint32_t"
INTEGERS = f"int8_t uint8_t {WORDS}"
NUMBERS = f"{FLOATS} bfloat16_t {INTEGERS}"
LONGS = "int64_t uint64_t"
FP8 = "float8_e4m3_t float8_e5m2_t"
FP4 = "float4_e2m1x2_t float4_e1m2x2_t"

# Only MTE1's and M's depths are published. The rest are set high enough never to stall a kernel that a chip runs.
QUEUE_DEPTHS = {"S": 1, "MTE1": 32, "M": 32} | dict.fromkeys(("MTE2", "MTE3", "V", "FIX"), 1024)

_CUBE_PIPES = ("S", "MTE2", "MTE1", "M", "FIX", "MTE3")
_CUBE_MEMORIES = ("L1", "L0A", "L0B", "L0C", "Bias", "Scaling")
_VECTOR_PIPES = ("S", "MTE2", "V", "MTE3")


def core_kinds(cubes: int, generation: str, *more_in_cube: str) -> dict[str, CoreKind]:
    def macros(unit: str) -> tuple[str, ...]:
        return (f"__DAV_{unit}__", f"__DAV_{generation}_{unit}__")

    return {
        "cube": CoreKind(_CUBE_PIPES, (*_CUBE_MEMORIES, *more_in_cube), cubes, 1, macros("CUBE")),
        "vector": CoreKind(_VECTOR_PIPES, ("UB", "Regs"), 2 * cubes, 2, macros("VEC")),
    }


def memories(ub_kib: int, l0c_kib: int, bias_kib: int, scaling_kib: int) -> dict[str, Memory]:
    return {
        "UB": Memory(ub_kib * KIB, 32),
        "Regs": Memory(KIB, 8),  # a few words, but the engine keeps memory in pages of this size
        "L1": Memory(512 * KIB, 32),
        "L0A": Memory(64 * KIB, 512),
        "L0B": Memory(64 * KIB, 512),
        "L0C": Memory(l0c_kib * KIB, 64),
        "Bias": Memory(bias_kib * KIB, 64),
        "Scaling": Memory(scaling_kib * KIB, 128),
    }

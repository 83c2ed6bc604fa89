"""Ascend A5 (950). What is not given here is as on A2A3."""

from dataclasses import replace

from npuviz.targets.ascend import (
    ARITHMETIC,
    FLOATS,
    FP4,
    FP8,
    INTEGERS,
    KIB,
    LONGS,
    NUMBERS,
    WORDS,
    core_kinds,
    memories,
)
from npuviz.targets.families.a2a3 import TARGET as A2A3
from npuviz.targets.instruction_set import Feature, InstructionSet, each
from npuviz.targets.model import Memory, Product
from npuviz.targets.rules import Rules
from npuviz.targets.static_rules import a5

_MEMORIES = memories(ub_kib=256, l0c_kib=256, bias_kib=4, scaling_kib=4)

_RULES = Rules(
    vector_packs_fractals=True,
    vector_reaches_gm=True,
    vector_move_changes_shape=True,
    saturates_16_bit_floats=True,
    fuses_multiply_add=True,
    reduces_rows_in_pairs=True,
    search_compares_unsigned=True,
    search_counts_in_registers=True,
    converting_load_follows_tile=True,
    img2col_takes_stride=True,
)

_DTYPES = {
    **A2A3.instructions.dtypes,
    **each("TADD TSUB TMAX TMIN TADDS TSUBS TMAXS TMINS TCMP TCMPS TSEL TSELS", f"{NUMBERS} {LONGS}"),
    **each("TMUL TMULS TNEG", f"{FLOATS} bfloat16_t {WORDS} {LONGS}"),
    **each("TDIV TDIVS TRECIP TREM TREMS", f"{FLOATS} {WORDS} {LONGS}"),
    **each("TFMOD TFMODS", f"{FLOATS} {WORDS}"),
    **each("TPOW TPOWS", NUMBERS),
    **each("TNOT TXOR", INTEGERS),
    **each("TSHL TSHR TSHLS TSHRS", f"{INTEGERS} {LONGS}"),
    **each("TEXPANDS TTRI TROWEXPAND TCOLEXPAND TSCATTER", f"{NUMBERS} {LONGS}"),
    **each("TROWEXPANDADD TROWEXPANDSUB TROWEXPANDMUL TROWEXPANDDIV TROWEXPANDMAX TROWEXPANDMIN", NUMBERS),
    **each("TCOLEXPANDADD TCOLEXPANDSUB TCOLEXPANDMUL TCOLEXPANDDIV TCOLEXPANDMAX TCOLEXPANDMIN", NUMBERS),
    **each("TPARTADD TPARTMAX TPARTMIN TCOLSUM TCOLPROD TCOLMAX TCOLMIN", f"{NUMBERS} {LONGS}"),
    **each("TPARTMUL TCOLARGMAX TCOLARGMIN", NUMBERS),
    **each("TROWMAX TROWMIN", f"{ARITHMETIC} int8_t uint8_t {LONGS}"),
    **each("TINTERLEAVE TDEINTERLEAVE", f"{NUMBERS} {FP8}"),
    "TROWSUM": f"{ARITHMETIC} {LONGS}",
    "TABS": f"{ARITHMETIC} int8_t",
    "TGATHER": f"{NUMBERS} {LONGS} {FP8} hifloat8_t",
    "TGATHER.indices": WORDS,
    "TGATHER.searched": f"{FLOATS} {INTEGERS}",
    "MSCATTER.Add": "float half bfloat16_t int32_t uint32_t",
    **each("MSCATTER.Max MSCATTER.Min", "float int32_t uint32_t"),
}

_INSTRUCTIONS = InstructionSet(
    lacks=frozenset(
        {
            "copy_cbuf_to_gm",
            Feature.L1_TO_GM,
            Feature.TRANSPOSE_JOINING_CHANNELS,
            Feature.TRANSPOSE_TO_3D_FILTER,
            Feature.VECTOR_REPEATS,
        }
    ),
    dtypes=_DTYPES,
    conversions={
        "float": f"float half bfloat16_t int16_t int32_t int64_t {FP8} hifloat8_t",
        "half": "float int32_t int16_t int8_t uint8_t hifloat8_t",
        "bfloat16_t": f"float half int32_t {FP4}",
        "int64_t": "float int32_t",
        "int32_t": "float int16_t uint16_t int64_t uint8_t",
        "uint32_t": "uint8_t uint16_t int16_t",
        "int16_t": "uint8_t half float uint32_t int32_t",
        "int8_t": "half int16_t int32_t",
        "uint8_t": "half uint16_t",
        **each(f"{FP8} hifloat8_t", "float"),
        **each(FP4, "bfloat16_t"),
    },
    quantisations={
        "float": "int8_t uint8_t half bfloat16_t float8_e4m3_t hifloat8_t float",
        "int32_t": "int8_t uint8_t half bfloat16_t",
    },
    bias_conversions={"float": "float", "half": "float", "bfloat16_t": "float", "int32_t": "int32_t"},
    acc_store_layouts=("ND", "NZ", "NHWC", "NCHW", "NCDHW"),
    static_rules=a5.rules(_MEMORIES),
    guarded_l1_forms=frozenset({"MGATHER", "TFILLPAD", "TLOAD"}),
)

_SCALE_MEMORIES = dict.fromkeys(("L0A_MX", "L0B_MX"), Memory(4 * KIB, 32))

TARGET = replace(
    A2A3,
    name="a5",
    memories=_MEMORIES | _SCALE_MEMORIES,
    kinds=core_kinds(36, "C310", *_SCALE_MEMORIES),
    unordered_pipes=frozenset({"MTE2", "MTE3", "M"}),
    macros=("__CCE_AICORE__=310", "__NPU_ARCH__=3510", "__DAV_C310__", "PTO_NPU_ARCH_A5"),
    costs=replace(A2A3.costs, calibrated=False, bank_conflict_cycles=0, line_bytes=128),  # its banks are not modelled
    rules=_RULES,
    instructions=_INSTRUCTIONS,
    # From the platform files of hicann/runtime, revision 681ef7610.
    products={
        "950PR_9579": Product(28, 1650, 128),
        "950PR_9589": Product(32, 1650, 128),
        "950PR_9599": Product(36, 1800, 128),
    },
)

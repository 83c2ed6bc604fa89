"""Ascend A2 (910B) and A3 (910_93)."""

from npuviz.targets.ascend import ARITHMETIC, FLOATS, INTEGERS, NUMBERS, QUEUE_DEPTHS, WORDS, core_kinds, memories
from npuviz.targets.ascend_costs import COSTS, TO_UB_ON_910B1
from npuviz.targets.instruction_set import Feature, InstructionSet, each
from npuviz.targets.model import Memory, Product, Target
from npuviz.targets.rules import Rules
from npuviz.targets.static_rules import a2a3

_MEMORIES = memories(ub_kib=192, l0c_kib=128, bias_kib=1, scaling_kib=2)

_RULES = Rules(
    vector_stages_in_ub=True,
    vector_needs_scalar_help=True,
    vector_copies_blocks=True,
    vector_broadcasts_blocks=True,
    fill_trusts_load_padding=True,
    skipped_unless_regions_match=frozenset({"TADDS", "TSUBS", "TDIVS", "TMINS", "TRECIP", "TAXPY"}),
    compares_only_floats=True,
    wrapping_needs_tmp=True,
    has_reciprocal_root=True,
    descends_by_negating=True,
    odd_row_joins_first_pair=True,
    bursts_take_gaps=True,
    loads_assert_shape=True,
    max_bursts=4095,
    l1_transfers_blocks=True,
    converting_load_pitch_bits=16,
    scaled_store_has_barrier=True,
    left_layout="ZZ",
    tf32_dropped_bits=12,
    extract_transposes_whole_byte_tiles=True,
    row_move_follows_source=True,
    img2col_shares_registers=True,
    l0_moves_use_img2col=True,
    aicpu_timer_mhz=50,
)

_DTYPES = {
    **each("TADD TSUB TMUL TMAX TMIN TNEG TADDS TSUBS TMULS TDIVS TMAXS TMINS TRECIP", ARITHMETIC),
    **each("TDIV TABS TEXP TLOG TSQRT TRSQRT TLRELU TPRELU", FLOATS),
    **each("TSUBRELU TMULADDDST TFUSEDMULADD TFUSEDMULADDRELU", FLOATS),
    **each("TRELU TCMP TGATHER.searched", f"{FLOATS} int32_t"),
    **each("TAND TOR TXOR TNOT TANDS TORS TXORS", NUMBERS),
    **each("TSHL TSHR", INTEGERS),
    **each("TSHLS TSHRS", WORDS),
    **each("TPOW TPOWS", f"float {INTEGERS}"),
    **each("TREM TREMS", "float int32_t"),
    **each("TFMOD TFMODS", "float"),
    **each("TSEL TSELS TGATHER", f"{FLOATS} bfloat16_t {WORDS}"),
    **each("TEXPANDS TROWEXPAND TCOLEXPAND TSCATTER", NUMBERS),
    **each("TROWEXPANDADD TROWEXPANDSUB TROWEXPANDMUL TROWEXPANDMAX TROWEXPANDMIN", ARITHMETIC),
    **each("TCOLEXPANDADD TCOLEXPANDSUB TCOLEXPANDMUL TCOLEXPANDMAX TCOLEXPANDMIN", ARITHMETIC),
    **each("TROWEXPANDDIV TCOLEXPANDDIV TROWEXPANDEXPDIF TCOLEXPANDEXPDIF", FLOATS),
    **each("TPARTADD TPARTMUL TPARTMAX TPARTMIN", ARITHMETIC),
    **each("TROWSUM TROWPROD TROWMAX TROWMIN TCOLSUM TCOLPROD TCOLMAX TCOLMIN TROWARGMAX TROWARGMIN", ARITHMETIC),
    **each("TCOLARGMAX TCOLARGMIN", f"{FLOATS} uint16_t uint32_t"),
    "TCMPS": f"{FLOATS} int16_t uint16_t int32_t",
    "TTRI": f"{FLOATS} {WORDS}",
    "TGATHER.indices": "int32_t uint32_t",
    "MSCATTER.Add": "float half bfloat16_t int32_t int16_t int8_t",
    **each("MSCATTER.Max MSCATTER.Min", ""),
    # The vector intrinsics, and the steps of Ascend C's that stand for several of them.
    **each("vadd vsub vmul vmax vmin vadds vmuls vmaxs vmins", ARITHMETIC),
    **each("vdiv vexp vln vabs vrec vsqrt vrsqrt vlrelu vmla vmadd vmaddrelu vaxpy vsel", FLOATS),
    **each("vcadd vcmax vcmin vcgadd vcgmax vcgmin vcpadd vbitsort vmrgsort4", FLOATS),
    **each("vcmp_lt vcmp_gt vcmp_eq vcmp_le vcmp_ge vcmp_ne", FLOATS),
    **each("vrelu vcmpv_lt vcmpv_gt vcmpv_eq vcmpv_le vcmpv_ge vcmpv_ne", f"{FLOATS} int32_t"),
    **each("vcmpvs_lt vcmpvs_gt vcmpvs_eq vcmpvs_le vcmpvs_ge vcmpvs_ne", f"{FLOATS} int32_t"),
    **each("vaddrelu vsubrelu", f"{FLOATS} int16_t"),
    **each("vand vor vshl vshr", WORDS),
    **each("vcopy vector_dup vbrcb vgather vreducev2", f"{FLOATS} bfloat16_t {WORDS}"),
    **each("scatter_vnchwconv_b8 scatter_vnchwconv_b16 scatter_vnchwconv_b32", f"{FLOATS} {INTEGERS}"),
    "vnot": "int16_t uint16_t",
    "vgatherb": "uint16_t uint32_t",
    "vtranspose": "half int16_t uint16_t",
    "count up": ARITHMETIC,
    "transpose channels": f"{FLOATS} {INTEGERS}",
    **dict.fromkeys(("select by tensor", "reduce in rounds"), FLOATS),
}

_INSTRUCTIONS = InstructionSet(
    lacks=frozenset(
        {
            *("TRANDOM", "THISTOGRAM", "TINTERLEAVE", "TDEINTERLEAVE", "set_intra_block", "wait_intra_block"),
            *("copy_ubuf_to_gm_align_v2", "copy_cbuf_to_ubuf", "copy_ubuf_to_cbuf", "TMATMUL_MX", "TGEMV_MX"),
            Feature.UB_TO_L1,
            Feature.L0C_TO_UB,
            Feature.L0C_TO_PLAIN_L1,
            Feature.LOAD_DN_TO_NZ,
            Feature.LOAD_SPLITTING_CHANNELS,
            Feature.FP8_PRODUCTS,
            Feature.MX_FORMATS,
            Feature.CROSS_CORE_WAIT_ON_PIPE,
        }
    ),
    dtypes=_DTYPES,
    conversions={
        "float": "float half bfloat16_t int16_t int32_t int64_t",
        "half": "float int32_t int16_t int8_t uint8_t int4b_t",
        "bfloat16_t": "float int32_t",
        "int64_t": "float int32_t",
        "int32_t": "float half int16_t int64_t",
        "int16_t": "half float",
        **each("int8_t uint8_t int4b_t", "half"),
    },
    quantisations={"float": "int8_t uint8_t", "int32_t": "int8_t uint8_t half int16_t"},
    bias_conversions={"float": "float", "half": "float", "int32_t": "int32_t"},
    acc_store_layouts=("ND", "NZ", "NC1HWC0", "NDC1HWC0"),
    static_rules=a2a3.rules(_MEMORIES),
    guarded_l1_forms=frozenset({"MGATHER", "TFILLPAD"}),
)

TARGET = Target(
    name="a2a3",
    # The indices of a sparse right operand have a buffer of their own, a quarter the size of L0B.
    memories=_MEMORIES | {"Index": Memory(16 * 1024, 128)},
    kinds=core_kinds(24, "C220", "Index"),
    issue_pipe="S",
    queue_depths=QUEUE_DEPTHS,
    event_ids=8,
    counter_ids=16,
    counter_capacity=15,
    cache_line_bytes=64,
    unordered_pipes=frozenset({"V", "MTE2", "MTE3", "M"}),
    max_block_dim=65535,
    macros=("__CCE_AICORE__=220", "__NPU_ARCH__=2201", "__DAV_C220__", "PTO_NPU_ARCH_A2A3"),
    costs=COSTS,
    rules=_RULES,
    instructions=_INSTRUCTIONS,
    # From the platform files of hicann/runtime, revision 681ef7610. An A3 is given as one of its two dies.
    products={
        "910B1": Product(24, 1850, 192, transfers={"GM->UB": TO_UB_ON_910B1}),
        "910B2": Product(24, 1800, 192),
        "910B2C": Product(24, 1800, 192),
        "910B3": Product(20, 1800, 192),
        "910B4": Product(20, 1500, 96, memory_share=0.5),
        "910_9362": Product(20, 1500, 168),
        "910_9372": Product(20, 1800, 192),
        "910_9381": Product(24, 1800, 192),
        "910_9382": Product(24, 1800, 192),
        "910_9391": Product(24, 1850, 192),
        "910_9392": Product(24, 1850, 192),
    },
)

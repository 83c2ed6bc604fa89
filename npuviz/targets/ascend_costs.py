"""What instructions cost on A2A3. docs/timing.md says where each figure comes from."""

from npuviz.targets.costs import Costs, Transfer, Vector

_CLOCK_MHZ = 1850
_USUAL = Vector(2.0, 24)


def _measured(startup_cycles: int, *gib_per_s: float, first_kib: int = 1) -> Transfer:
    """Take the start-up out of rates that include it, each measured at twice the size of the one before."""
    sizes = [first_kib * 1024 << step for step in range(len(gib_per_s))]
    cycles = [size / (rate * 2**30) * _CLOCK_MHZ * 1e6 for size, rate in zip(sizes, gib_per_s, strict=True)]
    rates = [round(size / (time - startup_cycles), 1) for size, time in zip(sizes, cycles, strict=True)]
    return Transfer(startup_cycles, tuple(zip(sizes, rates, strict=True)))


def _steady(startup_cycles: int, bytes_per_cycle: float) -> Transfer:
    return Transfer(startup_cycles, ((1024, bytes_per_cycle),))


def _each(names: str, *cost: float) -> dict[str, Vector]:
    return dict.fromkeys(names.split(), Vector(*cost))


def _combining(direction: str, division: Vector, other: Vector) -> dict[str, Vector]:
    names = {suffix: f"T{direction}EXPAND{suffix}" for suffix in "ADD SUB MUL MAX MIN DIV EXPDIF".split()}
    return {name: division if suffix in ("DIV", "EXPDIF") else other for suffix, name in names.items()}


_VECTOR = {
    # Straight lines through times taken on a 910B3. Those of two sources were twice as steep, as the sources lay in the
    # same bank groups. Halved, they agree with the vendor's table of peak rates.
    **_each("TADD TSUB", 1.055, 24),
    **_each("TMUL", 1.1, 25),
    **_each("TMUL.int32_t TMUL.int16_t", 1.0, 24),
    **_each("TMAX TMIN", 1.0, 23),
    **_each("TDIV", 2.0, 31),
    **_each("TAND TOR", 1.0, 20),
    **_each("TEXP", 2.0, 31),
    **_each("TLOG", 2.0, 33),
    **_each("TMULS", 1.0, 26),
    **_each("TMAXS TRELU", 1.0, 23),
    **_each("TLRELU", 1.03, 26),
    **_each("TRSQRT", 1.07, 24),
    **_each("TMRGSORT", 78 / 4, 20),  # measured per four lists of 256 bytes
    **_each("TGATHER", 12.2, 20, 34.4),
    # The slope is that of the hardware instruction underneath, and the fixed part that of a measured relative.
    **_each("TDIV.half", 4.0, 31),
    **_each("TAXPY TCMP TSEL TSUBRELU TADDRELUCONV TSUBRELUCONV TPAIRREDUCESUM", 1.0, 24),
    **_each("TPARTADD TPARTMAX TPARTMIN TPARTMUL", 1.055, 24),
    **_each("TGATHERB", 3.0, 24),
    **_each("TEXP.half", 3.9, 31),
    **_each("TLOG.half", 3.9, 33),
    **_each("TSQRT", 2.0, 31),
    **_each("TSQRT.half", 4.0, 31),
    **_each("TADDS TSUBS TNEG TSHLS TSHRS TCMPS", 1.0, 26),
    **_each("TMINS TABS TNOT TMOV TEXPANDS TCOLEXPAND", 1.0, 23),
    **_each("TCVT", 1.0, 29),
    **_each("TFUSEDMULADD TFUSEDMULADDRELU", 1.0, 25),
    **_each("TMULADDDST", 2.0, 25),
    **_each("TGATHER.mask", 14.0, 24),
    **_each("TROWSUM.grouped TROWMAX.grouped TROWMIN.grouped", 1.2, 96),  # three or four instructions
    **_combining("COL", Vector(4.03, 31), Vector(2.11, 24)),
    **_combining("ROW", Vector(4.03, 50), Vector(2.11, 43)),
    # From the formulas of pto-isa's cost model.
    **_each("TROWSUM", 1.5, 60, 5.5),
    **_each("TROWMAX TROWMIN", 1.5, 47, 5.5),
    **_each("TCOLSUM", 2.0, 15, 17.5),
    **_each("TCOLMAX TCOLMIN", 2.0, 16, 15.5),
    **_each("TROWEXPAND", 1.0, 37, 13),
    **_each("TDIVS TRECIP", 5.0, 37),
    # No time is published. This is what is left of a top-k kernel's, once its other instructions are paid for.
    **_each("TSORT32", 78, 20),
    # Guesses.
    **_each(
        "TADDDEQRELU TANDS TCOLARGMAX TCOLARGMIN TCOLPROD TCONCAT TDEINTERLEAVE TDEQUANT TFILLPAD TFILLPAD_EXPAND "
        "TFILLPAD_INPLACE TFMOD TFMODS THISTOGRAM TINSERT TINTERLEAVE TORS TPARTARGMAX TPARTARGMIN TPOW TPOWS TPRELU "
        "TQUANT TRANDOM TREM TREMS TROWARGMAX TROWARGMIN TROWPROD TSCATTER TSELS TSHL TSHR TTRANS TTRI TXOR TXORS",
        *_USUAL,
    ),
}

_TO_GM = _measured(145, 11.39, 22.11, 37.91, 57.84, 86.85, 108.39, 110.66)
_TO_L1 = _measured(170, 9.93, 17.86, 29.33, 57.98, 93.19, 147.37, 176.28, 232.51)
# The means of the rates with and without a change of layout, which differ by an eighth at most.
_FROM_L0C = _measured(75, 19.7, 39.6, 80.4, 154.9, 201.3, 199.3, 196.54, 196.84)
_TO_L0B = _steady(2, 128)
TO_UB_ON_910B1 = _measured(225, 7.29, 13.48, 23.6, 42.74, 67.99, 77.19, 77.05, 78.49)

COSTS = Costs(
    clock_mhz=_CLOCK_MHZ,
    calibrated=True,
    issue_cycles=1,
    sync_cycles=1,
    scalar_access_cycles=5,
    scalar_miss_cycles=210,  # as long as a load takes to start
    scalar_operation_cycles=0.5,
    branch_cycles=3,
    call_cycles=6,
    matmul_block_cycles=300,
    vector=_VECTOR,
    vector_default=_USUAL,
    partial_repeat_cycles=16,
    vector_overlap_cycles=20,
    bank_groups=16,
    bank_conflict_cycles=1.0,
    cube_fixed_cycles=3,
    transfer_gap_cycles=16,
    row_cycles=3.5,
    sector_bytes=128,
    line_bytes=512,
    transfers={
        "GM->UB": _measured(210, 7.93, 15.91, 28.87, 57.4, 91.61, 113.37, 147.13, 178.84),
        "UB->GM": _TO_GM,
        "GM->L1": _TO_L1,
        "GM->L1.converting": _TO_L1,
        "L0C->GM": _FROM_L0C,
        "L1->L0A": _steady(2, 256),
        "L1->L0A.window": _steady(20, 128),
        "L1->L0B": _TO_L0B,
        "L1->Bias": _steady(1, 32),
        **dict.fromkeys(("L1->L0A_MX", "L1->L0B_MX"), _steady(1, 32)),  # no figure is published: as a bias
        "L1->Scaling": _steady(15, 32),
        # Unmeasured paths borrow the nearest measured one.
        "L1->GM": _TO_GM,
        "UB->L1": _TO_GM,
        "L0C->L1": _FROM_L0C,
        "L0C->UB": _FROM_L0C,
        "L1->UB": _TO_L0B,
        "GM->L0A": _TO_L1,
        "GM->L0B": _TO_L1,
    },
    cross_core_cycles=600,
    next_block_us=3.0,
    launch_us=1.0,
    cold_start_us=9.0,
    memory_gb_per_s=1480,
    cache_gb_per_s=3850,
    cache_mib=192,
)

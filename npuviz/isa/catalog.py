"""Every instruction: importing a family adds it to the table."""

import re

from npuviz.isa import control, matrix, vector  # noqa: F401
from npuviz.isa.table import CHOICES, INSTRUCTIONS, build, declarations

__all__ = ["CHOICES", "INSTRUCTIONS", "build", "declarations", "is_unmodelled"]

# PTO's instruction names, and the compiler built-ins that kernels call most, so that one we lack is refused by name.
_KNOWN = frozenset("""
MGATHER MSCATTER SETFMATRIX SET_IMG2COL_PADDING SET_IMG2COL_RPT SET_QUANT_SCALAR SET_QUANT_VECTOR SYNCALL TABS TADD
TADDC TADDDEQRELU TADDRELUCONV TADDS TADDSC TALLOC TAND TANDS TAXPY TBROADCAST TCI TCMP TCMPS TCOLARGMAX TCOLARGMIN
TCOLEXPAND TCOLEXPANDADD TCOLEXPANDDIV TCOLEXPANDEXPDIF TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDMUL TCOLEXPANDSUB
TCOLMAX TCOLMIN TCOLPROD TCOLSUM TCONCAT TCVT TDEINTERLEAVE TDEQUANT TDIV TDIVS TEXP TEXPANDS TEXTRACT TEXTRACT_FP
TFILLPAD TFILLPAD_EXPAND TFILLPAD_INPLACE TFMOD TFMODS TFREE TFUSEDMULADD TFUSEDMULADDRELU TGATHER TGATHERB TGEMV
TGEMV_ACC TGEMV_BIAS TGEMV_MX TGET TGET_ASYNC TGET_SCALE_ADDR THISTOGRAM TIMG2COL TINSERT TINSERT_FP TINTERLEAVE TLOAD
TLOG TLRELU TMATMUL TMATMUL_ACC TMATMUL_BIAS TMATMUL_MX TMAX TMAXS TMIN TMINS TMOV TMOV_FP TMRGSORT TMUL TMULADDDST
TMULS TNEG TNOT TNOTIFY TOR TORS TPAIRREDUCESUM TPARTADD TPARTARGMAX TPARTARGMIN TPARTMAX TPARTMIN TPARTMUL TPOP TPOW
TPOWS TPREFETCH TPREFETCH_ASYNC TPRELU TPRINT TPUSH TPUT TPUT_ASYNC TQUANT TRANDOM TRECIP TREDUCE TRELU TREM TREMS
TRESHAPE TROWARGMAX TROWARGMIN TROWEXPAND TROWEXPANDADD TROWEXPANDDIV TROWEXPANDEXPDIF TROWEXPANDMAX TROWEXPANDMIN
TROWEXPANDMUL TROWEXPANDSUB TROWMAX TROWMIN TROWPROD TROWSUM TRSQRT TSCATTER TSEL TSELS TSHL TSHLS TSHR TSHRS TSORT32
TSQRT TSTORE TSTORE_FP TSUB TSUBC TSUBRELU TSUBRELUCONV TSUBS TSUBSC TSUBVIEW TSYNC TTEST TTRANS TTRI TWAIT TXOR TXORS
Event ConvTile TPipe TMPipe FIFOType GridPipe set_atomic_add set_atomic_max set_atomic_min set_mask_count set_ctrl
get_ctrl set_deqscale atomicAdd st_atomic set_st_atomic_cfg mad mad_mx vector_dup get_cmpmask set_cmpmask RegTensor
MaskReg CreatePredicate UnalignReg AddrReg __VEC_SCOPE__ mem_bar async_invoke threadIdx dim3
""".split())  # fmt: skip
# The families of the compiler's raw intrinsics and register types, and of the host's calls.
_RAW = re.compile(
    r"""(?:pto_)?(?:copy|load|img2col)\w*_(?:gm|ubuf|cbuf|cc|ca|cb)(?:_\w+)? | vconv_\w+ | vcmpvs?_\w+
    | set_\w+_(?:para|val|pre|rpt|reg_sb) | set_(?:fpc|fmatrix|loop)\w* | get_(?:rsvd_cnt|acc_val|max_min_cnt)
    | aclrt[A-Z]\w+ | aclInit | aclFinalize | rt[A-Z]\w+ | Hccl\w+
    | vector_(?:[usf]\d+|bf16|bool|align|address) | p(?:lt|set|ge)_b\d+
    | v(?:abs|add|adds|and|axpy|bitsort|br|brcb|cadd|cgadd|cgmax|cgmin|ci|cmax|cmin|copy|cpadd|cvt|div|dup|exp|gather
        |gatherb|lds|ln|lrelu|max|maxs|min|mins|mla|mrgsort4|mul|muls|not|or|rec|reducev2|relu|rsqrt|sel|shl|shr|sqrt
        |sts|sub|transpose)""",
    re.VERBOSE,
)


def is_unmodelled(name: str) -> bool:
    """Say whether the vendor's toolchain has this name and the table does not."""
    return (name in _KNOWN or bool(_RAW.fullmatch(name))) and name not in INSTRUCTIONS

"""Every instruction: importing a family adds it to the table."""

import re
from functools import cache
from pathlib import Path

from npuviz.isa import ascendc, cce, control  # noqa: F401
from npuviz.isa.pto import matrix, vector  # noqa: F401
from npuviz.isa.table import CHOICES, INSTRUCTIONS, build, declarations

__all__ = ["CHOICES", "INSTRUCTIONS", "build", "declarations", "is_unmodelled"]

# Names of PTO's and of the compiler's that one front end or both lack, so that they are refused by name.
_KNOWN = frozenset("""
AddrReg ConvTile CreatePredicate Event GetScaleAddr GridPipe MaskReg RegTensor SETFMATRIX SET_IMG2COL_PADDING
SET_IMG2COL_RPT SET_QUANT_SCALAR SET_QUANT_VECTOR TADDC TADDSC TALLOC TBROADCAST TFREE TGET TGET_ASYNC
TNOTIFY TPOP TPREFETCH_ASYNC TPUSH TPUT TPUT_ASYNC TPipe TREDUCE TSUBC TSUBSC TSYNC
TTEST TWAIT UnalignReg __VEC_SCOPE__ async_invoke atomicAdd dim3 get_ctrl mad_mx mem_bar
set_ctrl set_st_atomic_cfg
st_atomic threadIdx
""".split())  # fmt: skip
# The families of the compiler's raw intrinsics and register types, and of the host's calls.
_RAW = re.compile(
    r"""vconv_(?:deq\w*|(?:bf|[fsu])\d+2(?:bf|[fsu])\d+\w?) | aclrt[A-Z]\w+ | aclInit | aclFinalize | Hccl\w+
    | vector_(?:[usf]\d+|bf16|bool|align|address) | p(?:lt|set|ge)_b\d+
    | v(?:br|ci|cvt|dup|lds|sts)""",
    re.VERBOSE,
)


@cache
def _listed() -> frozenset[str]:
    return frozenset(re.sub("#.*", "", Path(__file__).with_name("unmodelled_names.txt").read_text()).split())


def is_unmodelled(name: str) -> bool:
    """Say whether the vendor's toolchain has this name and the table does not."""
    return (name in _KNOWN or name in _listed() or bool(_RAW.fullmatch(name))) and name not in INSTRUCTIONS

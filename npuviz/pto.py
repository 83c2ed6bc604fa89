"""What the body of a Python kernel uses, with C++'s spellings. docs/python-kernels.md has the guide."""

# `X as X` tells type checkers what is exported. Sorting would give each such name a statement of its own.
# ruff: noqa: I001

from typing import Any as _Any

from npuviz.util.errors import UnsupportedError as _UnsupportedError
from npuviz.frontends.python import calls as _calls
from npuviz.frontends.python.calls import (
    dcci as dcci,
    get_block_idx as get_block_idx,
    get_block_num as get_block_num,
    get_subblockdim as get_subblockdim,
    get_subblockid as get_subblockid,
    getFFTSMsg as getFFTSMsg,
    is_cube as is_cube,
    set_mask_norm as set_mask_norm,
    set_vector_mask as set_vector_mask,
)
from npuviz.frontends.python.conv import (
    SET_IMG2COL_PADDING as SET_IMG2COL_PADDING,
    SET_IMG2COL_RPT as SET_IMG2COL_RPT,
    SETFMATRIX as SETFMATRIX,
    TEXTRACT as TEXTRACT,
    TIMG2COL as TIMG2COL,
    TMOV as TMOV,
    ConvTile as ConvTile,
    SetFmatrixMode as SetFmatrixMode,
)
from npuviz.frontends.python.operands import (
    TASSIGN as TASSIGN,
    TGET_SCALE_ADDR as TGET_SCALE_ADDR,
    TRESHAPE as TRESHAPE,
    TSUBVIEW as TSUBVIEW,
    BLayout as BLayout,
    CompactMode as CompactMode,
    GlobalTensor as GlobalTensor,
    Layout as Layout,
    PadValue as PadValue,
    PadValueCustom as PadValueCustom,
    Shape as Shape,
    SLayout as SLayout,
    Stride as Stride,
    Tile as Tile,
    TileAcc as TileAcc,
    TileAccCompact as TileAccCompact,
    TileLeft as TileLeft,
    TileLeftCompact as TileLeftCompact,
    TileLeftScale as TileLeftScale,
    TileLeftScaleCompact as TileLeftScaleCompact,
    TileRight as TileRight,
    TileRightCompact as TileRightCompact,
    TileRightScale as TileRightScale,
    TileRightScaleCompact as TileRightScaleCompact,
    TileType as TileType,
)
from npuviz.frontends.python.pypto_reads import (
    RUNTIME_GetInputData as RUNTIME_GetInputData,
    RUNTIME_GetInputShapeDim as RUNTIME_GetInputShapeDim,
    RUNTIME_GetInputShapeDimSize as RUNTIME_GetInputShapeDimSize,
    RUNTIME_GetSymbol as RUNTIME_GetSymbol,
    WaitAicoreStart as WaitAicoreStart,
)
from npuviz.isa import catalog as _catalog
from npuviz.isa import coded as _coded
from npuviz.isa import dtypes as _dtypes
from npuviz.isa.control.data_cache import (
    CACHELINE_ALL as CACHELINE_ALL,
    CACHELINE_ATOMIC as CACHELINE_ATOMIC,
    CACHELINE_OUT as CACHELINE_OUT,
    CACHELINE_UB as CACHELINE_UB,
    DSB_ALL as DSB_ALL,
    DSB_DDR as DSB_DDR,
    DSB_SEQ as DSB_SEQ,
    DSB_UB as DSB_UB,
    ENTIRE_DATA_CACHE as ENTIRE_DATA_CACHE,
    SINGLE_CACHE_LINE as SINGLE_CACHE_LINE,
)
from npuviz.isa.control.sync import PIPES as _PIPES

half, bfloat16_t, float32_t = _dtypes.F16, _dtypes.BF16, _dtypes.F32
float8_e4m3_t, float8_e5m2_t, float8_e8m0_t = _dtypes.F8_E4M3, _dtypes.F8_E5M2, _dtypes.F8_E8M0
hifloat8_t, float4_e2m1x2_t, float4_e1m2x2_t = _coded.HIF8, _coded.F4_E2M1_X2, _coded.F4_E1M2_X2
int8_t, int16_t, int32_t, int64_t = _dtypes.I8, _dtypes.I16, _dtypes.I32, _dtypes.I64
uint8_t, uint16_t, uint32_t, uint64_t = _dtypes.U8, _dtypes.U16, _dtypes.U32, _dtypes.U64
RUNTIME_int8_t, RUNTIME_int16_t, RUNTIME_int32_t, RUNTIME_int64_t = int8_t, int16_t, int32_t, int64_t
RUNTIME_uint8_t, RUNTIME_uint16_t, RUNTIME_uint32_t, RUNTIME_uint64_t = uint8_t, uint16_t, uint32_t, uint64_t
RUNTIME_bool = int8_t

PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL = map(
    _PIPES.index, ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL")
)
EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 = range(8)

globals().update(_catalog.CHOICES)
globals().update(
    {
        _item.name: _calls.function_for(_item)
        for _item in _catalog.declarations()
        if _item.name not in vars(Tile) | globals()
    }
)
__all__ = [_name for _name in list(globals()) if not _name.startswith("_")]


def __getattr__(name: str) -> _Any:
    # Also tells type checkers about the instructions, which are made from the table above.
    if _catalog.is_unmodelled(name):
        raise _UnsupportedError(f"npuviz does not model `{name}`")
    raise AttributeError(f"npuviz.pto has no {name!r}")

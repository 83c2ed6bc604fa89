"""Tile instructions that find the mask register as the kernel's own code left it.

PTO takes the register to be in normal mode with every lane active, and leaves it so. Its paths for whole repeats use
the register as they find it. Those for the rest of a row set the lanes but not the mode, and those that count set both
(hw-native-sys/pto-isa:include/pto/npu/a2a3/TBinOp.hpp, TBinSOp.hpp and TUnaryOp.hpp).
"""

from collections.abc import Sequence
from enum import Enum, auto

from npuviz.isa.base import Problem
from npuviz.isa.operands import Mask, Tile
from npuviz.targets import Feature, Target
from npuviz.targets.costs import REPEAT_BYTES

_ALL_LANES = 2**64 - 1
FULL = Mask(_ALL_LANES, _ALL_LANES, is_counter=False)

# How the names begin of those that neither use the register nor reset it. runtime/mask.cpp has the same list.
_UNMASKED = tuple(
    "TASSIGN TLOAD TSTORE TPRINT TPREFETCH TMOV TINSERT TEXTRACT TTRANS TMRGSORT TSORT32 TGATHERB TCI".split()
)
_COUNTING = frozenset(
    "TCMP TCMPS TCOLSUM TDEQUANT TEXPANDS TFILLPAD TFILLPAD_INPLACE TFILLPAD_EXPAND TFMOD TFMODS TGATHER TREM TREMS "
    "TROWPROD TSCATTER TSEL TSELS TTRI".split()
)
_BINARY = frozenset("TADD TSUB TMUL TDIV TMAX TMIN TSUBRELU TMULADDDST TFUSEDMULADD TFUSEDMULADDRELU".split())
_WITH_SCALAR = frozenset("TADDS TSUBS TMULS TMAXS TMINS TLRELU TNEG".split())
_UNARY = frozenset("TABS TEXP TLOG TSQRT TRELU".split())
_HELP = "restore it first, with `set_mask_norm()` and `set_vector_mask(-1, -1)`"


class _Uses(Enum):
    NOTHING = auto()
    THE_MODE = auto()
    ALL_OF_IT = auto()
    UNKNOWN = auto()  # its path depends on more than is modelled here


def _tiles(op: str, operands: Sequence[object]) -> list[Tile]:
    """Give an instruction's Vec tiles, if it has to do with the register."""
    if not op.startswith("T") or op.startswith(_UNMASKED):
        return []
    return [operand for operand in operands if isinstance(operand, Tile) and operand.memory == "UB"]


def _uses(op: str, tiles: Sequence[Tile]) -> _Uses:
    first, lanes = tiles[0], REPEAT_BYTES // max(tile.dtype.itemsize for tile in tiles)
    if op in _COUNTING or 0 in first.valid:
        return _Uses.NOTHING
    if op == "TCVT":
        return _Uses.THE_MODE if first.valid_cols < lanes else _Uses.ALL_OF_IT
    if op not in _BINARY | _WITH_SCALAR | _UNARY or any(tile.cols != first.cols for tile in tiles):
        return _Uses.UNKNOWN
    if op in _BINARY and first.cols < lanes and first.rows <= 255:
        return _Uses.THE_MODE
    if first.rows > 1 and any(tile.dynamic[1] or tile.valid_cols != tile.cols for tile in tiles):
        return _Uses.UNKNOWN
    ends_inside_a_repeat = first.cols > lanes and first.cols % lanes
    if first.rows * first.cols > 255 * lanes or (ends_inside_a_repeat and op not in _UNARY):
        return _Uses.NOTHING
    return _Uses.THE_MODE if first.valid_rows * first.valid_cols < lanes else _Uses.ALL_OF_IT


def _has_all_lanes(mask: Mask, tiles: Sequence[Tile]) -> bool:
    """32-bit elements have only the low word's lanes."""
    is_narrow = any(tile.dtype.itemsize != 4 for tile in tiles)
    return mask == FULL or (not mask.is_counter and mask.low == _ALL_LANES and not is_narrow)


def problem_with(mask: Mask, op: str, operands: Sequence[object], target: Target) -> Problem | None:
    tiles = _tiles(op, operands)
    if not tiles or not target.has(Feature.VECTOR_REPEATS) or _has_all_lanes(mask, tiles):
        return None
    uses = _uses(op, tiles)
    if uses == _Uses.NOTHING or (uses == _Uses.THE_MODE and not mask.is_counter):
        return None
    active = mask.high.bit_count() + mask.low.bit_count()
    state = f"counting {mask.low:,} elements" if mask.is_counter else f"with {active} of its 128 lanes active"
    verb = "may rely" if uses == _Uses.UNKNOWN else "relies"
    message = (
        f"`{op}` {verb} on a full vector mask, but the mask was left {state}; "
        "the values shown here are those that a full one would give"
    )
    return Problem("invalid-instruction", message, _HELP, "warning" if uses == _Uses.UNKNOWN else "error")


def after(mask: Mask, op: str, operands: Sequence[object]) -> Mask:
    """One that needs no mask of its own leaves it as it was. One that is reported counts as resetting it."""
    tiles = _tiles(op, operands)
    is_whole = _has_all_lanes(mask, tiles) and all(tile.valid_cols % 64 == 0 for tile in tiles)
    return mask if not tiles or is_whole else FULL

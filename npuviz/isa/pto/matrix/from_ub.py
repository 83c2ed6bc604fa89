"""Moves from a Vec tile: to another on V, or on some chips to a Mat tile of the block's cube core on MTE3."""

from npuviz.isa.base import Instruction
from npuviz.isa.copying import block_elements, copy
from npuviz.isa.operands import Access, Tile, reserved_scratch, round_up
from npuviz.isa.pairs import in_pairs, index_in_pairs
from npuviz.isa.pto import in_place
from npuviz.isa.pto.inner_flags import as_scalar, relay
from npuviz.isa.pto.matrix.limits import insist_same_size, insist_same_type, require_aligned, require_inside
from npuviz.isa.table import Call
from npuviz.targets import Feature

Index = tuple[int, int]
_ROW_PLUS_ONE = 2  # a CompactMode: one spare row per column of boxes, against bank conflicts
_SCRATCH_BYTES = 8 * 1024


def move_vector(call: Call, dst: Tile, src: Tile) -> Instruction:
    """Copy what both tiles have valid."""
    insist_same_size(call, dst, src)
    phrase, src = f"moves {src.name} to {dst.name}", src._replace(dtype=dst.dtype)
    rows, cols = min(src.valid_rows, dst.valid_rows), min(src.valid_cols, dst.valid_cols)
    if call.rules.vector_packs_fractals and src.layout == "ND" and dst.layout in ("NZ", "ZN"):
        if dst.layout == "ZN":
            return copy(call, src.packed(dst.valid), dst.stored_as(*dst.valid).valid_region(), phrase)
        shape = src.valid_rows, dst.valid_cols
        return copy(call, src.region(*shape), _packed_boxes(dst).region(*shape), phrase)
    is_line = 1 in (dst.rows, dst.cols)
    if dst.layout != src.layout and not is_line:
        message = f"copies the bytes of the {src.layout} tile `{src.name}` to the {dst.layout} tile `{dst.name}`"
        call.require(False, message, "it does not rearrange them; TTRANS transposes", "warning")
        return copy(call, src.packed((rows, cols)), dst.packed((rows, cols)), phrase)
    if call.rules.vector_copies_blocks and dst.layout == src.layout == "ND":
        cols = round_up(cols, block_elements(dst))
    in_place.check_in_order(call, dst.region(rows, cols), [src.region(rows, cols)])
    return copy(call, src.region(rows, cols), dst.region(rows, cols), phrase)


def _packed_boxes(tile: Tile) -> Tile:
    """Lay out an NZ tile as the vector unit does when it makes one from ND."""
    return tile.stored_as(round_up(tile.valid_rows, 16) + (tile.compact == _ROW_PLUS_ONE), tile.cols)


def copy_window(call: Call, dst: Tile, src: Tile, at: Index, *, extracts: bool) -> list[Instruction]:
    """Copy the smaller tile's valid region out of the larger tile, or into it."""
    insist_same_type(call, dst, src)
    small, large = (dst, src) if extracts else (src, dst)
    converts = extracts and (src.layout, dst.layout) == ("ND", "NZ")
    call.insist(
        converts or dst.layout == src.layout in ("ND", "NZ"),
        f"cannot copy from the {src.layout} tile `{src.name}` to the {dst.layout} tile `{dst.name}`",
    )
    # PTO counts 4-bit floats singly only where it extracts more than one into boxes.
    if extracts and dst.layout == "NZ" and (small.valid != (1, 1) or (not converts and any(small.dynamic))):
        small, large, at = in_pairs(small), in_pairs(large), index_in_pairs(large, *at)
    require_inside(call, large, small.valid, *at)
    (rows, cols), unit, in_blocks = small.valid, block_elements(dst), call.rules.vector_copies_blocks
    by_scalar = (rows, cols) == (1, 1) and (converts or not any(small.dynamic))
    if converts:
        by_scalar |= in_blocks and at[1] % unit != 0
        small = _packed_boxes(small) if call.rules.vector_packs_fractals else small
    elif not in_blocks and large.layout == "NZ" and not (by_scalar and extracts):
        by_scalar, cols = False, round_up(cols, unit)
        require_aligned(call, large, at, (1, unit))
    elif in_blocks and not by_scalar:
        require_aligned(call, large, at, (large.box[0], unit))
    part, whole = small.region(rows, cols), large.region(rows, cols, *at)
    if extracts:
        step = copy(call, whole, part, f"extracts {dst.name} from {src.name}")
    else:
        step = copy(call, part, whole, f"inserts {src.name} into {dst.name}")
    if large.layout == small.layout == "ND":
        in_place.check_in_order(call, step.writes[0], step.reads)
    if converts and in_blocks and not by_scalar and cols * dst.dtype.itemsize % 2:
        # An odd number of bytes goes by way of half, in PTO's scratch space.
        step.clobbers = (reserved_scratch(min(_SCRATCH_BYTES, rows * 64)),)
        step.barrier = "pipe"
    return relay(call, "V", as_scalar(call, step), "V") if by_scalar else [step]


def send_extract(call: Call, dst: Tile, src: Tile, at: Index) -> Instruction:
    """Fill a Mat tile's valid region, packed, from a place in a Vec tile. The layout does not change."""
    _check_send(call, dst, src)
    call.insist(src.layout in ("ND", "NZ"), f"cannot send the {src.layout} tile `{src.name}`")
    if src.layout == "ND":
        return _send(call, src.packed(dst.valid, at[0] * src.valid_cols + at[1]), dst.packed(dst.valid))
    rows, cols = round_up(dst.valid_rows, 16), round_up(dst.valid_cols, block_elements(dst))
    start = src.region(1, 1, at[0] // 16 * 16, at[1]).address + at[0] % 16 * 32
    source = src._replace(address=start).stored_as(rows + src.rows - dst.rows, src.cols).region(rows, cols)
    return _send(call, source._replace(tile=src), dst._replace(layout="NZ").stored_as(rows, cols).region(rows, cols))


def send_insert(call: Call, dst: Tile, src: Tile, at: Index, split: int) -> Instruction:
    """Send a Vec tile's valid region, in whole blocks, to a place in a Mat tile. The layout does not change."""
    _check_send(call, dst, src)
    if src.layout == "ZZ":  # PTO sends it as plain rows
        src = src._replace(layout="ND")
    call.insist(
        src.layout in (("NZ",) if split else ("ND", "NZ", "ZN")), f"cannot send the {src.layout} tile `{src.name}`"
    )
    if dst.layout != src.layout:
        turned = src.layout == "NZ" and dst.layout == "ZN"
        dst = dst._replace(rows=dst.cols, cols=dst.rows) if turned else dst
        dst = dst._replace(layout=src.layout)
    if src.layout != "ND":
        dst, src, at = in_pairs(dst), in_pairs(src), index_in_pairs(dst, *at)
    (rows, cols), unit = src.valid, block_elements(src)
    require_inside(call, dst, src.valid, *at)
    if src.layout == "NZ":
        require_aligned(call, dst, at, (1, unit))
        rows, cols = round_up(rows, 16 if split else 1), round_up(cols, unit)
    elif src.layout == "ZN":
        require_aligned(call, dst, at, (unit, 1))
        rows = round_up(rows, unit)
        src = src.stored_as(rows, round_up(cols, 16) + (src.compact == _ROW_PLUS_ONE)) if src.compact else src
    elif cols < unit:
        shape = 1, round_up(rows * cols, unit)
        return _send(call, src.packed(shape), dst.packed(shape, at[0] * dst.cols + at[1]))
    else:
        require_aligned(call, dst, at, (1, unit))
        call.require(cols % unit == 0, f"sends rows of {cols} elements, but it takes multiples of {unit}")
        cols -= cols % unit
    return _send(call, src.region(rows, cols), dst.region(rows, cols, *at))


def _check_send(call: Call, dst: Tile, src: Tile) -> None:
    call.pipe = "MTE3"
    call.insist_chip_has(Feature.UB_TO_L1, "from Vec to Mat")
    insist_same_type(call, dst, src)


def _send(call: Call, source: Access, target: Access) -> Instruction:
    assert source.tile and target.tile
    phrase = f"moves {source.tile.name} to {target.tile.name} on the cube core"
    return copy(call, source, target._replace(peer=("cube", 0)), phrase)

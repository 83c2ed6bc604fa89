"""Pairs a tensor with a Vec or Mat tile of the same layout, burst by burst, for loads and stores alike."""

from npuviz.isa.copying import block_elements, insist_plausible
from npuviz.isa.operands import BLOCK_BYTES, Access, Tensor, Tile
from npuviz.isa.table import Call, shape_text


def pair(call: Call, tile: Tile, tensor: Tensor) -> tuple[Access, Access]:
    """Give the elements in global memory and those in the tile."""
    _refuse_hif4(call, tensor)
    call.insist(
        tile.layout == tensor.layout,
        f"cannot pair the {tensor.layout} tensor in `{tensor.name}` with the {tile.layout} tile `{tile.name}`",
    )
    return _fractal(call, tile, tensor) if tile.layout == "NZ" else _plain(call, tile, tensor)


def _refuse_hif4(call: Call, tensor: Tensor) -> None:
    if tensor.layout.startswith(("HIF4_", "SCALE")):
        raise call.unsupported(f"with a tensor in layout {tensor.layout}")


def _require_shape(call: Call, tile: Tile, tensor: Tensor, shape: tuple[int, int], *, overflows: bool) -> None:
    """PTO asserts this only in a debug build, and working kernels break it, some to pack their rows."""
    is_allowed = call.pipe == "MTE2" and not call.rules.loads_assert_shape
    call.require(
        tile.valid == shape or (0 in tile.valid and 0 in shape),  # generated code idles a core so
        f"pairs a {shape_text(shape)} tensor in `{tensor.name}` "
        f"with the valid {shape_text(tile.valid)} of `{tile.name}`"
        + f", and runs over the end of that {tile.rows}x{tile.cols} tile"
        * overflows,
        "the two should match: the row count comes from the tensor and the row length from the tile"
        + (f", and on {call.target.name} a wrong length shifts every later row" if call.rules.bursts_take_gaps else "")
        + f"; on {call.target.name}, PTO does not assert this of a load" * is_allowed,
        "error" if overflows else "note" if is_allowed else "warning",
    )


def _plain(call: Call, tile: Tile, tensor: Tensor) -> tuple[Access, Access]:
    """Make one burst per row of an ND tensor, or per column of a DN one.

    The tensor gives the number of bursts and the tile their length, so a mismatch moves the wrong bytes, as on a chip.
    """
    s0, s1, s2, s3, s4 = tensor.shape
    t0, t1, t2, t3, t4 = tensor.strides
    by_rows = tile.layout == "ND"
    bursts, declared, pitch, length = (s3, s4, t3, tile.valid_cols) if by_rows else (s4, s3, t4, tile.valid_rows)
    count = s0 * s1 * s2 * bursts
    overflows = count > (tile.rows if by_rows else tile.cols)
    _require_shape(call, tile, tensor, (count, declared) if by_rows else (declared, count), overflows=overflows)
    insist_plausible(call, count, length)
    step = t4 if by_rows else t3
    call.require(
        step == 1 or min(length, declared) <= 1,
        f"moves consecutive elements of `{tensor.name}`, and ignores the tensor's stride of {step} between them",
        "only whole rows (of a DN tensor, columns) can be strided",
        "warning",
    )
    if limit := call.rules.max_bursts:
        call.require(bursts <= limit, f"moves {bursts} rows at once, but the limit is {limit}")
    if call.rules.bursts_take_gaps:
        pitch += length - declared
    if call.rules.l1_transfers_blocks and tile.memory == "L1":
        length, pitch = _in_whole_blocks(call, tile, length, pitch if bursts > 1 else 0)
    if bursts > 1:
        pitch = length + kept_gap(call, tile, pitch - length)
    if by_rows:
        memory = tensor.strided((s0, s1, s2, bursts, length), (t0, t1, t2, pitch, 1), 4, tile.dtype)
        return memory, tile.region(count, length)
    memory = tensor.strided((length, s0, s1, s2, bursts), (1, t0, t1, t2, pitch), 1, tile.dtype)
    return memory, tile.region(length, count)


def kept_gap(call: Call, tile: Tile, gap: int) -> int:
    """Give what a transfer keeps of the gap between its bursts in global memory, in elements. PTO does not check it."""
    if not call.rules.bursts_take_gaps:
        return gap
    in_blocks = call.rules.l1_transfers_blocks and tile.memory == "L1"
    unit, unit_bytes, bits = ("blocks", BLOCK_BYTES, 16) if in_blocks else ("bytes", 1, 32)
    given = gap * tile.dtype.itemsize // unit_bytes
    kept = given % (1 << bits)
    if kept == given:
        return gap
    message = f"has a gap of {given:,} {unit} between its bursts, but the field has {bits} bits and so holds {kept:,}"
    if given < 0:
        help = "move bursts that overlap or run backwards with a call each; here they go where they were meant to"
        call.require(False, message, help, "error" if in_blocks else "warning")
        return gap
    call.require(False, message, "move each burst with a call of its own, or put the bursts on an outer axis")
    return kept * unit_bytes // tile.dtype.itemsize


def _in_whole_blocks(call: Call, tile: Tile, length: int, pitch: int) -> tuple[int, int]:
    unit = block_elements(tile)
    call.require(
        length % unit == pitch % unit == 0,
        f"moves lines of {length} elements, {pitch} apart, but the Mat tile `{tile.name}` takes multiples of {unit}",
        "the chip drops the rest of each line; an NZ tile takes any length",
    )
    return length // unit * unit, length // unit * unit + (pitch - length) // unit * unit


def _fractal(call: Call, tile: Tile, tensor: Tensor) -> tuple[Access, Access]:
    """Make one burst per column of boxes of an NZ tensor, [s0, s1, s2, 16, C0]."""
    s0, s1, s2, s3, s4 = tensor.shape
    call.insist(
        (s3, s4) == (16, block_elements(tile)),
        f"needs an NZ tensor whose shape ends in 16x{block_elements(tile)}, not {shape_text(tensor.shape)}",
    )
    rows, (t0, t1) = tile.valid_rows, tensor.strides[:2]
    # Except in a load to UB, the gap is the one that would follow a burst of the tensor's height.
    by_gap = call.rules.bursts_take_gaps and (call.pipe, tile.memory) != ("MTE2", "UB")
    skew = (rows - s2 * s3) * s4 if by_gap and s1 > 1 else 0
    overflows = s0 * s1 * s4 > tile.cols
    _require_shape(call, tile, tensor, (s2 * s3, s0 * s1 * s4), overflows=overflows)
    insist_plausible(call, rows, s0 * s1 * s4)
    pitch = rows * s4 + kept_gap(call, tile, t1 + skew - rows * s4) if s1 > 1 else t1
    memory = tensor.strided((rows, s0, s1, s4), (s4, t0, pitch, 1), 1, tile.dtype)
    return memory, tile._replace(box_bytes=512).region(rows, s0 * s1 * s4)

"""Moves between tiles. The two tiles' memories choose the path, and the path chooses the pipe."""

from collections.abc import Sequence

from npuviz.isa.base import Instruction
from npuviz.isa.operands import Tile
from npuviz.isa.pto.matrix import from_l0c, from_l1, from_ub, scales
from npuviz.isa.pto.matrix.fixpipe import Fixup
from npuviz.isa.table import Call, instruction

Steps = Instruction | Sequence[Instruction]
_TO_CUBE = {("L1", "L0A"), ("L1", "L0B")}
_FROM_VECTOR = {("UB", "UB"), ("UB", "L1")}
_FROM_CUBE = {("L0C", "L1"), ("L0C", "UB")}
_TO_TABLES = {("L1", "Bias"), ("L1", "Scaling")}
_TO_SCALES = {("L1", memory) for memory in scales.LAYOUT_IN}
_MAX_INDEX = 65535


def _path(call: Call, dst: Tile, src: Tile, paths: set[tuple[str, str]], fixup: Fixup, *index: int) -> tuple[str, str]:
    path = (src.memory, dst.memory)
    call.insist(path in paths, f"has no path from {src.memory} to {dst.memory}")
    call.insist(all(0 <= value <= _MAX_INDEX for value in index), f"has the index {index}, which is out of range")
    call.insist(
        not dst.conv and (path in _TO_CUBE or not src.conv), "takes a ConvTile only as a filter for a Right tile"
    )
    if path not in _FROM_CUBE:
        fixup.insist_unused(call)
    return path


@instruction(pipe="V", reaches_across=True)
def TMOV(
    call: Call,
    dst: Tile,
    src: Tile,
    quant: int | Tile | None = None,
    *,
    relu: int = 0,
    mode: int = 0,
    phase: int = 0,
    axis: int = 1,
) -> Steps:
    """Copy a tile: Vec to Vec on V; Mat to Left, Right or Bias on MTE1; Mat to Scaling and Acc to Mat on FIX.

    A5 adds Acc to Vec on FIX, for the vector cores that `mode` names, and Vec to Mat on MTE3. For the MX formats it
    adds Mat to ScaleLeft or ScaleRight on MTE1, and with a Vec tile as tmp, puts scales into ZZ boxes on V.
    """
    if isinstance(quant, Tile) and quant.memory == "UB":
        return scales.into_boxes(call, dst, src, quant, axis)
    fixup = Fixup(quant, relu, phase if dst.memory == "UB" else 0)  # PTO drops the phase on the way to Mat
    path = _path(call, dst, src, _TO_CUBE | _TO_SCALES | _TO_TABLES | _FROM_VECTOR | _FROM_CUBE, fixup)
    call.require(
        (dst.rows, dst.cols) == (src.rows, src.cols)
        or bool(src.conv)
        or path in _FROM_CUBE
        or (path in _FROM_VECTOR and call.rules.vector_move_changes_shape),
        f"copies the {src.rows}x{src.cols} tile `{src.name}` to the {dst.rows}x{dst.cols} tile `{dst.name}`",
        "the two tiles must have one shape",
    )
    if path in _FROM_CUBE:
        return from_l0c.insert_result(call, dst, src, None, fixup, mode)
    if path in _TO_CUBE:
        return from_l1.fill_operand(call, dst, src, 0, 0)
    if path in _TO_SCALES:
        return scales.fill(call, dst, src, 0, 0)
    if path in _TO_TABLES:
        return from_l1.fill_row(call, dst, src)
    return from_ub.move_vector(call, dst, src) if dst.memory == "UB" else from_ub.send_extract(call, dst, src, (0, 0))


@instruction(pipe="MTE1", reaches_across=True)
def TEXTRACT(
    call: Call,
    dst: Tile,
    src: Tile,
    row: int = 0,
    col: int = 0,
    *,
    quant: int | Tile | None = None,
    relu: int = 0,
    mode: int = 0,
) -> Steps:
    """Fill `dst` from (row, col) of a larger tile: Mat to Left or Right on MTE1, Vec to Vec on V, Acc to Mat on FIX.

    A5 adds Acc to Vec on FIX, and Vec to Mat on MTE3. One Vec element is copied by the scalar unit, which waits for V.
    """
    fixup = Fixup(quant, relu)
    path = _path(call, dst, src, _TO_CUBE | _TO_SCALES | _FROM_VECTOR | _FROM_CUBE, fixup, row, col)
    if path in _FROM_CUBE:
        return from_l0c.extract_result(call, dst, src, (row, col), fixup, mode)
    if path in _TO_CUBE:
        return from_l1.fill_operand(call, dst, src, row, col)
    if path in _TO_SCALES:
        return scales.fill(call, dst, src, row, col)
    call.pipe = "V"
    if dst.memory == "UB":
        return from_ub.copy_window(call, dst, src, (row, col), extracts=True)
    return from_ub.send_extract(call, dst, src, (row, col))


@instruction(pipe="V", reaches_across=True)
def TINSERT(
    call: Call,
    dst: Tile,
    src: Tile,
    row: int = 0,
    col: int = 0,
    *,
    quant: int | Tile | None = None,
    relu: int = 0,
    mode: int = 0,
    split: int = 0,
) -> Steps:
    """Copy `src` to (row, col) of a larger tile: Vec to Vec on V, Acc to Mat on FIX.

    A5 adds Acc to Vec on FIX, and Vec to Mat on MTE3. One Vec element is copied by the scalar unit, which waits for V.
    """
    fixup = Fixup(quant, relu)
    if _path(call, dst, src, _FROM_VECTOR | _FROM_CUBE, fixup, row, col) in _FROM_CUBE:
        return from_l0c.insert_result(call, dst, src, (row, col), fixup, mode)
    if dst.memory == "UB":
        return from_ub.copy_window(call, dst, src, (row, col), extracts=False)
    return from_ub.send_insert(call, dst, src, (row, col), split)


@instruction(pipe="FIX", reaches_across=True)
def TMOV_FP(call: Call, dst: Tile, src: Tile, fp: Tile, *, relu: int = 0, phase: int = 0) -> Steps:
    """TMOV from an Acc tile, quantising each column by its own word in the Scaling tile `fp`."""
    return TMOV(call, dst, src, fp, relu=relu, phase=phase)


@instruction(pipe="FIX", reaches_across=True)
def TEXTRACT_FP(call: Call, dst: Tile, src: Tile, fp: Tile, row: int, col: int, *, relu: int = 0) -> Steps:
    """TEXTRACT from an Acc tile, quantising each column by its own word in the Scaling tile `fp`."""
    return TEXTRACT(call, dst, src, row, col, quant=fp, relu=relu)


@instruction(pipe="FIX", reaches_across=True)
def TINSERT_FP(call: Call, dst: Tile, src: Tile, fp: Tile, row: int, col: int, *, relu: int = 0) -> Steps:
    """TINSERT from an Acc tile, quantising each column by its own word in the Scaling tile `fp`."""
    return TINSERT(call, dst, src, row, col, quant=fp, relu=relu)

"""Operands of one tile instruction that must not share bytes.

The rules follow the order in which PTO's headers read and write (hw-native-sys/pto-isa:include/pto/npu). An overlap
that spoils the result there is an error. One that the manual forbids, or that works for some shapes, is a warning.
Either way, the values computed are those that were meant.
"""

from collections.abc import Iterable

import numpy as np

from npuviz.isa.base import Instruction, Severity
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.runs import overlap
from npuviz.isa.table import Call
from npuviz.targets.costs import REPEAT_BYTES


def _name(access: Access) -> str:
    return f"`{access.tile.name}`" if access.tile else f"{access.memory} from {access.address:#06x}"


def _report(call: Call, write: Access, read: Access, severity: Severity) -> None:
    is_certain = severity == "error"
    message = (
        f"cannot work in place on {call.target.name}: it {'overwrites' if is_certain else 'may overwrite'} "
        f"{_name(read)} before it has finished reading it"
    )
    call.require(False, message, f"give {_name(write)} memory of its own", severity)


def check_apart(call: Call, write: Access, reads: Iterable[Access], severity: Severity = "error") -> None:
    """For a result that must share no byte with these sources."""
    if read := next((read for read in reads if overlap(write, read)), None):
        _report(call, write, read, severity)


def check_in_order(call: Call, write: Access, reads: Iterable[Access]) -> None:
    """For a result that is made a repeat at a time, each element from the sources' elements in the same place.

    It may lie on a source, or behind it, but not where a later repeat has yet to read.
    """
    for read in reads:
        is_same = (read.address, read.pattern) == (write.address, write.pattern)
        if not is_same and overlap(write, read) and _overtakes(write, read):
            _report(call, write, read, "error")
            return


def _overtakes(write: Access, read: Access) -> bool:
    size_bytes = write.pattern.dtype.itemsize
    lanes = REPEAT_BYTES // max(size_bytes, read.pattern.dtype.itemsize)
    shape = write.pattern.shape
    written = _addresses(write, shape)
    wanted = _addresses(read, shape)
    by_address = np.argsort(written, kind="stable")
    writer = by_address[np.maximum(np.searchsorted(written[by_address], wanted, side="right") - 1, 0)]
    reader = np.arange(len(wanted))
    is_hit = (written[writer] <= wanted) & (wanted < written[writer] + size_bytes)
    is_earlier = writer // lanes < reader // lanes
    if len(write.pattern.runs) > 1 or len(read.pattern.runs) > 1:
        # Rows with gaps are gone through along or down, as the shapes decide. Only what is earlier both ways counts.
        is_earlier &= writer % shape[1] // lanes <= reader % shape[1] // lanes
    return bool((is_hit & is_earlier).any())


def _addresses(access: Access, shape: tuple[int, int]) -> Array:
    return np.broadcast_to(access.pattern.offsets() + access.address, shape).ravel()


def check_tmp(call: Call, used: Iterable[Access], operands: Iterable[Access], severity: Severity = "error") -> None:
    """For working space, which must share no byte with these operands."""
    operands = tuple(operands)
    for room in used:
        if operand := next((operand for operand in operands if overlap(room, operand)), None):
            message = f"keeps its working values in {_name(room)}, on top of its operand {_name(operand)}"
            own_tile = "pass it a tmp tile that no operand overlaps"
            call.require(False, message, f"give {_name(room)} memory of its own" if room.tile else own_tile, severity)
            return


def check_own_tmp(call: Call, work: Instruction) -> Instruction:
    """For a step whose working space must be apart from all its operands."""
    check_tmp(call, work.clobbers, work.reads + work.writes)
    return work


def lies_on(room: Access, operand: Access) -> bool:
    """Say whether working space starts where an operand does, and has rows as far apart."""
    pitches = {access.tile.cols * access.tile.dtype.itemsize for access in (room, operand) if access.tile}
    return room.address == operand.address and (len(pitches) == 1 or operand.pattern.shape[0] == 1)

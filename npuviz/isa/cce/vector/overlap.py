"""Operands that share bytes. Repeats run one after another, and each reads all its sources before it writes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npuviz.isa.base import Compute, Instruction
from npuviz.isa.cce.vector.lanes import Lanes
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.pattern import at_every_byte, listed
from npuviz.isa.table import Call

_APART = "give the result a buffer of its own"


def _name(access: Access) -> str:
    return access.tile.name if access.tile else f"UB {access.address:#06x}"


def _addresses(access: Access) -> Array:
    return access.pattern.offsets().ravel() + access.address


def _may_meet(one: Access, other: Access) -> bool:
    return one.low < other.high and other.low < one.high


def _is_same(one: Access, other: Access) -> bool:
    return one.address == other.address and one.pattern is other.pattern


def revisits(access: Access) -> bool:
    """Say whether it covers some byte more than once."""
    return int(np.diff(access.pattern.runs).sum()) < access.pattern.size_bytes


def _first_writes(write: Access, write_lanes: Lanes, read: Access) -> Array:
    """Give, for each element that is read, the first repeat that writes it; or a number past the last."""
    unit = max(write.pattern.dtype.itemsize, read.pattern.dtype.itemsize)
    written, first = np.unique(_addresses(write) // unit, return_index=True)
    wanted = _addresses(read) // unit
    places = np.minimum(np.searchsorted(written, wanted), len(written) - 1)
    return np.where(written[places] == wanted, write_lanes.repeat_numbers()[first[places]], write_lanes.repeats)


def reads_earlier_result(write: Access, write_lanes: Lanes, read: Access, read_lanes: Lanes) -> bool:
    if write_lanes.repeats < 2 or not _may_meet(write, read):
        return False
    if _is_same(write, read):
        return revisits(write)
    return bool((_first_writes(write, write_lanes, read) < read_lanes.repeat_numbers()).any())


def report_earlier_result(call: Call, read: Access) -> None:
    call.require(False, f"reads bytes of `{_name(read)}` that an earlier repeat of its own has overwritten", _APART)


def check_repeats_apart(call: Call, write: Access, write_lanes: Lanes, read: Access, read_lanes: Lanes) -> None:
    if reads_earlier_result(write, write_lanes, read, read_lanes):
        report_earlier_result(call, read)


def check_apart(call: Call, write: Access, read: Access) -> None:
    """For an instruction that cannot work in place. Small cases of it often do, so this is only a warning."""
    if _may_meet(write, read):
        runs = [access.pattern.runs + access.address for access in (write, read)]
        later = np.searchsorted(runs[0][:, 1], runs[1][:, 0], side="right")
        starts = np.append(runs[0][:, 0], read.high)[later]
        message = f"writes over its own source in `{_name(read)}`, which the vendor does not support"
        call.require(bool((starts >= runs[1][:, 1]).all()), message, _APART, "warning")


def check_within_repeats(call: Call, write: Access, read: Access, lanes: Lanes) -> None:
    """Within a repeat, a source and the destination must be the same elements or none of them."""
    if _may_meet(write, read) and not _is_same(write, read) and write.pattern.dtype == read.pattern.dtype:
        in_this_repeat = _first_writes(write, lanes, read) == lanes.repeat_numbers()
        shifted = in_this_repeat & (_addresses(write) != _addresses(read))
        message = f"has a source in `{_name(read)}` that partly overlaps its destination within a repeat"
        call.require(not shifted.any(), message, _APART, "warning")


def in_turn(work: Instruction, lanes: Lanes, is_carried: Sequence[bool]) -> Instruction:
    """Make an elementwise step run repeat by repeat, so that each sees and may replace the results before it.

    `is_carried` says which of its reads meet such results.
    """
    (write,) = work.writes
    carried = [read for read, meets in zip(work.reads, is_carried, strict=True) if meets]
    if lanes.bits == lanes.last_bits and carried and all(_is_same(write, read) for read in carried):
        rows = write.pattern.offsets()
        if (rows == rows[0]).all():
            return _accumulating(work, write._replace(pattern=listed(write.pattern.dtype, rows[:1])), is_carried)
    return _on_a_copy(work, lanes)


def _accumulating(work: Instruction, write: Access, is_carried: Sequence[bool]) -> Instruction:
    """The usual case, and a quick one: every repeat reads and writes the same elements."""

    def folded(function: Compute, inputs: Sequence[Array]) -> Array:
        total = inputs[is_carried.index(True)][0]
        for rows in zip(*inputs, strict=True):
            operands = [total if meets else row for meets, row in zip(is_carried, rows, strict=True)]
            total = np.asarray(function(*operands), total.dtype)
        return np.asarray(total[None])

    compute = work.compute
    assert compute
    return replace(
        work,
        writes=(write,),
        compute=lambda *values: folded(compute, values),
        flow=lambda *marks: folded(work.flow, marks),
    )


def _on_a_copy(work: Instruction, lanes: Lanes) -> Instruction:
    (write,), compute = work.writes, work.compute
    assert compute
    accesses = (*work.reads, write)
    # Numbering the blocks that are touched keeps the copy small, however long the strides are.
    blocks = np.unique(np.concatenate([_addresses(access) // 64 for access in accesses]))
    places = [np.searchsorted(blocks, at // 64) * 64 + at % 64 for at in map(_addresses, accesses)]
    cuts = np.flatnonzero(np.diff(lanes.repeat_numbers())) + 1
    by_repeat = list(zip(*(np.split(part, cuts) for part in places), strict=True))
    written, first = np.unique(_addresses(write), return_index=True)
    size_bytes = (len(blocks) + 1) * 64

    def run(views: Sequence[Array], function: Compute, inputs: Sequence[Array]) -> Array:
        for view, at, values in zip(views, places, inputs, strict=False):
            view[at] = values.ravel()
        for *sources, target in by_repeat:
            views[-1][target] = function(*(view[at] for view, at in zip(views, sources, strict=False)))
        return np.asarray(views[-1][places[-1][first]]).reshape(1, -1)

    def values(*inputs: Array) -> Array:
        memory = np.zeros(size_bytes, np.uint8)
        return run([at_every_byte(memory, access.pattern.dtype) for access in accesses], compute, inputs)

    def marks(*inputs: Array) -> Array:
        return run([np.zeros(size_bytes, inputs[0].dtype)] * len(accesses), work.flow, inputs)

    once_each = write._replace(pattern=listed(write.pattern.dtype, (written - write.address).reshape(1, -1)))
    return replace(work, writes=(once_each,), compute=values, flow=marks)

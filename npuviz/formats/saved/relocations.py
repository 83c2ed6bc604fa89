"""A loop issues one instruction at many addresses. A file holds it once, and how far each row has moved it."""

import numpy as np

from npuviz.formats.saved.archive import Budget, Damaged
from npuviz.formats.saved.codecs import picked
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.isa.relocation import mover
from npuviz.record.steps import Record

INSTRUCTION_BYTES, _ACCESS_BYTES = 300, 120


def _shift(instruction: Instruction) -> int:
    if form := instruction.form:
        for moved, access in zip(instruction.reads + instruction.writes, form.reads + form.writes, strict=True):
            if access.memory == GM:
                return moved.address - access.address
    return 0


def _pairs(forms: list[Instruction], index: Array, shifts: Array, budget: Budget) -> tuple[Array, Array]:
    """Give a row for each pair of a form and a shift that occurs, and each row's place among those."""
    pairs = np.unique(shifts, return_inverse=True)[1] * (int(index.max(initial=0)) + 1) + index
    _, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
    accesses = np.array([len(form.accesses) for form in forms], np.int64)[index[firsts]]
    budget.spend(len(firsts) * INSTRUCTION_BYTES + int(accesses.sum()) * _ACCESS_BYTES, "its instructions")
    return firsts, places


def capture(record: Record, budget: Budget) -> Array:
    distinct, index = record.distinct
    shifts = np.fromiter(map(_shift, distinct), np.int64, len(distinct))[index]
    _pairs(*record.forms, shifts, budget)
    return shifts


def restore(forms: list[Instruction], index: Array, shifts: Array, budget: Budget) -> list[Instruction]:
    """Give each row's instruction."""
    if len(shifts) != len(index):
        raise Damaged(f"shift: there are {len(shifts):,} for {len(index):,} rows")
    firsts, places = _pairs(forms, index, shifts, budget)
    movers = {number: mover([forms[number]], 0) for number in np.unique(index[shifts != 0]).tolist()}
    pairs = zip(index[firsts].tolist(), shifts[firsts].tolist(), strict=True)
    return picked([movers[number](shift)[0] if shift else forms[number] for number, shift in pairs], places)

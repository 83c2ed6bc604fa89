"""A loop issues one instruction at many addresses. A file holds it once, and how far each row has moved it."""

from collections.abc import Sequence

import numpy as np

from npuviz.formats.saved.archive import Budget, Damaged
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.isa.relocation import moves_on_chip
from npuviz.isa.rows import Rows
from npuviz.isa.runs import numbered
from npuviz.record.steps import Record

INSTRUCTION_BYTES, _ACCESS_BYTES = 300, 120


def _spend(forms: Sequence[Instruction], index: Array, shifts: Array, budget: Budget) -> None:
    """Each pair of a form and a shift becomes an object once it is looked at."""
    firsts, _ = numbered(index, shifts)
    accesses = np.array([len(form.accesses) for form in forms], np.int64)[index[firsts]]
    budget.spend(len(firsts) * INSTRUCTION_BYTES + int(accesses.sum()) * _ACCESS_BYTES, "its instructions")


def capture(record: Record, budget: Budget) -> Array:
    shifts: Array = record.rows.shift * ~record.rows.column(moves_on_chip)
    _spend(*record.forms, shifts, budget)
    return shifts


def restore(forms: list[Instruction], index: Array, shifts: Array, budget: Budget) -> Rows[Instruction]:
    if len(shifts) != len(index):
        raise Damaged(f"shift: there are {len(shifts):,} for {len(index):,} rows")
    _spend(forms, index, shifts, budget)
    firsts, number = numbered(index)
    has_tensor = np.array([any(access.memory == GM for access in form.accesses) for form in forms], bool)
    return Rows([forms[form] for form in index[firsts].tolist()], number, shifts.astype(np.int64) * has_tensor[index])

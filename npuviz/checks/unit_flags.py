"""Unit flags of L0C that a product raises and no store lowers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from npuviz.checks.advice import named
from npuviz.isa.base import Stack
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record

_TILE_HELP = (
    "give the last store of this result the `STPhase` of `Final`, and let it cover the whole result; "
    "or give the products no phase, and order M and FIX with flags"
)
_CALL_HELP = (
    "give the last `Fixpipe` of this result a `unitFlag` of 3, and let it cover the whole result; "
    "or give the products a `unitFlag` of 0, and order M and FIX with flags"
)


def left_raised(record: Record) -> Iterator[Finding]:
    """Give one finding for each line whose flags are still raised on a core that ran to its end."""
    forms, index = record.rows.templates, record.rows.number
    flipping = [number for number, form in enumerate(forms) if form.gate and form.gate.flips]
    if not flipping or record.cut_short:
        return
    stuck = record.unfinished_cores | set(record.core[record.steps :].tolist())
    raised: dict[int, dict[int, int]] = defaultdict(dict)  # by core and step, the bits that are still up
    for row in np.flatnonzero(np.isin(index[: record.steps], flipping)).tolist():
        gate, core = record.instructions[row].gate, int(record.core[row])
        assert gate
        if gate.raised:
            raised[core] = {step: bits & ~gate.mask for step, bits in raised[core].items() if bits & ~gate.mask}
        else:
            raised[core][row] = gate.mask
    by_line: dict[Stack, list[int]] = defaultdict(list)
    for core in sorted(raised.keys() - stuck):
        for row in raised[core]:
            by_line[record.instructions[row].stack].append(row)
    for rows in by_line.values():
        product = record.instructions[rows[0]]
        result = product.writes[0].tile
        message = (
            f"the unit flags that {named(product)} raises{f' on `{result.name}`' if result else ''} are still raised "
            "when the kernel ends, so a later kernel's product with a phase would stall"
        )
        help = _TILE_HELP if product.op.isupper() else _CALL_HELP
        spans = [span_of(record, rows[0], f"{product.pipe} raises them, and no final store lowers them all")]
        yield make(record, "flag-leak", "warning", message, help, spans, record.core[rows].tolist())

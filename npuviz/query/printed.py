"""Shows what a kernel printed."""

import numpy as np

from npuviz.record.steps import Record

_MAX_LINES = 2000


def text(record: Record) -> str:
    """Give whole lines, in the order in which they were finished. With several cores, each says whose it is."""
    forms, index = record.rows.templates, record.rows.number
    printers = [number for number, instruction in enumerate(forms) if instruction.prints]
    lines: list[tuple[int, str]] = []
    unfinished: dict[int, str] = {}
    for step in np.flatnonzero(np.isin(index[: record.steps], printers)).tolist():
        core = int(record.core[step])
        *whole, unfinished[core] = (unfinished.get(core, "") + record.instructions[step].prints).split("\n")
        lines += [(core, line) for line in whole]
    lines += [(core, line) for core, line in unfinished.items() if line]
    several = len(record.launch.cores) > 1
    shown = "".join(f"[core {core}] {line}\n" if several else f"{line}\n" for core, line in lines[:_MAX_LINES])
    return shown + (f"... and {len(lines) - _MAX_LINES:,} more lines\n" if len(lines) > _MAX_LINES else "")


def show(record: Record) -> None:
    print(text(record), end="")

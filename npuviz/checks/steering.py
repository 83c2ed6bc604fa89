"""What follows when the scalar unit reads an instruction's indices too soon."""

from collections.abc import Collection

from npuviz.isa.base import Stack
from npuviz.record.finding import Finding
from npuviz.record.steps import Record


def follows_from_race(record: Record, finding: Finding, racing: Collection[Stack]) -> bool:
    """Say whether an access is out of bounds in a call that races, and so may have had indices that were not ready."""
    if finding.kind != "out-of-bounds" or finding.step >= record.steps:
        return False
    instruction = record.instructions[finding.step]
    return instruction.fetched > 0 and instruction.stack in racing

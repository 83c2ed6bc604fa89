"""The part of a call's time that depends on what the program did just before it."""

from collections.abc import Sequence
from typing import NamedTuple

from npuviz.isa.base import Instruction
from npuviz.targets.costs import Costs

# These may stand between two instructions without parting them, here and in runtime/pacing.cpp.
UNNOTICED = frozenset({"GetValue", "SetValue", "scalar load", "scalar store"})


class LeadUp(NamedTuple):
    """What the kernel's own code has done since its last call."""

    follows: bool  # that call was of the same instruction, so no flag or barrier has let the pipe drain
    operations: int = 0
    branches: int = 0


def add_setup(steps: Sequence[Instruction], costs: Costs, issue_pipe: str) -> None:
    """Charge the scalar unit for what a call does before it issues work: it fills registers, or keeps a queue."""
    for step in steps:
        if step.slot or (step.works and step.pipe != issue_pipe):
            is_matmuls = step.origin == "ours" and step.pipe == "M"
            step.scalar_cycles = costs.matmul_block_cycles if is_matmuls else costs.call_cycles


def pace(steps: Sequence[Instruction], costs: Costs, lead_up: LeadUp) -> Sequence[Instruction]:
    """Change the times of a call's steps, which have just been built."""
    if steps:
        cycles = lead_up.operations * costs.scalar_operation_cycles + lead_up.branches * costs.branch_cycles
        steps[0].scalar_cycles += round(cycles)
    if len(steps) == 1 and steps[0].writes:
        overlap = max(0, min(steps[0].cycles - 1, _overlap_cycles(steps[0], costs)))
        if lead_up.follows:
            steps[0].overlap_cycles = overlap
            steps[0].cycles -= overlap
        else:
            steps[0].parted_cycles = overlap
    return steps


def _overlap_cycles(step: Instruction, costs: Costs) -> int:
    """Say how much of its start-up an instruction does while the one before it is still at work."""
    write = step.writes[0]
    if step.pipe == "V":
        is_in_place = any(read.low < write.high and write.low < read.high for read in step.reads)
        return 0 if is_in_place or step.barrier else costs.vector_overlap_cycles
    if step.shared_bytes and step.reads and not step.resolve:
        transfer = costs.transfers.get(f"{step.reads[0].memory}->{write.memory}")
        if transfer:
            return max(0, round(transfer.startup_cycles) - costs.transfer_gap_cycles)
    return 0

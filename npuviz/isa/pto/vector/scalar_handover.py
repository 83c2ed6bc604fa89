"""The ways in which pipe S and the others wait for each other inside a vector instruction."""

from npuviz.isa.base import Instruction
from npuviz.isa.pto.inner_flags import as_scalar, relay
from npuviz.isa.pto.vector.common import Steps
from npuviz.isa.table import Call


def on_scalar_pipe(call: Call, work: Instruction) -> Steps:
    """Where V needs help, S waits for V and does the work, and V waits for S."""
    return relay(call, "V", as_scalar(call, work), "V") if call.rules.vector_needs_scalar_help else work


def scalar_first(call: Call, work: Instruction) -> Steps:
    """Where V needs help, S waits for V to read some operand, and V waits for S before it does the work."""
    return relay(call, "V", "S", work) if call.rules.vector_needs_scalar_help else work


def scalar_last(call: Call, work: Instruction) -> Steps:
    """Where V needs help, S waits for V's work to finish it off, and V waits for S."""
    return relay(call, work, "S", "V") if call.rules.vector_needs_scalar_help else work


def scalar_waits(call: Call, *pipes: str) -> list[Instruction]:
    """Make S wait for each of these pipes' earlier work."""
    return [step for pipe in pipes for step in relay(call, pipe, "S")]


def waiting_for(call: Call, source: str, *pipes: str) -> list[Instruction]:
    """Make each of these pipes wait for the source pipe's earlier work."""
    return [step for pipe in pipes for step in relay(call, source, pipe)]

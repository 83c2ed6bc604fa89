"""The table of instructions, and the one way in which a front end turns a call into steps."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from math import prod
from typing import Any, TypeAlias, TypeVar

from npuviz.isa import pacing
from npuviz.isa.base import NOWHERE, Instruction, Origin, Problem, Severity, Stack
from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import DType, cpp_name, named
from npuviz.isa.operands import ACROSS_CORES, OnChip, Tensor, Tile
from npuviz.targets import Feature, Target
from npuviz.targets.families import names_where
from npuviz.targets.rules import Rules
from npuviz.util.errors import UnsupportedError

# Larger than any on-chip buffer by far. An operand beyond it is a wrapped or uninitialised size, and is not built.
_MAX_ELEMENTS = 1 << 24


class Rejected(Exception):
    """The operands are so wrong that the instruction has no meaning."""


class ForOtherCore(Exception):
    """Ascend C runs one source on both kinds of core, and there a call that is meant for the other does nothing."""


@dataclass
class Call:
    """One use of an instruction: where it runs, and the limits that it has broken so far."""

    op: str
    target: Target
    kind: str
    pipe: str
    written_as: str = ""  # the call of Ascend C's that issues it, if any
    problems: list[Problem] = field(default_factory=list)
    unplaced: list[Tile] = field(default_factory=list)  # operands with no address; a builder removes those it ignores
    oversized: dict[Tile, Problem] = field(default_factory=dict)  # operands whose valid regions do not fit in them

    @property
    def name(self) -> str:
        """What the user wrote."""
        return self.written_as or self.op

    def require(self, holds: bool, message: str, help: str = "", severity: Severity = "error") -> None:
        """Note a broken limit. The instruction still runs, as it does in a release build."""
        if not holds:
            self.problems.append(Problem("invalid-instruction", f"`{self.name}` {message}", help, severity))

    def insist(self, holds: bool, message: str, help: str = "") -> None:
        """Like `require`, for a limit without which nothing can be computed."""
        self.require(holds, message, help)
        if not holds:
            raise Rejected

    def field(self, what: str, value: int, bits: int) -> int:
        """Give what an unsigned field of the instruction keeps of a value. One that does not fit is a finding."""
        kept = value % (1 << bits)
        message = f"is given {value:,} as its {what}, which has {bits} bits and so becomes {kept:,}"
        self.require(kept == value, message, f"keep it from 0 to {(1 << bits) - 1:,}, and use several calls if need be")
        return kept

    def require_aligned(self, operand: OnChip, alignment_bytes: int = 0) -> None:
        """By default, to the alignment of its memory."""
        alignment = alignment_bytes or self.target.memories[operand.memory].alignment_bytes
        if excess := operand.address % alignment:
            message = (
                f"`{self.name}` starts an operand in `{operand.name}` at {operand.memory} {operand.address:#06x}, "
                f"{excess} bytes past a {alignment}-byte boundary"
            )
            elements = max(1, alignment // operand.dtype.itemsize)
            help = f"start a tensor of {cpp_name(operand.dtype)} at a multiple of {elements} elements"
            self.problems.append(Problem("misaligned", message, help))

    def ignore_valid_region(self, tile: Tile) -> None:
        """Say that the instruction does not look at a tile's valid region, which then need not fit."""
        self.problems[:] = [problem for problem in self.problems if problem != self.oversized.get(tile)]

    def insist_in(self, memory: str, *tiles: Tile) -> None:
        for tile in tiles:
            self.insist(tile.memory == memory, f"needs `{tile.name}` in {memory}, but it is in {tile.memory}")

    def insist_chip_has(self, wanted: str | Feature, what: str = "") -> None:
        """Reject an instruction that the chip lacks, or the form of it that `what` names."""
        if not self.target.has(wanted):
            subject, others = f"{what} " if what else "", names_where(lambda chip: chip.has(wanted))
            help = f'if the kernel is written for that chip, pass `arch="{others[0]}"`'
            self.insist(False, f"{subject}exists on {' and '.join(others)}, but not on {self.target.name}", help)

    @property
    def rules(self) -> Rules:
        return self.target.rules

    def dtypes(self, part: str = "") -> tuple[DType, ...]:
        """List the element types that the chip takes for this instruction, or for one of its operands or forms."""
        return named(self.target.instructions.dtypes[f"{self.op}.{part}" if part else self.op])

    def require_dtype(self, tile: Tile | OnChip, allowed: Collection[DType]) -> None:
        if tile.dtype not in allowed:
            names = ", ".join(map(cpp_name, allowed))
            message = f"cannot work on {cpp_name(tile.dtype)}, the type of `{tile.name}`, on {self.target.name}"
            # NumPy cannot compute with a coded type at all.
            (self.insist if tile.dtype in CODED else self.require)(False, message, f"it takes {names}")

    def unsupported(self, what: str) -> UnsupportedError:
        return UnsupportedError(f"npuviz does not model {self.name} {what}")


Builder: TypeAlias = Callable[..., Instruction | Sequence[Instruction]]
_B = TypeVar("_B", bound=Builder)
_E = TypeVar("_E", bound=type[IntEnum])


@dataclass(frozen=True)
class Declaration:
    """An instruction. `build` takes a Call and the operands, in the order of the C++ signature."""

    name: str
    pipe: str  # the usual one; operands may choose another
    doc: str
    build: Builder
    reaches_across: bool = False  # its destination may lie on another core of the block, as ACROSS_CORES lists
    is_intrinsic: bool = False  # it takes pointers and the mask register, which only C++ has


INSTRUCTIONS: dict[str, Declaration] = {}


CHOICES: dict[str, type[IntEnum]] = {}


def choices(enumeration: _E) -> _E:
    """Offer an operand's enumeration to Python kernels. Its values must be those in the C++ header."""
    CHOICES[enumeration.__name__] = enumeration
    return enumeration


def declare(name: str, pipe: str, doc: str, build: Builder, *, is_intrinsic: bool = False) -> None:
    INSTRUCTIONS[name] = Declaration(name, pipe, doc, build, is_intrinsic=is_intrinsic)


def instruction(pipe: str, *, reaches_across: bool = False) -> Callable[[_B], _B]:
    """Declare the instruction that the decorated function is named after."""

    def register(build: _B) -> _B:
        name, doc = build.__name__, build.__doc__ or ""
        INSTRUCTIONS[name] = Declaration(name, pipe, doc, build, reaches_across)
        return build

    return register


def intrinsic(pipe: str) -> Callable[[_B], _B]:
    """Like `instruction`, for one of the compiler's intrinsics. Its builder checks the alignment of its operands."""

    def register(build: _B) -> _B:
        declare(build.__name__, pipe, build.__doc__ or "", build, is_intrinsic=True)
        return build

    return register


def build(
    op: str,
    operands: Sequence[Any],
    options: Mapping[str, Any],
    target: Target,
    kind: str,
    stack: Stack,
    written_as: str = "",
    origin: Origin = "written",
) -> Sequence[Instruction]:
    """Turn one call in a kernel into the steps that it issues on a core of this kind."""
    declaration = INSTRUCTIONS[op]
    call = Call(op, target, kind, declaration.pipe, written_as)
    pipes = target.kinds[kind].pipes
    is_guarded = kind == "vector" and op in target.instructions.guarded_l1_forms
    try:
        call.insist_chip_has(op)
        if is_guarded and getattr(operands[0], "memory", "") == "L1":
            return ()
        remote = declaration.reaches_across and _source_and_target(operands) in ACROSS_CORES
        for operand in (*operands, *options.values()):
            if isinstance(operand, Tile):
                _check_tile(call, operand, remote=remote and operand is operands[0])
            elif isinstance(operand, Tensor):
                _check_tensor(call, operand)
            elif isinstance(operand, OnChip):
                _check_on_chip(call, operand)
        if call.unplaced:
            operands, options = [*map(_at_zero, operands)], {name: _at_zero(value) for name, value in options.items()}
        built = declaration.build(call, *operands, **options)
        for tile in call.unplaced:
            help = f"add `TASSIGN({tile.name}, address)` first"
            call.insist(False, f"uses `{tile.name}`, which has no address", help)
        steps = [built] if isinstance(built, Instruction) else built
        for step in steps:
            if step.pipe not in pipes:
                reject_core(call, f"runs on pipe {step.pipe}")
    except ForOtherCore:
        return ()
    except Rejected:
        steps = [Instruction(call.pipe if call.pipe in pipes else target.issue_pipe, 1, f"cannot run {call.name}")]
    except UnsupportedError as error:
        frame = stack[0] if stack else NOWHERE
        raise UnsupportedError(f"{frame.file}:{frame.line}: {error}") from None
    for step in steps:
        step.op, step.stack, step.origin = written_as or step.op or op, stack, origin
        if origin == "ours":
            step.phrase += f" (npuviz's own step inside {written_as})"
    pacing.add_setup(steps, target.costs, target.issue_pipe)
    if steps:
        steps[0].problems = tuple(dict.fromkeys(call.problems))
    return steps


WRONG_CORE_HELP = (
    "guard vector work with `#if defined(__DAV_VEC__)` and cube work with `__DAV_CUBE__`, or set core_type"
)


def reject_core(call: Call, what: str) -> None:
    if call.written_as:
        raise ForOtherCore
    call.insist(False, f"{what}, which a {call.kind} core does not have", WRONG_CORE_HELP)


def _at_zero(operand: Any) -> Any:
    """Let a builder see a tile that has no address, to learn whether it needs the tile."""
    return operand._replace(address=0) if isinstance(operand, Tile) and operand.address is None else operand


def _source_and_target(operands: Sequence[Any]) -> tuple[str, ...]:
    return tuple(operand.memory for operand in operands[1::-1] if isinstance(operand, Tile))


def _check_tile(call: Call, tile: Tile, remote: bool) -> None:
    if tile.memory not in call.target.memories:
        if tile.memory.endswith("_MX"):
            call.insist_chip_has(Feature.MX_FORMATS, f"on the scale tile `{tile.name}`")
        raise call.unsupported(f"on a {tile.memory} tile")
    if tile.memory not in call.target.kinds[call.kind].memories and not remote:
        reject_core(call, f"uses `{tile.name}` in {tile.memory}")
    if tile.address is None:
        call.unplaced.append(_at_zero(tile))
    elif tile.address % (alignment := call.target.memories[tile.memory].alignment_bytes):
        message = (
            f"`{call.op}` uses `{tile.name}` at {tile.memory} {tile.address:#06x}, "
            f"{tile.address % alignment} bytes past a {alignment}-byte boundary"
        )
        call.problems.append(Problem("misaligned", message, f"give `{tile.name}` an address that {alignment} divides"))
    if tile.conv:
        call.insist(_is_plausible(tile.conv.shape), f"uses `{tile.name}`, whose shape is {shape_text(tile.conv.shape)}")
    fits = 0 <= tile.valid_rows <= tile.rows and 0 <= tile.valid_cols <= tile.cols
    if not (fits or (0 in tile.valid and _is_plausible(tile.valid))):
        message = f"uses the {tile.rows}x{tile.cols} tile `{tile.name}` with {shape_text(tile.valid)} elements valid"
        check = call.require if _is_plausible(tile.valid) else call.insist
        check(False, message, "the valid region must fit in the tile: check the values given to its constructor")
        call.oversized[_at_zero(tile)] = call.problems[-1]


def _check_on_chip(call: Call, operand: OnChip) -> None:
    is_unset = operand.address < 0 and not operand.buffer
    if not is_unset and operand.memory not in call.target.kinds[call.kind].memories:
        reject_core(call, f"uses `{operand.name}` in {operand.memory}")
    if is_unset and call.written_as and call.pipe not in call.target.kinds[call.kind].pipes:
        raise ForOtherCore
    call.insist(not is_unset, "uses a tensor that has no buffer", "take it from `AllocTensor`, `DeQue` or `Get` first")
    if call.op != "queue step" and operand.state in _WRONG_STATES:
        fault, help, severity = _WRONG_STATES[operand.state]
        call.problems.append(Problem("queue", f"`{call.name}` uses `{operand.name}` {fault}", help, severity))


# A tensor that is used while it is queued is often still ordered by other flags. If it is not, that is a race.
_WRONG_STATES: dict[str, tuple[str, str, Severity]] = {
    "free": ("after its `FreeTensor`", "move the `FreeTensor` after the last use of the tensor", "error"),
    "queued": ("between its `EnQue` and its `DeQue`", "fill it before `EnQue`, and use it after `DeQue`", "warning"),
}


def _check_tensor(call: Call, tensor: Tensor) -> None:
    call.insist(_is_plausible(tensor.shape), f"uses a tensor of shape {shape_text(tensor.shape)} in `{tensor.name}`")
    call.insist(
        max(map(abs, tensor.strides)) < 1 << 36, f"uses a tensor with strides {tensor.strides} in `{tensor.name}`"
    )


def _is_plausible(extents: Sequence[int]) -> bool:
    return min(extents) >= 0 and prod(max(1, extent) for extent in extents) <= _MAX_ELEMENTS


def shape_text(extents: Sequence[int]) -> str:
    return (" x " if extents and extents[0] == 0 else "x").join(map(str, extents))  # 0x20 would read as hexadecimal


def declarations() -> Iterator[Declaration]:
    """List the instructions that a kernel in any language can name."""
    return (item for name, item in INSTRUCTIONS.items() if " " not in name and not item.is_intrinsic)

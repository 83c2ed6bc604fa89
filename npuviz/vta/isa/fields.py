"""Instructions as plain values. `str` of one is its disassembly."""

from dataclasses import dataclass

from npuviz.vta.chip import COMPUTE, LOAD, STORE

DEPENDENCY_BITS = ("pop_prev", "pop_next", "push_prev", "push_next")
WIDENED = "ACC8"  # ACC, loaded from values of the input's width


@dataclass(frozen=True, kw_only=True)
class Operation:
    """Any instruction. It takes its tokens from the previous and next stages, works, and then gives its own."""

    pop_prev: bool = False
    pop_next: bool = False
    push_prev: bool = False
    push_next: bool = False

    @property
    def name(self) -> str:
        return type(self).__name__.upper()

    @property
    def stage(self) -> str:
        """The stage that fetch deals it to."""
        return COMPUTE

    def _operands(self) -> tuple[str, str]:
        """Give what comes before the dependency bits, and the details that come after."""
        return "", ""

    def __str__(self) -> str:
        main, details = self._operands()
        bits = (bit for bit in DEPENDENCY_BITS if getattr(self, bit))
        return " ".join(filter(None, (self.name, main, *bits, details)))


@dataclass(frozen=True)
class Transfer(Operation):
    """Moves `y_size` rows of `x_size` elements. With an `x_size` of 0 it only passes tokens."""

    memory: str
    sram: int = 0  # in elements
    dram: int = 0  # in bytes
    x_size: int = 0
    y_size: int = 1
    x_stride: int | None = None  # between rows in DRAM, in elements; `x_size` if left out
    x_pad: tuple[int, int] = (0, 0)  # elements of zeros before and after each row
    y_pad: tuple[int, int] = (0, 0)  # rows of zeros above and below

    @property
    def stride(self) -> int:
        return self.x_size if self.x_stride is None else self.x_stride

    @property
    def padded(self) -> tuple[int, int]:
        """The rows and columns of elements that it covers in SRAM."""
        return self.y_size + sum(self.y_pad), self.x_size + sum(self.x_pad)

    def _operands(self) -> tuple[str, str]:
        if not self.x_size:
            return f"{self.memory} nothing", ""
        rows, cols = self.padded
        details = [f"{self.y_size}x{self.x_size} stride={self.stride}"] * (self.y_size != 1)
        details += [f"{name}={pad[0]},{pad[1]}" for name in ("x_pad", "y_pad") if any(pad := getattr(self, name))]
        way = "to" if isinstance(self, Store) else "from"
        return f"{self.memory}[{self.sram}:{self.sram + rows * cols}] {way} {self.dram:#x}", " ".join(details)


@dataclass(frozen=True)
class Load(Transfer):
    """Copies from DRAM into "INP", "WGT", "UOP" or "ACC"; or into "ACC8", which is ACC from 8-bit values."""

    @property
    def stage(self) -> str:
        return LOAD if self.memory in ("INP", "WGT") else COMPUTE


@dataclass(frozen=True)
class Store(Transfer):
    """Copies from "OUT", which holds the low bits of ACC, to DRAM."""

    @property
    def stage(self) -> str:
        return STORE


@dataclass(frozen=True)
class Loop(Operation):
    """Runs micro-ops in two loops. Each index is the micro-op's, plus the loops' counters times its two factors."""

    uop_begin: int
    uop_end: int
    iter_out: int = 1
    iter_in: int = 1
    dst: tuple[int, int] = (0, 0)  # the outer and the inner loop's factor
    src: tuple[int, int] = (0, 0)

    def _loops(self, *factors: str) -> str:
        steps = (f"{name}+={pair[0]},{pair[1]}" for name in factors if any(pair := getattr(self, name)))
        return " ".join((f"UOP[{self.uop_begin}:{self.uop_end}] {self.iter_out}x{self.iter_in}", *steps))


@dataclass(frozen=True)
class Gemm(Loop):
    """Adds `INP[src] @ WGT[wgt].T` to `ACC[dst]`; or with `reset`, zeroes `ACC[dst]`."""

    wgt: tuple[int, int] = (0, 0)
    reset: bool = False

    def _operands(self) -> tuple[str, str]:
        return "reset" * self.reset, self._loops("dst", "src", "wgt")


@dataclass(frozen=True, kw_only=True)
class Alu(Loop):
    """Combines `ACC[dst]` with `imm`, or if that is None with `ACC[src]`: "MIN", "MAX", "ADD", "SHR" or "MUL"."""

    op: str
    imm: int | None = None

    def _operands(self) -> tuple[str, str]:
        return self.op if self.imm is None else f"{self.op} {self.imm}", self._loops("dst", "src")


@dataclass(frozen=True)
class Finish(Operation):
    """Tells the host that the stream is done."""


@dataclass(frozen=True)
class Unknown(Operation):
    """An opcode that means nothing."""

    opcode: int

    def _operands(self) -> tuple[str, str]:
        return f"opcode {self.opcode}", ""

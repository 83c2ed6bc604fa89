"""The Ascend C puzzles that are answered with an operator project."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

from npuviz.api.run import Run
from npuviz.course import conditions
from npuviz.course.ascendc.conditions import cores_of_chip, double_buffered, no_idle_block, no_more_blocks_than_cores
from npuviz.course.puzzle import Inputs, Puzzle
from npuviz.course.verdict import Verdict
from npuviz.course.wording import say
from npuviz.hosts.operators.operator import load_operator
from npuviz.targets import Chip
from npuviz.util.errors import ArgumentError

# A real chip and a made-up small one. No constant in a tiling function suits both.
_CHIPS = (Chip("910B4"), Chip("910B4", cube_cores=3, vector_cores=6))
_SMALLEST_TILE = 1024  # floats


@dataclass(frozen=True, repr=False)
class ProjectPuzzle:
    """A puzzle whose answer is a folder, which is built for more than one chip."""

    puzzle: Puzzle

    def __repr__(self) -> str:
        return repr(self.puzzle)

    def hint(self) -> object:
        """Give the hints, which display one at a time."""
        return self.puzzle.hint()

    def check(self, folder: str | os.PathLike[str], *, seed: int | None = None, fix: bool = False) -> Verdict:
        """Grade the project as its files are now. The options are those of `Puzzle.check`."""
        if not isinstance(folder, str | os.PathLike):
            raise ArgumentError(say("This `check` takes the name of the project's folder, in quotes."))
        verdicts = []
        for chip in _CHIPS:
            verdict = self.puzzle.check(load_operator(folder, arch=chip), seed=seed, fix=fix)
            if not verdict.passed:
                text = "{message} This is on a chip with {vector_cores} vector cores and {cube_cores} cube cores."
                return replace(verdict, message=say(text, message=verdict.message, **chip.figures))
            verdicts.append(verdict)
        return verdicts[0]


def _fair_share(name: str, *, not_worth_splitting: int) -> Callable[[Run], int]:
    """Allow a core up to twice the even share, which leaves room for rounding."""
    return lambda run: max(not_worth_splitting, 2 * -(-run.outputs[name].size // cores_of_chip(run)))


def _vector_of(n: int) -> Inputs:
    return lambda rng: {"x": rng.integers(2, 1000, n).astype("float32")}


def _large_pieces(run: Run) -> int:
    return int(run.outputs["x"].size // _SMALLEST_TILE + cores_of_chip(run))


tiling = ProjectPuzzle(
    Puzzle(
        "A tiling function",
        _vector_of(100_003),
        lambda x: {"z": x * x},
        edge_cases=[
            (_vector_of(1), "Here `x` has 1 element."),
            (_vector_of(41), "Here `x` has 41 elements."),
            (_vector_of(4800), "Here `x` has 4,800 elements."),
            (_vector_of(160_000), "Here `x` has 160,000 elements."),
        ],
        rules=[conditions.no_scalar_work("x", "z"), conditions.no_full_barrier],
        conditions=[
            conditions.each_written_once("z"),
            conditions.never_written("x"),
            no_more_blocks_than_cores,
            conditions.at_most_per_core("z", _fair_share("z", not_worth_splitting=4096)),
            no_idle_block("z"),
            conditions.at_most_transfers("x", _large_pieces),
            double_buffered("x", "z"),
        ],
        hints=[
            "`share` is `n / cores`, rounded up. In C++, that is `(n + cores - 1) / cores`.",
            "A small `n` does not need every core. `blocks` is `n / share`, also rounded up.",
            "Four buffers share UB, and each takes whole groups of 32 bytes, or 8 floats: `ubBytes / 4 / 32 * 8`.",
        ],
    )
)


def _matrices(m: int, k: int, n: int) -> Inputs:
    """Small whole numbers multiply and add exactly."""
    return lambda rng: {
        "a": rng.integers(1, 10, (m, k)).astype("float16"),
        "b": rng.integers(1, 10, (k, n)).astype("float16"),
    }


matmul = ProjectPuzzle(
    Puzzle(
        "A matrix product on every cube core",
        _matrices(300, 40, 500),
        lambda a, b: {"c": a.astype("float32") @ b.astype("float32")},
        edge_cases=[
            (_matrices(1, 1, 1), "Here `a` and `b` have one element each."),
            (_matrices(17, 300, 330), "Here `a` is 17 x 300 and `b` is 300 x 330."),
            (_matrices(500, 33, 9), "Here `a` is 500 x 33 and `b` is 33 x 9."),
            (_matrices(192, 64, 192), "Here `a` is 192 x 64 and `b` is 64 x 192."),
        ],
        rules=[conditions.no_scalar_work("a", "b", "c"), conditions.no_full_barrier],
        conditions=[
            conditions.each_written_once("c"),
            conditions.never_written("a", "b"),
            conditions.stored_from("c", "L0C"),
            no_more_blocks_than_cores,
            conditions.at_most_per_core("c", _fair_share("c", not_worth_splitting=8192)),
            no_idle_block("c"),
        ],
        hints=[
            "On the host, offer the planner every cube core: `planner.SetDim(chip.GetCoreNumAic())`.",
            "Number the patches row by row. With `across` of them in a row, this block's patch starts at "
            "`row = GetBlockIdx() / across * plan.singleCoreM` and `col = GetBlockIdx() % across * plan.singleCoreN`.",
            "The element at `[i, j]` of a matrix that is `width` wide is number `i * width + j`. "
            "You need `a[row, 0]`, `b[0, col]` and `c[row, col]`.",
            "A patch at the edge is smaller: "
            "`mm.SetTail(min(plan.singleCoreM, plan.M - row), min(plan.singleCoreN, plan.N - col))`.",
        ],
    )
)

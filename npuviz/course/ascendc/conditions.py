"""What the Ascend C puzzles ask for, beyond the conditions that every language shares."""

from collections import defaultdict

from npuviz.api.run import Run, record_of
from npuviz.course.conditions import Complaint, Condition
from npuviz.course.own_lines import line_of
from npuviz.course.traffic import Transfer, loads_and_stores, steps, transfers
from npuviz.course.wording import say
from npuviz.isa.base import USERS_ORIGINS
from npuviz.isa.operands import GM

# Two copies may be the body and the tail of a single tile.
_COPIES_THAT_SHOW_REUSE = 3
# A tile's result may be read, combined and written back.
_SCALAR_ACCESSES_PER_TILE = 3


def cores_of_chip(run: Run) -> int:
    """Count the chip's cores of the kind that the run used."""
    kind = "vector" if run.core_type == "vector" else "cube"
    return record_of(run).launch.target.kinds[kind].count


def queues_do_the_sync(run: Run) -> Complaint:
    """The kernel sets and waits for no flag of its own."""
    for step, instruction in steps(run):
        if (instruction.sets or instruction.waits) and instruction.origin in USERS_ORIGINS:
            text = (
                "Line {line} orders the pipes by hand. This lesson is about queues, which do that for you: "
                "hand the tile over with `EnQue` and `DeQue`."
            )
            return say(text, line=line_of(record_of(run), step)), step
    return None


def _address_on_core(copy: Transfer) -> int | None:
    return next((access.address for access in copy.instruction.accesses if access.memory != GM), None)


def double_buffered(*names: str) -> Condition:
    """A core that moves one of these arrays in several tiles does not put them all in one place."""

    def double_buffered(run: Run) -> Complaint:
        for name in names:
            by_core: dict[int, list[Transfer]] = defaultdict(list)
            for copy in loads_and_stores(run, name):
                by_core[copy.core].append(copy)
            for copies in by_core.values():
                if len(copies) >= _COPIES_THAT_SHOW_REUSE and len(set(map(_address_on_core, copies))) == 1:
                    text = (
                        "Every tile of `{name}` goes through the same buffer, at line {line}, so each must wait until "
                        "the one before has left it. The number of buffers is the second argument of `InitBuffer`."
                    )
                    return say(text, name=name, line=line_of(record_of(run), copies[1].step)), copies[1].step
        return None

    return double_buffered


def vector_unit_reduces(tile: int) -> Condition:
    """The scalar unit may combine the results of the tiles of `x`, but it handles no other element."""

    def vector_unit_reduces(run: Run) -> Complaint:
        rows, cols = run.outputs["x"].shape
        allowance = _SCALAR_ACCESSES_PER_TILE * rows * -(-cols // tile)
        for step, instruction in steps(run):
            if instruction.pipe != "S" or instruction.origin not in USERS_ORIGINS or not instruction.works:
                continue
            allowance -= 1
            if allowance < 0 or any(access.memory == GM for access in instruction.accesses):
                text = (
                    "Line {line} handles the data one element at a time, on the scalar unit. That is the slowest part "
                    "of the core. Move the data with `DataCopyPad`, and leave the comparing to `Max` and `ReduceMax`."
                )
                return say(text, line=line_of(record_of(run), step)), step
        return None

    return vector_unit_reduces


def no_more_blocks_than_cores(run: Run) -> Complaint:
    blocks, cores = record_of(run).launch.block_dim, cores_of_chip(run)
    if blocks <= cores:
        return None
    text = (
        "The tiling function starts {blocks} blocks, and the chip has {cores} cores for them, so the rest must wait "
        "for a turn. Ask `chip` how many cores it has."
    )
    return say(text, blocks=blocks, cores=cores)


def no_idle_block(output: str) -> Condition:
    """Every block stores some of this array."""

    def no_idle_block(run: Run) -> Complaint:
        launch = record_of(run).launch
        busy = {launch.cores[store.core].block for store in transfers(run, output, writes=True)}
        if len(busy) == launch.block_dim:
            return None
        text = (
            "The tiling function starts {blocks} blocks, and there is work for only {busy}. "
            "Starting a block takes time, so give `SetBlockDim` the number that are needed."
        )
        return say(text, blocks=launch.block_dim, busy=len(busy))

    return no_idle_block

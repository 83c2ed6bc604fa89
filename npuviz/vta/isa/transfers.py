"""LOAD and STORE."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from npuviz.isa.base import Instruction, Problem
from npuviz.isa.dtypes import Array
from npuviz.vta.chip import Sram
from npuviz.vta.isa.encoding import Encoding
from npuviz.vta.isa.fields import WIDENED, Load, Store, Transfer
from npuviz.vta.isa.places import Dram, Piece, Refused, Tiles, check_depth, elements, range_name

# A guess at the latency, and the Pynq's 64-bit bus.
_START_CYCLES, _BYTES_PER_CYCLE = 30, 8
_SIZES_HELP = "check its SRAM address, sizes and padding against the configuration"
_POISON = -1


def _cycles(operation: Transfer, form: Sram) -> int:
    rows, cols = operation.padded
    return _START_CYCLES + rows * (1 + -(-cols * form.element_bytes // _BYTES_PER_CYCLE))


def _in_dram(operation: Transfer, form: Sram, dram: Dram, base: int) -> tuple[list[Piece], tuple[Problem, ...]]:
    stores = isinstance(operation, Store)
    pieces, lost = dram.cover(form, base + operation.dram, operation.y_size, operation.x_size, operation.stride, stores)
    if not lost:
        return pieces, ()
    message = f"`{operation.name}` {'writes' if stores else 'reads'} DRAM `{lost}`, which is outside every buffer"
    return pieces, (Problem("out-of-bounds", message, f"the buffers are: {dram.listing()}"),)


def _indices(operation: Transfer, sram: Sram) -> Array:
    rows, cols = operation.padded
    check_depth(operation.name, sram, operation.sram + rows * cols, _SIZES_HELP)
    return np.arange(operation.sram, operation.sram + rows * cols)


def _arranged(
    operation: Load, form: Sram, places: Sequence[Array | None], copies: int, missing: int, *parts: Array
) -> list[Array]:
    """Put a load's values, or their marks, where they go in SRAM."""
    shape = (operation.y_size, operation.x_size, form.rows * form.cols)
    values = np.full(shape, missing, np.int64).astype(parts[0].dtype if parts else form.dtype)
    for place, part in zip(places, parts, strict=True):
        values.reshape(-1)[slice(None) if place is None else place] = part.reshape(-1)
    if operation.padded != shape[:2]:
        values = np.pad(values, (operation.y_pad, operation.x_pad, (0, 0)))
    return [values.reshape(-1, form.cols)] * copies


def load(operation: Load, encoding: Encoding, dram: Dram, base: int, tiles: Tiles) -> Instruction:
    if operation.memory == "OUT" or operation.memory not in encoding.in_dram:
        message = f"`LOAD` names the memory `{operation.memory}`, which cannot be loaded"
        raise Refused("invalid-instruction", message, _encoding_help(encoding))
    form, sram = encoding.in_dram[operation.memory], encoding.srams[operation.memory.replace(WIDENED, "ACC")]
    indices = _indices(operation, sram)
    pieces, problems = _in_dram(operation, form, dram, base)
    # TVM's simulator stores straight from ACC, so here OUT follows every write to it.
    filled = (sram, encoding.srams["OUT"]) if sram.name == "ACC" else (sram,)
    writes = tuple(tiles.named(memory, elements(memory, indices), fresh=True) for memory in filled)
    arrange = partial(_arranged, operation, form, [piece.places for piece in pieces], len(writes))
    return Instruction(
        operation.stage,
        _cycles(operation, form),
        f"loads {range_name(sram, writes[0])}",
        reads=tuple(piece.access for piece in pieces),
        writes=writes,
        compute=partial(arrange, _POISON),
        flow=partial(arrange, 0),
        problems=problems,
    )


def _dealt(places: Sequence[Array | None], values: Array) -> list[Array]:
    return [values if place is None else values.reshape(-1)[None, place] for place in places]


def store(operation: Store, encoding: Encoding, dram: Dram, base: int, tiles: Tiles) -> Instruction:
    if operation.memory != "OUT":
        message = f"`STORE` names the memory `{operation.memory}`, but only OUT can be stored"
        raise Refused("invalid-instruction", message, _encoding_help(encoding))
    if any(operation.x_pad + operation.y_pad):
        raise Refused("invalid-instruction", "`STORE` has padding, which only a LOAD can have", "set its pads to 0")
    sram = encoding.srams["OUT"]
    source = tiles.named(sram, elements(sram, _indices(operation, sram)))
    pieces, problems = _in_dram(operation, sram, dram, base)
    deal = partial(_dealt, [piece.places for piece in pieces])
    return Instruction(
        operation.stage,
        _cycles(operation, sram),
        f"stores {range_name(sram, source)}",
        reads=(source,),
        writes=tuple(piece.access for piece in pieces),
        compute=deal,
        flow=deal,
        problems=problems,
    )


def _encoding_help(encoding: Encoding) -> str:
    return "check its memory field" + (
        '; a stream made before December 2020 needs encoding="old"' * (not encoding.is_old)
    )

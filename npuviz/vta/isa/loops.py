"""GEMM and ALU, once their micro-ops are known."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.vta.chip import COMPUTE, Sram
from npuviz.vta.isa.fields import Alu, Gemm, Loop
from npuviz.vta.isa.places import Refused, check_depth, elements, range_name

MAX_ITERATIONS = 1 << 22
_CHUNK = 1 << 13  # iterations multiplied at once
_START_CYCLES = 10  # a guess at the pipeline's depth

_Combine: TypeAlias = Callable[[Array, Array], Array]


def _shifted(values: Array, by: Array) -> Array:
    bits = 8 * values.dtype.itemsize
    by = np.clip(by, -bits, bits).astype(values.dtype)
    return np.where(by >= 0, values >> np.maximum(by, 0), values << np.maximum(-by, 0))


_ALU: dict[str, tuple[_Combine, str]] = {
    "MIN": (np.minimum, "takes the smaller of {} and {}"),
    "MAX": (np.maximum, "takes the larger of {} and {}"),
    "ADD": (np.add, "adds {1} to {0}"),
    "SHR": (_shifted, "shifts {} right by {}"),
    "MUL": (np.multiply, "multiplies {} by {}"),
}


def iterations(loop: Loop) -> int:
    return loop.iter_out * loop.iter_in * max(0, loop.uop_end - loop.uop_begin)


def cycles(loop: Loop) -> int:
    """The HLS design starts a product every cycle, and an ALU operation every other."""
    return _START_CYCLES + iterations(loop) * (2 if isinstance(loop, Alu) else 1)


def _indices(loop: Loop, sram: Sram, starts: Array, factors: tuple[int, int]) -> Array:
    """Give one operand's index in each iteration, in the order that they run."""
    outer, inner = np.arange(loop.iter_out) * factors[0], np.arange(loop.iter_in) * factors[1]
    help = "check its micro-ops, loop counts and factors against the configuration"
    check_depth(loop.name, sram, int(outer[-1] + inner[-1] + starts.max()) + 1, help)
    return np.asarray(outer[:, None, None] + inner[:, None] + starts).ravel()


def build(loop: Loop, uops: Array, srams: Mapping[str, Sram]) -> Instruction:
    """`uops` has a row for each of dst, src and wgt. Reading them is left to the caller: they are not data."""
    if iterations(loop) > MAX_ITERATIONS:
        message = f"`{loop.name}` was not run: it has more than {MAX_ITERATIONS:,} iterations"
        raise Refused("limit", message, "check its loop counts, or split it in several")
    dst = _indices(loop, srams["ACC"], uops[0], loop.dst)
    written, dst_places = np.unique(dst, return_inverse=True)
    acc = elements(srams["ACC"], written)
    work = Instruction(COMPUTE, cycles(loop), "", writes=(acc, elements(srams["OUT"], written)))
    name = range_name(srams["ACC"], acc)
    if isinstance(loop, Alu):
        _alu(work, name, loop, srams["ACC"], uops, dst)
    elif isinstance(loop, Gemm) and not loop.reset:
        _gemm(work, name, loop, srams, uops, dst_places)
    else:
        work.phrase = f"zeroes {name}"
        work.compute = work.flow = lambda: [np.zeros(acc.pattern.shape, np.uint8)] * 2
    return work


def _gemm(work: Instruction, name: str, loop: Gemm, srams: Mapping[str, Sram], uops: Array, dst: Array) -> None:
    inp, wgt = srams["INP"], srams["WGT"]
    inputs, src = np.unique(_indices(loop, inp, uops[1], loop.src), return_inverse=True)
    weights, which = np.unique(_indices(loop, wgt, uops[2], loop.wgt), return_inverse=True)
    # Sums commute, even where they wrap, so the iterations are sorted by the element that they add to.
    places = np.stack([dst, src, which])[:, np.argsort(dst, kind="stable")].astype(np.int32)

    def products(left: Array, right: Array) -> Array:
        return np.asarray(np.einsum("nbi,noi->nbo", left, right))

    def accumulate(pair: _Combine, total: np.ufunc, left: Array, right: Array, acc: Array) -> list[Array]:
        left = left.astype(acc.dtype).reshape(len(inputs), inp.rows, -1)
        right = right.astype(acc.dtype).reshape(len(weights), wgt.rows, -1)
        sums = acc.reshape(-1, inp.rows, wgt.rows).copy()
        for at in range(0, places.shape[1], _CHUNK):
            into, lefts, rights = places[:, at : at + _CHUNK]
            firsts = np.flatnonzero(np.diff(into, prepend=-1))
            parts = total.reduceat(pair(left[lefts], right[rights]), firsts, dtype=acc.dtype)
            sums[into[firsts]] = total(sums[into[firsts]], parts)
        return [sums.reshape(acc.shape)] * 2

    def flow(left: Array, right: Array, acc: Array) -> list[Array]:
        def worst(left: Array, right: Array) -> Array:
            return np.asarray(np.maximum(left, right.transpose(0, 2, 1)))

        return accumulate(worst, np.maximum, left.max(axis=1), right.max(axis=1), acc)

    work.reads = (elements(inp, inputs), elements(wgt, weights), work.writes[0])
    work.phrase = f"adds {range_name(inp, work.reads[0])} times {range_name(wgt, work.reads[1])} to {name}"
    work.compute, work.flow = partial(accumulate, products, np.add), flow


def _waves(dst: Array, src: Array) -> Sequence[Array]:
    """Split the iterations into runs of independent ones, each to be done after the last. Give (dst, src) of each."""
    pairs = np.stack([dst, src]).astype(np.int32)
    if len(np.unique(dst)) == len(dst) and not np.isin(src[src != dst], dst).any():
        return [pairs]
    written, read = ([-1] * (int(pairs.max()) + 1) for _ in range(2))
    levels = []
    for into, other in zip(dst.tolist(), src.tolist(), strict=True):
        level = written[into] = max(written[into] + 1, written[other] + 1, read[into])
        read[other] = max(read[other], level)
        levels.append(level)
    order = np.argsort(levels, kind="stable")
    return np.split(pairs[:, order], np.cumsum(np.bincount(levels))[:-1], axis=1)


def _alu(work: Instruction, name: str, loop: Alu, acc: Sram, uops: Array, dst: Array) -> None:
    if loop.op not in _ALU:
        message = f"`ALU` has the operation {loop.op}, which does not exist"
        raise Refused("invalid-instruction", message, f"the operations are {', '.join(_ALU)}; check the encoding too")
    combine, phrase = _ALU[loop.op]
    src = _indices(loop, acc, uops[1], loop.src) if loop.imm is None else dst
    written, others = np.unique(dst), np.setdiff1d(src, dst)
    place = np.empty(acc.depth, np.int64)
    place[np.r_[written, others]] = np.arange(len(written) + len(others))
    waves = _waves(place[dst], place[src])

    def run(combine: _Combine, immediate: Array | None, *parts: Array) -> list[Array]:
        values = np.concatenate(parts).reshape(-1, acc.rows * acc.cols)
        for into, other in waves:
            values[into] = combine(values[into], values[other] if immediate is None else immediate)
        return [values[: len(written)].reshape(parts[0].shape)] * 2

    work.reads = (work.writes[0], elements(acc, others)) if len(others) else work.writes[:1]
    work.phrase = phrase.format(name, f"ACC[{src.min()}:{src.max() + 1}]" if loop.imm is None else loop.imm)
    work.compute = partial(run, combine, None if loop.imm is None else np.array(loop.imm))
    work.flow = partial(run, np.maximum, None)

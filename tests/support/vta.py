"""A plain VTA interpreter that shares no code with npuviz, and streams to try."""

import numpy as np
import pytest

from npuviz import vta
from npuviz.vta import Alu, Finish, Gemm, Load, Store
from support import ROOT

DEFAULT = {
    "LOG_INP_WIDTH": 3,
    "LOG_WGT_WIDTH": 3,
    "LOG_ACC_WIDTH": 5,
    "LOG_BATCH": 0,
    "LOG_BLOCK": 4,
    "LOG_UOP_BUFF_SIZE": 15,
    "LOG_INP_BUFF_SIZE": 15,
    "LOG_WGT_BUFF_SIZE": 18,
    "LOG_ACC_BUFF_SIZE": 17,
}
BITS = ("pop_prev", "pop_next", "push_prev", "push_next")
REAL = ("16x16", "32x32_relu", "average_pooling", "lenet5_layer1")


class _Reader:
    """Takes C bit fields off a word."""

    def __init__(self, word, at=0):
        self.word, self.at = word, at

    def take(self, *widths):
        values = []
        for width in widths:
            if self.at // 64 != (self.at + width - 1) // 64:
                self.at = 64
            values.append(self.word >> self.at & (1 << width) - 1)
            self.at += width
        return values


def _wrapped(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def interpret(stream, dram, config=DEFAULT, old=False):
    """Run a stream on a flat byte array, in program order and one micro-op at a time."""
    batch, block = 1 << config["LOG_BATCH"], 1 << config["LOG_BLOCK"]
    width = {name: 1 << config[f"LOG_{name}_WIDTH"] for name in ("INP", "WGT", "ACC")}
    shapes = {"UOP": (1, 1), "WGT": (block, block), "INP": (batch, block), "ACC": (batch, block)}
    kinds = {"UOP": "<u4", **{name: f"<i{bits // 8}" for name, bits in width.items()}}
    sram, log = {}, {}
    for name, shape in shapes.items():
        depth = (1 << config[f"LOG_{name}_BUFF_SIZE"]) // (shape[0] * shape[1] * np.dtype(kinds[name]).itemsize)
        sram[name], log[name] = np.zeros((depth, *shape), np.int64), depth.bit_length() - 1
    code = 2 if old else 3
    for start in range(0, len(stream), 16):
        word = int.from_bytes(stream[start : start + 16], "little")
        opcode, fields = word & 7, _Reader(word, 7)
        if opcode in (0, 1):
            memory, at, base, ys, xs, stride, top, bottom, left, right = fields.take(code, 16, 32, 16, 16, 16, *[4] * 4)
            name = "ACC" if opcode or memory == 5 else list(shapes)[memory]
            kind = np.dtype(kinds["INP" if opcode or memory == 5 else name])
            size = sram[name][0].size * kind.itemsize
            for y in range(-top, ys + bottom) if xs else ():
                for x in range(-left, xs + right):
                    place = dram[(base + y * stride + x) * size :][:size]
                    if opcode:
                        place[:] = sram[name][at].astype(kind).ravel().view(np.uint8)
                    else:
                        sram[name][at] = place.view(kind).reshape(shapes[name]) if 0 <= y < ys and 0 <= x < xs else 0
                    at += 1
        if opcode in (2, 4):
            reset, first, stop, outer, inner = fields.take(1, log["UOP"], log["UOP"] + 1, 14, 14)
            source = log["INP"] if opcode == 2 or old else log["ACC"]
            factors = fields.take(log["ACC"], log["ACC"], source, source)
            factors += fields.take(log["WGT"], log["WGT"]) if opcode == 2 else [0, 0]
            op, use_imm, imm = fields.take(code, 1, 16) if opcode == 4 else (0, 0, 0)
            for i, j, k in np.ndindex(outer, inner, max(0, stop - first)):
                uop = _Reader(int(sram["UOP"][first + k, 0, 0]))
                indices = uop.take(log["ACC"], log["INP"] if old else max(log["ACC"], log["INP"]), log["WGT"])
                d, s, w = (index + i * factors[2 * n] + j * factors[2 * n + 1] for n, index in enumerate(indices))
                a = sram["ACC"][d]
                if opcode == 2:
                    result = 0 * a if reset else a + sram["INP"][s] @ sram["WGT"][w].T
                else:
                    b = np.full_like(a, _wrapped(imm, 16)) if use_imm else sram["ACC"][s]
                    shifted = np.where(b >= 0, a >> np.clip(b, 0, 63), a << np.clip(-b, 0, 32))
                    result = (np.minimum(a, b), np.maximum(a, b), a + b, shifted, a * b)[op]
                sram["ACC"][d] = _wrapped(result, width["ACC"])
    return sram


def real(name):
    """Give a stream that another project's compiler made, its buffers, and its output's name and bytes."""
    folder = ROOT.parent / "shared/vta" / name
    if not folder.is_dir():
        pytest.skip("the real VTA streams are not beside this checkout")
    places = {"input": 0x1000, "weight": 0x2000, "uop": 0x4000, "accumulator": 0x5000}
    out = 0x3000
    if name == "lenet5_layer1":
        places, out = {"input": 0x1000, "weight": 0x8000, "uop": 0xD000}, 0x9000
    expected = np.fromfile(folder / "expected_out.bin", np.int8)
    dram = {address: folder / f"{file}.bin" for file, address in places.items()} | {out: np.zeros_like(expected)}
    return folder / "instructions.bin", dram, hex(out), expected


def layer(blocks=4, slots=2):
    """Give a double-buffered relu(x @ w.T >> 4) of 8 rows a block, its buffers, and the result."""
    rng = np.random.default_rng(0)
    x, w = rng.integers(-8, 8, (8 * blocks, 16), np.int8), rng.integers(-8, 8, (16, 16), np.int8)
    stream = [Load("UOP", 0, 0x4000, slots), Load("WGT", 0, 0x2000, 1)]
    for block in range(blocks):
        slot, again, more = block % slots, block >= slots, block + slots < blocks
        rows = {"uop_begin": slot, "uop_end": slot + 1, "iter_in": 8, "dst": (0, 1)}
        stream += [
            Load("INP", 8 * slot, 0x1000 + 128 * block, 8, pop_next=again, push_next=True),
            Gemm(**rows, reset=True, pop_next=again),
            Gemm(**rows, src=(0, 1), pop_prev=True, push_prev=more),
            Alu(**rows, op="SHR", imm=4),
            Alu(**rows, op="MAX", imm=0, push_next=True),
            Store("OUT", 8 * slot, 0x3000 + 128 * block, 8, pop_prev=True, push_prev=more or block == blocks - 1),
        ]
    uops = vta.assemble_uops([(8 * slot, 8 * slot, 0) for slot in range(slots)])
    dram = {0x1000: x, 0x2000: w, 0x3000: np.zeros_like(x), 0x4000: uops}
    return [*stream, Finish(pop_next=True)], dram, np.maximum(x.astype(int) @ w.T >> 4, 0)


def errors(run):
    return [finding for finding in run.findings if finding.severity == "error"]

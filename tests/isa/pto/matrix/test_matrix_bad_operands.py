"""Whatever operands a move or a product is given, it runs, is a finding, or is refused by name."""

import contextlib
import inspect
import random
from typing import get_args

import numpy as np
import pytest

import npuviz
from npuviz.engine.state import Snapshot, State
from npuviz.isa import catalog
from npuviz.isa.coded import F4_E2M1_X2, HIF8
from npuviz.isa.dtypes import F8_E4M3, F8_E8M0, F16, F32, I8, I32, U64
from npuviz.isa.operands import LAYOUTS, TENSOR_LAYOUTS, Tensor, Tile, array_address, conv_tile
from npuviz.record.garbage import Garbage
from npuviz.targets import A2A3, A5

OURS = [item.name for item in catalog.declarations() if ".matrix." in getattr(item.build, "__module__", "")]
PATHS = {
    "TLOAD": ["UB", "L1"],
    "TPREFETCH": ["UB"],
    "TSTORE": ["UB", "L1", "L0C", "L0C Scaling"],
    "TMOV": ["UB UB", "L1 UB", "L0A L1", "L0B L1", "Bias L1", "Scaling L1", "L1 L0C Scaling", "UB L0C Scaling"],
    "TMATMUL_MX": ["L0C L0A L0A_MX L0B L0B_MX Bias", "L0C L0C L0A L0A_MX L0B L0B_MX"],
    "TMATMUL": ["L0C L0A L0B Bias", "L0C L0C L0A L0B"],
    "TIMG2COL": ["L0A L1"],
    "TTRANS": ["UB UB UB"],
}
PATHS["TMOV"] += ["L0A_MX L1", "L0B_MX L1", "UB UB UB"]
PATHS |= {"TEXTRACT": PATHS["TMOV"], "TINSERT": PATHS["TMOV"], "TGEMV": PATHS["TMATMUL"]}
PATHS["TGEMV_MX"] = PATHS["TMATMUL_MX"]


class Operands:
    """Draws operands that are mostly sensible, so that they get past the first checks."""

    def __init__(self, seed, op):
        self.pick = random.Random(seed).choice
        self.dtype = self.pick([F16, F32, I8, *[F8_E4M3, HIF8, F4_E2M1_X2] * (op != "TIMG2COL")])
        self.memories = self.pick(PATHS.get(op) or PATHS.get(op.split("_")[0], ["UB"])).split()
        self.has_scales = self.memories[0].endswith("_MX") or (op in ("TLOAD", "TMOV") and self.rarely(False, True))
        self.conv_odds = 8 if op in ("TIMG2COL", "TTRANS") else 1

    def rarely(self, usual, *others):
        return self.pick([usual] * 5 * len(others) + list(others))

    def number(self):
        return self.rarely(self.pick([0, 1, 1, 2, 16, 32]), -1, 3, 70000, 2**40)

    def tile(self):
        memory = self.memories.pop(0) if self.memories else "UB"
        usual = {"L0C": I32 if self.dtype == I8 else F32, "Bias": F32, "Scaling": U64}.get(memory, self.dtype)
        dtype, address = self.rarely(usual, F16, I32), self.rarely(0, 8, -512, 2**20, None)
        if self.pick(range(9)) < self.conv_odds and memory in ("UB", "L1"):
            shape = [self.rarely(2, 0, 16) for _ in range(self.pick([3, 4, 4, 5]))]
            layout = self.pick(["NC1HWC0", *TENSOR_LAYOUTS[12:22]])
            return conv_tile("c", "", memory, address, dtype, layout, (*shape, self.rarely(32 // dtype.itemsize, 0, 4)))
        rows, cols = self.pick([1, 32, 32, 64]), self.pick([32, 64])
        valid = self.rarely(rows, 0, 1, 17, 100), self.rarely(cols, 0, 1, 17, 100)
        layout = self.rarely(self.pick(["ND", "NZ"]), *LAYOUTS.values())
        box_bytes = 1024 if memory == "L0C" else self.rarely(512, 1024)
        if memory.endswith("_MX") or (memory in ("UB", "L1") and self.has_scales):
            dtype, layout, box_bytes = self.rarely(F8_E8M0, F16), self.pick(["ZZ", "NN", layout]), self.rarely(32, 512)
        return Tile(
            "t", "", memory, address, dtype, rows, cols, *valid, layout, box_bytes, *self.pick([(0, 0), (2, 1)])
        )

    def tensor(self):
        shape = (
            *(self.rarely(1, 0, 2) for _ in range(3)),
            self.pick([1, 16, 32]),
            self.rarely(self.pick([16, 32]), 0, 8),
        )
        strides = tuple(self.rarely(stride, 0, -3) for stride in (4096, 2048, 1024, 32, 1))
        layout = self.rarely(self.pick(["ND", "DN", "NZ"]), *TENSOR_LAYOUTS[10:])
        layout = self.pick(TENSOR_LAYOUTS[4:10]) if self.has_scales else layout
        return Tensor("x", array_address(0), self.rarely(self.dtype, F32), shape, strides, self.pick([layout, "ND"]))

    def draw(self, parameter):
        sort = self.pick(get_args(parameter.annotation) or [parameter.annotation])
        return {Tile: self.tile, Tensor: self.tensor, int: self.number}.get(sort, lambda: None)()


@pytest.mark.parametrize("op", [*OURS, "TTRANS"])
@pytest.mark.slow
def test_no_operands_crash_an_instruction(op):
    parameters = list(inspect.signature(catalog.INSTRUCTIONS[op].build).parameters.values())[1:]
    ran = 0
    for seed in range(400):
        source, operands, options = Operands(seed, op), [], {}
        for parameter in parameters:
            if parameter.kind == parameter.VAR_POSITIONAL:
                geometry = (3, 3, 1, 1, 1, 1, 32, 0, 4, 4, 1, 1, 1, 1, 0, 1, 4, 0)
                operands += [source.rarely(source.rarely(usual, 0), usual, 200) for usual in geometry]
            elif parameter.kind != parameter.KEYWORD_ONLY:
                operands.append(source.draw(parameter))
            elif source.pick([0, 0, 1]):
                options[parameter.name] = source.draw(parameter)
        target, kind = source.pick([A2A3, A5]), source.pick(["cube", "vector"])
        state = State(target, Snapshot({}, [np.zeros(1 << 14, np.uint8)]), Garbage(), replaying=False)
        with contextlib.suppress(npuviz.UnsupportedError), np.errstate(all="ignore"):
            for step in catalog.build(op, operands, options, target, kind, ()):
                state.apply(0, 0, step)
                ran += bool(step.accesses)
    assert ran

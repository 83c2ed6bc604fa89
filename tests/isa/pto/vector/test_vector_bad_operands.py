"""Whatever a kernel passes to a vector instruction, the outcome is a finding and never a Python traceback."""

import inspect
import random
from typing import get_args

import numpy as np
import pytest

import npuviz
from npuviz import pto
from npuviz.isa import catalog, dtypes
from npuviz.isa.operands import Tensor, Tile

NAMES = [item.name for item in catalog.declarations() if ".vector." in item.build.__module__]
TYPES = [dtypes.F32] * 4 + [
    dtypes.F16,
    dtypes.BF16,
    dtypes.I32,
    dtypes.U32,
    dtypes.I16,
    dtypes.U16,
    dtypes.I8,
    dtypes.U8,
]
TYPES += [dtypes.I64, dtypes.U64, dtypes.F8_E4M3, pto.hifloat8_t, pto.float4_e2m1x2_t]
CALLS = 12


def make_call(name, dice, table):
    """Call it with operands that mostly agree, so that some calls get past its checks."""
    usual_type, usual_valid = dice.choice(TYPES), (dice.choice([0, 1, 3, 32]), dice.choice([0, 1, 7, 32, 64]))

    def tile():
        dtype = usual_type if dice.random() < 0.7 else dice.choice(TYPES)
        valid = usual_valid if dice.random() < 0.8 else (dice.choice([0, 1, 5]), dice.choice([0, 1, 9]))
        layout = pto.BLayout.ColMajor if dice.random() < 0.1 else pto.BLayout.RowMajor
        made = pto.Tile(pto.TileType.Vec, dtype, 32, 64, layout, *valid, pad=dice.randrange(4), name="t")
        pto.TASSIGN(made, dice.randrange(12) * 16384)
        return made

    def operand(parameter):
        sorts = [sort for sort in get_args(parameter.annotation) or [parameter.annotation] if sort is not type(None)]
        makers = {
            Tile: tile,
            Tensor: lambda: pto.GlobalTensor(table, (dice.choice([0, 4]), 8)),
            int: lambda: dice.choice([0, 1, 2, 3, 64, -1]),
            float: lambda: dice.choice([0, -1.5, 3, 1e30, float("nan")]),
        }
        return makers[dice.choice(sorts)]()

    given, named = [], {}
    for parameter in list(inspect.signature(catalog.INSTRUCTIONS[name].build).parameters.values())[1:]:
        if parameter.kind is parameter.KEYWORD_ONLY:
            named[parameter.name] = operand(parameter)
        elif parameter.default is parameter.empty or dice.random() < 0.6:
            given.append(operand(parameter))
    try:
        getattr(pto, name)(*given, **named)
    except (TypeError, npuviz.UnsupportedError) as error:
        assert name in str(error)  # a form of the call that does not exist, or that is refused by name


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
@pytest.mark.slow
def test_random_operands_never_crash(arch):
    @npuviz.kernel(arch=arch)
    def kernel(table):
        dice = random.Random(arch)
        for name in NAMES * CALLS:
            make_call(name, dice, table)

    run = kernel.launch(np.zeros(32, np.float32), block_dim=1, core_type="vector")
    assert len(set(run.timeline["op"].values)) > 0.9 * len(NAMES)

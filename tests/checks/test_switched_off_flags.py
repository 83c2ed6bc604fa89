"""Switch off each flag line of the larger examples. Each must be missed, and each race must be real."""

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import examples
from npuviz.course import flag_playground


def gemm(rng):
    a, b = rng.standard_normal((2, 256, 256)).astype("float16")
    return "double_buffered_gemm.cpp", "c", (a, b, np.zeros((256, 256), "float32"), 256, 256, 256)


def attention(rng):
    q, k, v = rng.standard_normal((3, 128, 64)).astype("float16")
    written = [np.zeros((128, 64), dtype) for dtype in ("float32", "float32", "float16", "float32")]
    return "flash_attention.cpp", "out", (q, k, v, *written, 128)


@pytest.mark.parametrize("example", [gemm, attention])
@pytest.mark.slow
def test_every_flag_line_is_missed_and_every_race_has_a_witness(example, rng):
    name, output, arguments = example(rng)
    box = flag_playground(npuviz.load(examples.path(name)), *arguments, block_dim=2)
    assert kinds(box.run) == []
    damage, right = [], box.run.outputs[output]
    for switch in box.children[0].children:
        switch.value = False
        expected = ["deadlock"] if "wait" not in switch.description else ["race", "flag-overflow", "flag-leak"]
        assert kinds(box.run)[0] in expected, switch.description
        if kinds(box.run)[0] == "race":
            # One of the two orders is wrong, or both are where the line served several hand-overs.
            runs = box.run, box.run.findings[0].witness()
            damage.append(any(not run.outputs[output].equals(right) for run in runs))
        switch.value = True
    assert len(damage) > 3 and all(damage)

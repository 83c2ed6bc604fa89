"""The compiler's automatic sync, and the help for the sync that it leaves to the user."""

import numpy as np
import pytest
from support import kinds
from support.advice import follow

import npuviz
from npuviz.cli import main

X = np.arange(64, dtype="float32")
RELIES_ON_IT = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void kernel(GM_ADDR x, GM_ADDR out) {
  AscendC::GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  AscendC::LocalMemAllocator<AscendC::Hardware::UB> allocator;
  auto a = allocator.Alloc<float, 64>(), b = allocator.Alloc<float, 64>();
  AscendC::DataCopy(a, xGm, 64);
  const float last = a.GetValue(63);
  a(0) = last;
  AscendC::Add(b, a, a, 64);
  AscendC::Mul(b, b, a, 64);
  b.SetValue(1, b.GetValue(2));
  AscendC::DataCopy(outGm, b, 64);
}
"""
EXPECTED = 2 * np.r_[63, 2, X[2:]] ** 2


def written(folder, text):
    (folder / "kernel.cpp").write_text(text)
    return folder / "kernel.cpp"


def test_it_orders_the_scalar_unit_and_dependent_vector_calls_and_says_so(tmp_path):
    kernel = npuviz.load(written(tmp_path, RELIES_ON_IT))
    for seed in range(5):
        run = kernel.launch(X, 0 * X, schedule="random", seed=seed)
        assert not run.findings and (run.outputs["out"] == EXPECTED).all()
    added = run.timeline.where(run.timeline.op == "auto sync", drop=True)
    assert sorted(zip(added.line.values.tolist(), added["pipe"].values, strict=True)) == [
        *[(10, "MTE2"), (10, "S"), (12, "S"), (12, "V")],
        *[(13, "V"), (14, "S"), (14, "V"), (15, "MTE3"), (15, "S")],
    ]
    run.seek(run.timeline.sizes["step"])
    assert run.locals["last"] == 63 and run.tile("b").shape == (1, 64)


@pytest.mark.slow
def test_without_it_the_help_is_in_ascend_c_and_mends_the_kernel(tmp_path):
    text = RELIES_ON_IT.replace("b.SetValue(1, b.GetValue(2));", "const float second = b.GetValue(2);\nb(1) = second;")
    run = npuviz.load(written(tmp_path, text), auto_sync=False).launch(X, 0 * X)
    assert "race" in kinds(run, ["error"]) and "AscendC::SetFlag<AscendC::HardEvent::MTE2_S>" in run.findings[0].help
    run = npuviz.load(written(tmp_path, follow(text, run.findings)), auto_sync=False).launch(X, 0 * X)
    assert kinds(run) == [] and (run.outputs["out"] == EXPECTED).all()
    # It adds nothing to what the kernel has.
    assert "auto sync" not in npuviz.load(tmp_path / "kernel.cpp").launch(X, 0 * X).timeline.op


@pytest.mark.parametrize(
    ("old", "new", "pipes"),
    [
        ("  const float last = a.GetValue(63);\n  a(0) = last;\n", "", "MTE2_V"),
        ("  b.SetValue(1, b.GetValue(2));\n", "", "V_MTE3"),
        ("a.GetValue(63)", "((__ubuf__ float*)a.GetPhyAddr())[63]", "MTE2_S"),
    ],
)
@pytest.mark.slow
def test_it_adds_nothing_between_the_other_pipes_or_for_a_pointer(tmp_path, old, new, pipes):
    text = RELIES_ON_IT.replace(old, new)
    (race,) = [item for item in npuviz.load(written(tmp_path, text)).launch(X, 0 * X).findings if item.kind == "race"]
    assert race.severity == "error" and f"HardEvent::{pipes}>" in race.help
    assert kinds(npuviz.load(written(tmp_path, follow(text, [race]))).launch(X, 0 * X)) == []


def test_the_switch_of_the_command(tmp_path):
    command = ["check", str(written(tmp_path, RELIES_ON_IT)), "float32:64", "float32:64"]
    assert (main(command), main([*command, "--no-auto-sync"])) == (0, 1)
    with pytest.raises(npuviz.ArgumentError, match="auto_sync must be True or False"):
        npuviz.load(tmp_path / "kernel.cpp", auto_sync="off")

"""Kernels that read shapes, values and symbols from PyPTO's runtime."""

import math
import re
import shutil

import numpy as np
import pytest
from support import ROOT, kinds

import npuviz
from npuviz import examples, pto
from npuviz.api.pypto_runtime import Runtime

# Each does the read that `ask` spells out: what, tensor or symbol, number of indices, and those.
PROBE = """#include "tilefwk/aikernel_runtime.h"
extern "C" __global__ AICORE void probe(__gm__ void* t, __gm__ int64_t* ask, __gm__ int64_t* answer) {
  const int64_t what = ask[0], i = ask[1], n = ask[2], a = ask[3], b = ask[4], c = ask[5], d = ask[6];
  WaitAicoreStart(RuntimeGetStartArgs());
  if (what == 0) answer[0] = RUNTIME_GetInputShapeDimSize(i);
  if (what == 1) answer[0] = RUNTIME_GetInputShapeDim(i, a);
  if (what == 2) answer[0] = RUNTIME_GetSymbol(i);
  if (what == 3 && n == 1) answer[0] = RUNTIME_GetInputData(i, RUNTIME_int16_t, a);
  if (what == 3 && n == 2) answer[0] = RUNTIME_GetInputData(i, RUNTIME_int16_t, a, b);
  if (what == 3 && n == 3) answer[0] = RUNTIME_GetInputData(i, int16_t, a, b, c);
  if (what == 3 && n == 4) answer[0] = RUNTIME_GetInputData(i, RUNTIME_int16_t, a, b, c, d);
}
"""
RANK, DIM, SYMBOL, DATA = range(4)


def python_probe(t, ask, answer):
    what, i, n, *indices = (ask[at] for at in range(7))
    pto.WaitAicoreStart()
    if what == RANK:
        answer[0] = pto.RUNTIME_GetInputShapeDimSize(i)
    if what == DIM:
        answer[0] = pto.RUNTIME_GetInputShapeDim(i, indices[0])
    if what == SYMBOL:
        answer[0] = pto.RUNTIME_GetSymbol(i)
    if what == DATA:
        answer[0] = pto.RUNTIME_GetInputData(i, pto.RUNTIME_int16_t, *indices[:n])


@pytest.fixture(scope="module", params=["C++", "Python"])
def probe(request, tmp_path_factory):
    (path := tmp_path_factory.mktemp("probe") / "probe.cpp").write_text(PROBE)
    kernel = npuviz.load(path) if request.param == "C++" else npuviz.kernel(python_probe)

    def launch(tensor, what, which, *indices, **options):
        ask = np.array([what, which, len(indices), *indices, 0, 0, 0, 0], np.int64)
        run = kernel.launch(tensor, ask, np.array([-99]), **options)
        return int(run.outputs["answer"][0]), run

    return launch


def tensor(*shape):
    return np.arange(math.prod(shape), dtype=np.int16).reshape(shape) - 5


@pytest.mark.parametrize("shape", [(7,), (3, 5), (2, 3, 4), (2, 3, 4, 5)])
@pytest.mark.slow
def test_reads_agree_with_numpy(probe, shape):
    values, rng = tensor(*shape), np.random.default_rng(0)
    assert probe(values, RANK, 0)[0] == len(shape)
    assert tuple(probe(values, DIM, 0, dim)[0] for dim in range(len(shape))) == shape
    for index in [(0,) * len(shape), tuple(rng.integers(shape)), tuple(extent - 1 for extent in shape)]:
        answer, run = probe(values, DATA, 0, *index)
        assert answer == values[index] and not run.findings
        assert "RUNTIME_GetInputData" in run.timeline.op
    assert probe(values, DATA, 0, values.size - 1)[0] == values.flat[-1]


def test_symbols_and_the_tables(probe):
    runtime = Runtime(symbols={"steps": 12, "shift": -3}, outputs=1)
    assert probe(tensor(2), SYMBOL, 0, runtime=runtime)[0] == 12
    answer, run = probe(tensor(2, 3), SYMBOL, 1, runtime=runtime)
    assert answer == -3
    tensors, symbols = (run.tables[title].values.tolist() for title in ("Tensor list", "Symbols"))
    assert tensors[0] == ["0", "t", "int16_t", "(2, 3)", "input"] and tensors[2][-1] == "output"
    assert symbols == [["0", "steps", "12"], ["1", "shift", "-3"]]


@pytest.mark.parametrize(
    ("read", "words"),
    [
        ((RANK, 3), "asks for tensor 3, but the list has tensors 0 to 2"),
        ((DATA, -1, 0), "asks for tensor -1"),
        ((DIM, 0, 2), "dimension 2 of `t`, whose shape is (3, 5)"),
        ((DIM, 0, -1), "dimension -1"),
        ((SYMBOL, 0), "the launch has no symbols"),
        ((SYMBOL, -1), "symbol -1"),
        ((DATA, 0, 15), "`t[15]`, outside"),
        ((DATA, 0, 3, 0), "`t[3, 0]`, outside"),
        ((DATA, 0, 0, -1), "`t[0, -1]`, outside"),
        ((DATA, 0, 0, 0, 0), "but its shape is (3, 5)"),
    ],
)
def test_a_read_outside_stops_its_core_with_a_finding(probe, read, words):
    answer, run = probe(tensor(3, 5), *read)
    (finding,) = run.findings
    assert (answer, finding.kind, finding.severity) == (-99, "out-of-bounds", "error")
    assert words in finding.message
    assert re.search(r"\| .*RUNTIME_Get", str(finding))
    run.seek(finding.step)
    assert (run.stack[0].line, run.locals["i"]) == (finding.lines[0], read[1])


def test_reads_that_get_the_wrong_element_go_on_as_the_device_would(probe):
    for values, index, answer, kind in [
        (tensor(3, 5), (0, 6), 1, "out-of-bounds"),
        (tensor(2, 3, 4), (1, 1), -1, "invalid-instruction"),
        (np.array([1 << 16], np.int32), (1,), 1, "invalid-instruction"),
    ]:
        got, run = probe(values, DATA, 0, *index)
        assert (got, kinds(run)) == (answer, [kind])


@pytest.mark.parametrize(("arch", "mhz", "limit"), [("a2a3", 50, 48 * 10**9), ("a5", 1000, 960 * 10**9)])
def test_the_start_flag_gates_the_launch_until_its_time_out(arch, mhz, limit):
    kernel = npuviz.kernel(arch=arch)(python_probe)

    def launch(ticks):
        run = kernel.launch(tensor(3), np.zeros(7, int), np.zeros(1, int), runtime=Runtime(start_ticks=ticks))
        assert run.outputs["answer"] == 1
        return float(run.timeline.start.min()) / run.timeline.clock_mhz, run

    at_once = launch(0)[0]
    for ticks, waited, found in [(5000, 5000, []), (limit, limit, []), (limit + 1, limit, ["timeout"])]:
        start_us, run = launch(ticks)
        assert start_us - at_once == pytest.approx(waited / mhz)
        assert kinds(run) == found
    (finding,) = launch(math.inf)[1].findings
    assert f"{limit:,} ticks (960 s" in finding.message and "silently" in finding.message


def test_one_build_serves_any_shape_and_lengths():
    kernel, rng = npuviz.load(examples.path("ragged_mean.cpp")), np.random.default_rng(0)
    for lengths, longest, width in [([20, 1, 0, 9, 16], 20, 64), ([3, 2], 4, 200)]:
        x = rng.standard_normal((len(lengths), longest, width), np.float32)
        run = kernel.launch(x, np.array(lengths, np.int32), np.ones((len(x), width), np.float32), block_dim=2)
        expected = [rows[:length].sum(axis=0) / max(1, length) for rows, length in zip(x, lengths, strict=True)]
        np.testing.assert_allclose(run.outputs["y"], expected, atol=1e-6)
        assert not kinds(run)
        assert (run.timeline.op == "TLOAD").sum() == sum(-(-length // 8) for length in lengths)


ENTRIES = """#include "tilefwk/aikernel_runtime.h"
using namespace npu::tile_fwk;
#ifdef __TILE_FWK_AICPU__
extern "C" void entry(int64_t* symbolTable, DevStartArgsBase* startArgs) {
  const int64_t raw = symbolTable[1];
#else
extern "C" [aicore] void entry(CoreFuncParam* param, int64_t GMStackBase, __gm__ int64_t* hcclContext,
                               __gm__ TaskStat* taskStat) {
  const int64_t raw = param->exprTbl[1 + MAIN_BLOCK_INDEX];
#endif
  DevStartArgsBase* start = RuntimeGetStartArgs();
  int64_t* out = (int64_t*)start->devTensorList[start->inputTensorSize].address;
  out[0] = raw + RUNTIME_GetSymbol(0);
  out[1] = RUNTIME_GetInputData(0, RUNTIME_int16_t, 2, 1) * RUNTIME_GetInputShapeDim(0, 1);
  DevTensorData* first = &start->devTensorList[0];
  out[2] = RuntimeGetInputData<int16_t>(first, 7) + RuntimeGetInputShapeDimSize(first);
}
"""


@pytest.mark.parametrize("header", ["ours", "the vendor's"])
@pytest.mark.parametrize("defines", [{}, {"__TILE_FWK_AICPU__": 1}], ids=["AICore", "AICPU"])
@pytest.mark.slow
def test_an_entry_with_the_runtimes_own_signature(tmp_path, defines, header):
    (tmp_path / "entry.cpp").write_text(ENTRIES)
    if header != "ours":  # it reads our structs itself, and so checks their layout
        if not (found := sorted((ROOT.parent / "shared/seeds").glob("001_*.txt"))):
            pytest.skip("the vendor's header is not beside this checkout")
        (tmp_path / "tilefwk").mkdir()
        shutil.copy(found[0], tmp_path / "tilefwk/aikernel_runtime.h")
    kernel = npuviz.load(tmp_path / "entry.cpp", "entry", defines=defines)
    run = kernel.launch(tensor(3, 5), args={"out": np.zeros(3, int)}, runtime=Runtime(symbols=[40, 2], outputs=1))
    assert run.outputs["out"].values.tolist() == [42, 30, 4]
    assert not run.findings


def test_the_tile_op_layer_is_refused_by_name(tmp_path):
    (tmp_path / "generated.cpp").write_text('#include "TileOpImpl.h"\n')
    with pytest.raises(npuviz.Error, match="does not model PyPTO's TileOp layer"):
        npuviz.load(tmp_path / "generated.cpp")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (lambda: {"runtime": {"symbols": [1]}}, "must be an npuviz.Runtime"),
        (lambda: {"runtime": Runtime(symbols=3)}, "a list or a dict"),
        (lambda: {"runtime": Runtime(symbols=[0.5])}, "symbol 0"),
        (lambda: {"runtime": Runtime(symbols={"n": 2**64})}, "symbol n"),
        (lambda: {"runtime": Runtime(outputs=4)}, "has 3 tensors"),
        (lambda: {"runtime": Runtime(start_ticks=math.nan)}, "start_ticks"),
    ],
)
def test_a_wrong_runtime(options, words):
    with pytest.raises(npuviz.ArgumentError, match=words):
        npuviz.kernel(python_probe).launch(tensor(3), np.zeros(7, int), np.zeros(1, int), **options())

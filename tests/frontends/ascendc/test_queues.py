"""TPipe, queues and buffers: what they issue, and their misuses in the user's words."""

import re

import numpy as np
import pytest
from support import KERNELS, kinds

import npuviz
from npuviz import examples

MISUSE = KERNELS / "queue_misuse.cpp"
FAULTS = re.findall(r"\w+", re.search(r"enum Fault \{(.*?)\}", MISUSE.read_text(), re.DOTALL)[1])
X = np.arange(256, dtype="float32")

EXPECTED = {
    "MISSING_FREE": ("error", "queue", "`FreeTensor` is missing for `inQue`"),
    "FREED_TWICE": ("error", "queue", "`FreeTensor` frees `inQue[0]` a second time"),
    "MISSING_ENQUE": ("error", "queue", "`DeQue` takes from `inQue`, which is empty"),
    "USED_AFTER_FREE": ("error", "queue", "`Add` uses `inQue[0]` after its `FreeTensor`"),
    "TOO_SHALLOW": ("error", "queue", "`EnQue` adds to `inQue`, which is full: its depth is 1"),
    "TOO_FEW_BUFFERS": ("error", "queue", "no free buffer in `inQue`"),
    "NO_INIT_BUFFER": ("error", "queue", "`AllocTensor` uses `inQue`, which has no buffer"),
    "NO_INIT_TBUF": ("error", "queue", "`Get` uses `scratch`, which has no buffer"),
    "NO_ROOM": ("error", "out-of-bounds", "`InitBuffer` lays `rest` 1,280 bytes past the end of UB"),
    "WRITES_PAST": ("error", "out-of-bounds", "`Add` writes 192 bytes past the end of `outQue[0]`, into `outQue[1]`"),
    "READS_PAST": ("warning", "out-of-bounds", "`Add` reads 32 bytes past the end of `outQue[0]`, from `outQue[1]`"),
    "EVENTS_USED_UP": ("error", "queue", "`AllocEventID` needs a `MTE2_V` event, and all 8 are in use"),
    "NEVER_FREED": ("warning", "queue", "`FreeTensor` is missing for `outQue`"),
    "ENQUEUED_TWICE": ("error", "queue", "`EnQue` is given `inQue[0]`, which is in the queue already"),
    "USED_WHILE_QUEUED": ("warning", "queue", "`Add` uses `outQue[0]` between its `EnQue` and its `DeQue`"),
    "NO_TENSOR": ("error", "queue", "`EnQue` of `inQue` is given a tensor that no queue allocated"),
    "WRONG_QUEUE": ("warning", "queue", "`FreeTensor` of `inQue` is given `outQue[1]`"),
    "NO_INIT_POOL": ("error", "queue", "`InitBufPool` is missing"),
    "POOL_TOO_SMALL": ("error", "out-of-bounds", "`InitBuffer` lays `scratch` 128 bytes past the end of `pool`"),
    "TOO_MANY_BUFFERS": ("error", "queue", "passes the 64 buffers that a `TPipe` holds"),
    "UNSET_OPERAND": ("error", "invalid-instruction", "`Add` uses a tensor that has no buffer"),
    "FREED_WHILE_QUEUED": ("error", "queue", "frees `inQue[0]`, which is still in its queue"),
    "OVERWRITTEN": ("note", "overwritten", "`Add` overwrites `outQue[0]` before anything has read what `Mul` put"),
}
# These also do what they say to the bytes, which other checks then see.
BRING_MORE = {"USED_AFTER_FREE", "WRITES_PAST", "FREED_WHILE_QUEUED", "UNSET_OPERAND"}


@pytest.fixture(scope="module")
def doubled():
    return npuviz.load(MISUSE)


def test_with_no_fault_it_is_clean_and_right_under_any_schedule(doubled):
    for options in ({}, *({"schedule": "random", "seed": seed} for seed in range(4))):
        run = doubled.launch(X, 0 * X, 0, **options)
        assert not run.findings and (run.outputs["out"] == 2 * X).all()


@pytest.mark.parametrize("fault", FAULTS[1:])
def test_a_misuse_is_named_at_the_users_line(doubled, fault):
    severity, kind, words = EXPECTED[fault]
    lines = MISUSE.read_text().split("\n")
    marked = {number for number, line in enumerate(lines, 1) if fault in line.partition("//")[2].split()}
    findings = doubled.launch(X, 0 * X, FAULTS.index(fault)).findings
    assert (findings[0].severity, findings[0].kind) == (severity, kind) and words in findings[0].message
    assert marked == set(findings[0].lines) and {site.file for site in findings[0].sites} == {str(MISUSE)}
    assert fault in BRING_MORE or [item for item in findings[1:] if item.severity != "note"] == []


def queue_add(path=None, **options):
    x, y = np.random.default_rng(0).standard_normal((2, 3 * 4 * 64)).astype("float16")
    kernel = npuviz.load(path or examples.path("queue_add"), defines={"TILE": 64})
    return kernel.launch(x, y, 0 * x, x.size, block_dim=3, **options), x, y


def test_the_buffers_take_turns_and_each_deque_waits_for_its_enque():
    run, x, y = queue_add()
    assert not run.findings and (run.outputs["z"] == x + y).all()
    history = [run.history(f"inQueueX[{slot}]", core=1).values[:, 0] for slot in (0, 1)]
    np.testing.assert_array_equal(np.stack(history, axis=1).ravel(), x[256:512])
    run.seek(0)
    run.resume("wait")
    (wait,) = [wait for wait in run.waits if (wait.core, wait.pipe) == (0, "V")]
    source = examples.path("queue_add").read_text().split("\n")
    assert "inQueueX.DeQue" in source[wait.line - 1] and "inQueueX.EnQue" in source[wait.set_flag.line - 1]


@pytest.mark.slow
def test_deleting_any_queue_call_gives_one_finding_that_names_the_queue(tmp_path):
    lines = examples.path("queue_add").read_text().split("\n")
    calls = [(at, call) for at, line in enumerate(lines) if (call := re.search(r"(\w+)\.(FreeTensor|EnQue)", line))]
    assert len(calls) == 6
    for at, call in calls:
        (tmp_path / "add.cpp").write_text("\n".join(lines[:at] + lines[at + 1 :]))
        (finding,) = [item for item in queue_add(tmp_path / "add.cpp")[0].findings if item.severity != "note"]
        assert f"`{call[1]}`" in finding.message and f"`{call[2]}` is missing" in finding.message


OTHER_FORMS = """
TPipe pipe;
extern "C" __global__ __aicore__ void forms(GM_ADDR x, GM_ADDR out) {
  GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 2> through;
  TQue<TPosition::VECIN, 0> inPlace;
  TBufPool<TPosition::VECCALC> first, second;
  pipe.InitBufPool(first, 512);
  pipe.InitBufPool(second, 512, first);

  first.InitBuffer(through, 2, 256);
  for (int tile = 0; tile < 3; ++tile) {
    auto a = through.AllocTensor<float>();
    DataCopy(a, xGm[64 * tile], 64);
    through.EnQue(a);
    a = through.DeQue<float>();
    DataCopy(outGm[64 * tile], a, 64);
    through.FreeTensor(a);
  }
  first.Reset();

  second.InitBuffer(inPlace, 1, 256);
  LocalTensor<float> b;
  inPlace.AllocTensor(b);
  DataCopy(b, xGm[192], 64);
  inPlace.EnQue(b);
  inPlace.DeQue(b);
  Add(b, b, b, 64);
  const TEventID id = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3);
  SetFlag<HardEvent::V_MTE3>(id);
  WaitFlag<HardEvent::V_MTE3>(id);
  DataCopy(outGm[192], b, 64);
  inPlace.FreeTensor(b);
}
"""


@pytest.mark.slow
def test_bound_queues_queues_in_place_and_pools_that_share_memory(load_ascendc, tmp_path):
    kernel = load_ascendc(OTHER_FORMS)
    for seed in range(3):
        run = kernel.launch(X, 0 * X, schedule="random", seed=seed)
        assert kinds(run) == [] and (run.outputs["out"] == np.r_[X[:192], 2 * X[192:]]).all()
    assert run.tile("through[0]").address == run.tile("inPlace[0]").address
    broken = tmp_path / "broken.cpp"  # with no `#line`, so that one edit can be seen to cure all its races
    broken.write_text(
        '#include "kernel_operator.h"\nusing namespace AscendC;' + OTHER_FORMS.replace("first.Reset();", "")
    )
    assert kinds(npuviz.load(broken).launch(X, 0 * X)) == ["race"]

"""Each kind of help for a queue's misuse, followed to the letter, gives a clean and right run."""

from string import Template

import numpy as np
import pytest
from support import kinds

import npuviz

# out = 2 x, in 4 tiles. A case fills in the places in capitals, and its fix fills in some of them again.
KERNEL = """
extern "C" __global__ __aicore__ void doubled(GM_ADDR x, GM_ADDR out) {
  GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  TPipe pipe;
  TQue<TPosition::VECIN, $DEPTH> in;
  TQue<TPosition::VECOUT, 1> sums;
  $BEFORE
  $INIT
  pipe.InitBuffer(sums, 1, $BYTES);
  for (int pair = 0; pair < 2; ++pair) {
    for (int tile = 0; tile < 2; ++tile) {
      auto a = in.AllocTensor<float>();
      DataCopy(a, xGm[128 * pair + 64 * tile], 64);
      $ENQUE
    }
    for (int tile = 0; tile < 2; ++tile) {
      $DEQUE
      auto sum = sums.AllocTensor<float>();
      $ADD
      $FREE
      $HAND_OVER
      DataCopy(outGm[128 * pair + 64 * tile], sum, 64);
      $LAST
    }
  }
}
"""
RIGHT = {
    "DEPTH": "2",
    "BEFORE": "",
    "INIT": "pipe.InitBuffer(in, 2, 256);",
    "BYTES": "256",
    "ENQUE": "in.EnQue(a);",
    "DEQUE": "auto a = in.DeQue<float>();",
    "ADD": "Add(sum, a, a, 64);",
    "FREE": "in.FreeTensor(a);",
    "HAND_OVER": "sums.EnQue(sum); sum = sums.DeQue<float>();",
    "LAST": "sums.FreeTensor(sum);",
}
# Four more queues of VECIN, each of whose buffers goes round once and then keeps its event.
EARLIER = """TQue<TPosition::VECIN, 1> earlier[4];
  for (auto& queue : earlier) {{
    pipe.InitBuffer(queue, {}, 32);
    for (int turn = 0; turn < 2; ++turn) {{ auto t = queue.AllocTensor<float>(); queue.FreeTensor(t); }}
    {}
  }}"""
POOL = "TBufPool<TPosition::VECCALC{}> pool; {} TBuf<> spare[{}]; for (auto& one : spare) pool.InitBuffer(one, 32);"
MANY = "TBuf<> spare[63]; for (auto& one : spare) pipe.InitBuffer(one, 32);"
EVENTS = "for (int i = 0; i < 9; ++i) {{ auto id = pipe.AllocEventID<HardEvent::S_V>(); {} }}"
ROOM = "pipe.InitBufPool(pool, 1024);"

# By the words of the help: the fault, and what those words ask for where it is not just to undo the fault.
CASES = {
    "declare `in` with a depth of 2 or more": ({"DEPTH": "1"}, {}),
    "raise the second argument of `InitBuffer(in, ...)`": ({"INIT": "pipe.InitBuffer(in, 1, 256);"}, {}),
    "call `InitBuffer(in, ...)` on the `TPipe` first": ({"INIT": ""}, {}),
    "call `in.EnQue(...)` once the tensor from the `AllocTensor` on line 13 is filled": ({"ENQUE": ""}, {}),
    "call `in.FreeTensor(...)` after the last use of the tensor from the `DeQue` on line 18": ({"FREE": ""}, {}),
    "remove one of the two": ({"FREE": "in.FreeTensor(a); in.FreeTensor(a);"}, {}),
    "enqueue a tensor once": ({"ENQUE": "in.EnQue(a); in.EnQue(a);"}, {}),
    "free a tensor after `in.DeQue` and its last use": ({"ENQUE": "in.EnQue(a); in.FreeTensor(a);", "FREE": ""}, {}),
    "take the tensor from `in.AllocTensor`": ({"ENQUE": "in.EnQue(LocalTensor<float>());"}, {}),
    "only to the queue that allocated it, here `sums`": ({"LAST": "in.FreeTensor(sum);"}, {}),
    "move the `FreeTensor`": ({"ADD": "in.FreeTensor(a); Add(sum, a, a, 64);", "FREE": ""}, {}),
    "fill it before `EnQue`": (
        {"ADD": "sums.EnQue(sum); Add(sum, a, a, 64);", "HAND_OVER": "sums.DeQue<float>();"},
        {},
    ),
    "this needs 256 (64 elements of float): make it that large": ({"BYTES": "64"}, {}),
    "make the tiles smaller": ({"BYTES": "192 * 1024"}, {}),
    "give them one buffer each": ({"BEFORE": EARLIER.format(2, "")}, {"BEFORE": EARLIER.format(1, "")}),
    "call `FreeAllEvent` on one that is done": (
        {"BEFORE": EARLIER.format(2, "")},
        {"BEFORE": EARLIER.format(2, "if (&queue == earlier) queue.FreeAllEvent();")},
    ),
    "call `ReleaseEventID` for each `AllocEventID`": (
        {"BEFORE": EVENTS.format("")},
        {"BEFORE": EVENTS.format("pipe.ReleaseEventID<HardEvent::S_V>(id);")},
    ),
    "call `InitBufPool` for the pool first": ({"BEFORE": POOL.format("", "", 1)}, {"BEFORE": POOL.format("", ROOM, 1)}),
    "raise the pool's second template argument": (
        {"BEFORE": POOL.format("", ROOM, 5)},
        {"BEFORE": POOL.format(", 5", ROOM, 5)},
    ),
    "call `Reset` in between": ({"BEFORE": MANY}, {"BEFORE": MANY + "pipe.Reset();"}),
}
X = np.arange(256, dtype="float32")


@pytest.mark.slow
@pytest.mark.parametrize("words", CASES)
def test_the_help_mends_it(load_ascendc, words):
    def launch(parts):
        return load_ascendc(Template(KERNEL).substitute(RIGHT | parts)).launch(X, 0 * X)

    fault, fix = CASES[words]
    assert any(words in finding.help for finding in launch(fault).findings)
    mended = launch(fix)
    assert kinds(mended) == [] and (mended.outputs["out"] == 2 * X).all()


TAILS = """
extern "C" __global__ __aicore__ void tails(GM_ADDR x, GM_ADDR out) {
  GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x + 12 * GetBlockIdx());
  outGm.SetGlobalBuffer((__gm__ float*)out + 12 * GetBlockIdx());
  LocalTensor<float> part(TPosition::VECCALC, 0, 16);
  DataCopy(part, xGm[64 * GetBlockIdx()], 16);
  PipeBarrier<PIPE_ALL>();
  DataCopy(outGm, part, 16);
}
"""


def test_a_tail_that_overwrites_the_next_cores_part_and_its_help(load_ascendc):
    (race,) = [item for item in load_ascendc(TAILS).launch(X, 0 * X, block_dim=2).findings if item.severity != "note"]
    assert (race.kind, race.severity) == ("race", "error") and "exact number of bytes with `DataCopyPad`" in race.help
    exact = TAILS.replace("DataCopy(outGm, part, 16)", "DataCopyPad(outGm, part, DataCopyExtParams{1, 48, 0, 0, 0})")
    run = load_ascendc(exact).launch(X, 0 * X, block_dim=2)
    assert kinds(run) == [] and (run.outputs["out"][:24] == np.r_[X[:12], X[76:88]]).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "is_mended"),
    [
        ({"ENQUE": ""}, True),
        ({"FREE": "in.FreeTensor(a); in.FreeTensor(a);"}, True),
        ({"LAST": "in.FreeTensor(sum);"}, True),
        ({"ENQUE": "in.EnQue(LocalTensor<float>());"}, False),
    ],
)
def test_edits_are_offered_only_where_they_mend_it(fault, is_mended, load_ascendc, tmp_path):
    source = Template(KERNEL).substitute(RIGHT | fault)
    (tmp_path / "whole.cpp").write_text(f'#include "kernel_operator.h"\nusing namespace AscendC;\n{source}')
    run = npuviz.load(tmp_path / "whole.cpp").launch(X, 0 * X)
    (finding,) = run.findings
    assert bool(finding.edits) == is_mended == (not run.repair().remaining)
    renumbered = load_ascendc(source).launch(X, 0 * X)
    assert not any(finding.edits for finding in renumbered.findings)

"""A kernel that runs one of many snippets of Ascend C's high-level calls on tensors in UB, so that all compile once."""

import atexit
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np

import npuviz
from npuviz.api.run import record_of
from support import kinds

SLOT_BYTES = 12 * 1024
INPUTS, OUTPUTS = "abcdef", "uvwyz"
UNTOUCHED = 0x55  # each byte of an output before the call

_KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
#define AS(T, x) x.ReinterpretCast<T>()
#define F(x) AS(float, x)
#define H(x) AS(half, x)
template <typename T>
__aicore__ LocalTensor<T> first(LocalTensor<T> x, uint32_t count) { x.SetSize(count); return x; }

extern "C" __global__ __aicore__ void bench(GM_ADDR in, GM_ADDR out, int which, uint32_t m, uint32_t n, uint32_t k) {
  TPipe pipe;
  GlobalTensor<uint8_t> inGm, outGm;
  inGm.SetGlobalBuffer(in), outGm.SetGlobalBuffer(out);
  TBuf<> inputs[6], outputs[5], room;
  for (auto& buffer : inputs) pipe.InitBuffer(buffer, SLOT);
  for (auto& buffer : outputs) pipe.InitBuffer(buffer, SLOT);
  pipe.InitBuffer(room, 2 * SLOT);
  for (int i = 0; i < 6; ++i) DataCopy(inputs[i].Get<uint8_t>(), inGm[i * SLOT], SLOT);
  for (int i = 0; i < 5; ++i) DataCopy(outputs[i].Get<uint8_t>(), outGm[i * SLOT], SLOT);
  TENSORS
  auto tmp = room.Get<uint8_t>();
  PipeBarrier<PIPE_ALL>();
  switch (which) {
CASES
  }
  PipeBarrier<PIPE_ALL>();
  for (int i = 0; i < 5; ++i) DataCopy(outGm[i * SLOT], outputs[i].Get<uint8_t>(), SLOT);
}
"""


class Bench:
    """Snippets read the byte tensors `a` to `f`, write `u` to `z`, and have `tmp` and the numbers `m`, `n` and `k`."""

    def __init__(self, declarations="", **options):
        self._declarations, self._options, self._snippets = declarations, options, []

    def case(self, snippet):
        """Add a snippet, while the tests are being collected. The result runs it."""
        which = len(self._snippets)
        self._snippets.append(snippet)
        return lambda *inputs, **numbers: self._run(which, inputs, **numbers)

    @cached_property
    def _kernel(self):
        atexit.register(delattr, self, "_kernel")  # it must not outlive the wasmtime module
        tensors = [f"auto {name} = inputs[{i}].Get<uint8_t>();" for i, name in enumerate(INPUTS)]
        tensors += [f"auto {name} = outputs[{i}].Get<uint8_t>();" for i, name in enumerate(OUTPUTS)]
        cases = "\n".join(f"case {i}: {{ {snippet}; break; }}" for i, snippet in enumerate(self._snippets))
        text = _KERNEL.replace("SLOT", str(SLOT_BYTES)).replace("TENSORS", " ".join(tensors)).replace("CASES", cases)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "bench.cpp")
            path.write_text(text.replace("#define AS", f"{self._declarations}\n#define AS"))
            return npuviz.load(path, **self._options)

    def _run(self, which, inputs, m=0, n=0, k=0):
        packed = np.zeros((len(INPUTS), SLOT_BYTES), np.uint8)
        for slot, values in zip(packed, inputs, strict=False):
            slot[: values.nbytes] = np.frombuffer(values.tobytes(), np.uint8)
        return Result(
            self._kernel.launch(packed, np.full((len(OUTPUTS), SLOT_BYTES), UNTOUCHED, np.uint8), which, m, n, k)
        )


class Result:
    def __init__(self, run):
        self.run = run
        self.findings = [finding for finding in run.findings if finding.severity != "note"]

    def raw(self, name, dtype, *shape):
        slot = np.asarray(self.run.outputs["out"])[OUTPUTS.index(name)]
        return slot.view(dtype)[: np.prod(shape)].reshape(shape)

    def get(self, name, dtype, *shape):
        """Give an output of a clean run, which must have written nothing after it."""
        assert not kinds(self.run), self.run.findings
        values = self.raw(name, dtype, *shape)
        assert (self.raw(name, np.uint8, SLOT_BYTES)[values.nbytes :] == UNTOUCHED).all()
        return values

    def check(self, name, wanted, dtype=np.float32):
        wanted = np.asarray(wanted)
        tolerance = 2e-3 if dtype == np.float16 else 1e-5
        np.testing.assert_allclose(self.get(name, dtype, *wanted.shape), wanted, tolerance, tolerance)
        self.check_flows()

    def check_flows(self):
        """Change one element of a source at a time: no result may change that the step's flow does not reach."""
        rng = np.random.default_rng(0)
        for step in record_of(self.run).instructions:
            if step.origin != "ours" or not step.reads or not step.writes or step.resolve:
                continue
            inputs = [rng.uniform(1, 9, read.pattern.shape).astype(read.pattern.dtype) for read in step.reads]
            with np.errstate(all="ignore"):
                before = step.compute(*inputs)
                for operand, values in enumerate(inputs):
                    at = tuple(rng.integers(values.shape))
                    changed, marks = [x.copy() for x in inputs], [np.zeros(x.shape, np.uint8) for x in inputs]
                    changed[operand][at], marks[operand][at] = 23, 1
                    reached = step.flow(*marks)
                    reached = [reached] * len(before) if isinstance(reached, np.ndarray) else reached
                    for old, new, flowed in zip(before, step.compute(*changed), reached, strict=True):
                        assert ((old == new) | (old != old) | (flowed > 0)).all(), (step.phrase, operand, at)

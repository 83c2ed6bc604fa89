"""Runs one vector call on a known UB, and works out lane by lane what it should do."""

import textwrap

import numpy as np

import npuviz
from npuviz.api.run import record_of

UB_BYTES = 24 * 1024
DST, A, B = 0, 8192, 16384  # where the operands start, unless a test says otherwise
PARAMETERS = "count lanes low high repeats dst_block a_block b_block dst_repeat a_repeat b_repeat dst a b mode".split()
USUAL = dict.fromkeys(PARAMETERS, 0) | {"repeats": 1, "dst": DST, "a": A, "b": B}
USUAL |= {f"{name}_{kind}": stride for name in ("dst", "a", "b") for kind, stride in (("block", 1), ("repeat", 8))}

_KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
template <typename T>
LocalTensor<T> at(const LocalTensor<uint8_t>& ub, int64_t address) {{
  return ub[address].ReinterpretCast<T>();
}}
#define D(T) at<T>(ub, dst)
#define A(T) at<T>(ub, a)
#define B(T) at<T>(ub, b)
extern "C" __global__ __aicore__ void kernel(GM_ADDR memory, int64_t* told, int which, {parameters}) {{
  GlobalTensor<uint8_t> gm;
  gm.SetGlobalBuffer(memory);
  LocalTensor<uint8_t> ub(TPosition::VECCALC, 0, {size});
  DataCopy(ub, gm, {size});
  PipeBarrier<PIPE_ALL>();
  uint64_t bits[2] = {{uint64_t(low), uint64_t(high)}};
  const BinaryRepeatParams two(dst_block, a_block, b_block, dst_repeat, a_repeat, b_repeat);
  const UnaryRepeatParams one(dst_block, a_block, dst_repeat, a_repeat);
  switch (which) {{
{cases}
  }}
  PipeBarrier<PIPE_ALL>();
  DataCopy(gm, ub, {size});
}}
"""


class Calls:
    """One compiled kernel with a case for each piece of code, which may use D(T), A(T), B(T) and the PARAMETERS."""

    def __init__(self, folder, cases):
        self._names, self._rng = list(cases), np.random.default_rng(0)
        text = _KERNEL.format(
            parameters=", ".join(f"int64_t {name}" for name in PARAMETERS),
            size=UB_BYTES,
            cases="\n".join(
                f"case {number}: {{ {textwrap.dedent(code)}; break; }}" for number, code in enumerate(cases.values())
            ),
        )
        (folder / "calls.cpp").write_text(text)
        self._kernel = npuviz.load(folder / "calls.cpp")

    def launch(self, name, memory, **given):
        numbers = [(int(value) + 2**63) % 2**64 - 2**63 for value in (USUAL | given).values()]
        run = self._kernel.launch(memory, np.zeros(8, "int64"), self._names.index(name), *numbers)
        for instruction in dict.fromkeys(record_of(run).instructions):
            if instruction.pipe == "V" and instruction.reads:
                assert_flow_covers_changes(instruction, self._rng)
        return run

    def after(self, name, memory, **given):
        """Give UB after a case that must draw no error or warning."""
        run = self.launch(name, memory, **given)
        assert not faults(run), run.findings
        return run.outputs["memory"].values


def assert_flow_covers_changes(instruction, rng):
    """Change one element of each input. Whatever changes with it must be something that the flow marks."""

    def outputs(function, inputs):
        with np.errstate(all="ignore"):
            made = function(*inputs)
        made = [made] if isinstance(made, np.ndarray | np.generic) else made
        shapes = [write.pattern.shape for write in instruction.writes]
        return [np.broadcast_to(made[min(at, len(made) - 1)], shape) for at, shape in enumerate(shapes)]

    inputs = [rng.integers(1, 50, read.pattern.shape).astype(read.pattern.dtype) for read in instruction.reads]
    before = [values.copy() for values in outputs(instruction.compute, inputs)]
    # A selection's flow is for the bits that it met, and so does not hold for these.
    for at, values in enumerate(inputs if instruction.op != "Select" else []):
        if values.size:
            changed, marks = [other.copy() for other in inputs], [np.zeros(other.shape, "uint8") for other in inputs]
            place = tuple(rng.integers(values.shape))
            changed[at][place], marks[at][place] = 99, 1
            after = outputs(instruction.compute, changed), outputs(instruction.flow, marks)
            for old, new, marked in zip(before, *after, strict=True):
                assert old[marked == 0].tobytes() == new[marked == 0].tobytes(), instruction.phrase


def faults(run):
    return [finding for finding in run.findings if finding.severity != "note"]


def filled(rng, dtype, low=-4, high=4):
    """Give the bytes of a UB full of numbers."""
    values = rng.uniform(low, high, UB_BYTES // np.dtype(dtype).itemsize)
    return values.astype(dtype).view("uint8")


def put(memory, address, values):
    data = np.ascontiguousarray(values).view("uint8").ravel()
    memory[address : address + data.size] = data
    return memory


def get(memory, address, dtype, count):
    return memory[address:].view(dtype)[:count]


def active_lanes(per_repeat, *, count=None, lanes=None, low=0, high=0, repeats=1, **_):
    """List the active lanes of each repeat."""
    if count is not None:
        return [range(min(per_repeat, count - start)) for start in range(0, count, per_repeat)]
    bits = (high << 64 | low) if lanes is None else 2**lanes - 1
    return [[lane for lane in range(per_repeat) if bits >> lane & 1]] * repeats


def element(memory, given, name, dtype, repeat, lane):
    """View one element of an operand."""
    size, given = np.dtype(dtype).itemsize, USUAL | given
    block, within = divmod(lane * size, 32)
    address = given[name] + 32 * (repeat * given[f"{name}_repeat"] + block * given[f"{name}_block"]) + within
    return memory[address : address + size].view(dtype)


def lane_by_lane(memory, function, dst_dtype, sources, **given):
    """`sources` gives the type of each operand that is read. A repeat reads everything before it writes."""
    memory = memory.copy()
    widest = max(np.dtype(dtype).itemsize for dtype in (dst_dtype, *sources.values()))
    for repeat, lanes in enumerate(active_lanes(256 // widest, **given)):
        inputs = [
            [element(memory, given, name, dtype, repeat, lane)[0] for name, dtype in sources.items()] for lane in lanes
        ]
        for lane, values in zip(lanes, inputs, strict=True):
            with np.errstate(all="ignore"):
                element(memory, given, "dst", dst_dtype, repeat, lane)[:] = np.array(function(*values))
    return memory


def random_strides(rng):
    """Give repeats and strides that keep the operands apart. Sources may stand still, and repeats may overwrite."""
    strides = {f"{name}_block": rng.integers(name == "dst", 4) for name in ("dst", "a", "b")}
    strides |= {f"{name}_repeat": rng.choice([0, 1, 8, 8, 24, 33]) for name in ("dst", "a", "b")}
    return {name: int(value) for name, value in strides.items()} | {"repeats": int(rng.integers(1, 5))}


def random_bits(rng):
    return {name: int(rng.integers(2**64, dtype="uint64")) for name in ("low", "high")}

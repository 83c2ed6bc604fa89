"""Runs one vector instruction, written once, from a Python kernel and from a C++ one.

Each run loads the operands, hands over from MTE2 to V, makes the call, hands over to MTE3 and stores the results.
So a clean run also shows that the instruction's own flags suffice, and that no garbage in the padding gets out.
"""

from dataclasses import dataclass, field

import numpy as np
import pytest

import npuviz
from npuviz import pto
from npuviz.isa.dtypes import cpp_name
from support import hand_over, kinds

BOTH = ("a2a3", "a5")
_SLOT_BYTES = 8192
_random = np.random.default_rng(0)


def numbers(dtype, *shape, low=-9, high=9):
    if np.dtype(dtype).kind in "iu":
        return _random.integers(max(low, np.iinfo(dtype).min), high, shape).astype(dtype)
    return _random.uniform(low, high, shape).astype(dtype)


@dataclass
class Operand:
    """A tile whose valid region has the shape of `values`. Unless `cols` is given, its rows end in padding."""

    values: np.ndarray
    cols: int | None = None
    rows: int | None = None
    column_major: bool = False
    pad: str = "Null"
    loaded: bool = True

    @property
    def shape(self):
        block = 32 // self.values.itemsize
        rows, cols = self.values.shape
        if self.column_major:
            return -(-rows // block) * block, cols
        return self.rows or rows, self.cols or (cols // block + 1) * block

    def lines(self, values):
        """Give the bytes of these values as they lie in the tile, and the distance between their lines."""
        laid_out = np.ascontiguousarray(values.T if self.column_major else values)
        return laid_out.view(np.uint8), self.shape[0 if self.column_major else 1] * self.values.itemsize


def blank(dtype, *shape, **options):
    return Operand(np.zeros(shape, dtype), loaded=False, **options)


def column(values):
    return Operand(values, column_major=True)


@dataclass
class Case:
    """`call` is C++, and also Python unless `python` is given. A result that is no operand gets a blank tile."""

    call: str
    operands: dict
    results: dict
    archs: tuple = BOTH
    python: str = ""
    tolerance: float = 0
    last_pipe: str = "V"
    tiles: dict = field(init=False)

    def __post_init__(self):
        tiles = {name: blank(values.dtype, *values.shape) for name, values in self.results.items()}
        tiles |= {name: item if isinstance(item, Operand) else Operand(item) for name, item in self.operands.items()}
        self.tiles = {"tmp": blank(np.float32, 8, 248, cols=256)} | tiles

    def transfers(self, arrays):
        """Give the UB address, which is also the offset in the global buffer, the bytes and the pitch of each."""
        return [
            (number * _SLOT_BYTES, *tile.lines(arrays[name]))
            for number, (name, tile) in enumerate(self.tiles.items())
            if name in arrays and arrays[name].size
        ]

    @property
    def loads(self):
        return self.transfers({name: tile.values for name, tile in self.tiles.items() if tile.loaded})

    def launch(self, kernel, *arguments):
        given = np.zeros(len(self.tiles) * _SLOT_BYTES, np.uint8)
        for address, data, _ in self.loads:
            given[address : address + data.size] = data.ravel()
        return kernel.launch(given, np.zeros_like(given), *arguments, block_dim=1)

    def check(self, run):
        assert not kinds(run), run.findings
        got = run.outputs["got"].values
        for name, wanted in self.results.items():
            ((address, data, _),) = self.transfers({name: wanted})
            values = got[address : address + data.size].view(wanted.dtype)
            values = values.reshape(wanted.shape, order="F" if self.tiles[name].column_major else "C")
            if wanted.dtype.kind in "iu":
                np.testing.assert_array_equal(values, wanted, name)
            else:
                np.testing.assert_allclose(values.astype(float), wanted.astype(float), self.tolerance, self.tolerance)


def run_in_python(case, arch="a2a3"):
    def bytes_at(pointer, address, data, pitch):
        tile = pto.Tile(pto.TileType.Vec, np.uint8, len(data), pitch, None, *data.shape, name="bytes")
        pto.TASSIGN(tile, address)
        return tile, pto.GlobalTensor(pointer + address, data.shape)

    @npuviz.kernel(arch=arch)
    def kernel(given, got):
        tiles = {}
        for number, (name, tile) in enumerate(case.tiles.items()):
            layout = pto.BLayout.ColMajor if tile.column_major else pto.BLayout.RowMajor
            arguments = (tile.values.dtype, *tile.shape, layout, *tile.values.shape)
            tiles[name] = pto.Tile(pto.TileType.Vec, *arguments, pad=pto.PadValue[tile.pad], name=name)
            pto.TASSIGN(tiles[name], number * _SLOT_BYTES)
        for load in case.loads:
            pto.TLOAD(*bytes_at(given, *load))
        hand_over(pto.PIPE_MTE2, pto.PIPE_V)
        exec(case.python or case.call.replace("::", "."), dict(vars(pto)), tiles)
        hand_over(getattr(pto, f"PIPE_{case.last_pipe}"), pto.PIPE_MTE3)
        for store in case.transfers(case.results):
            pto.TSTORE(*reversed(bytes_at(got, *store)))

    return case.launch(kernel)


_PROLOGUE = """#include <pto/pto-inst.hpp>
using namespace pto;
template <bool Load>
void transfer(uint8_t* global, int address, int rows, int length, int pitch) {
  for (int row = 0; row < rows; ++row) {
    Tile<TileType::Vec, uint8_t, 1, 8192, BLayout::RowMajor, 1, -1> bytes(length);
    TASSIGN(bytes, address + row * pitch);
    using Line = GlobalTensor<uint8_t, Shape<1, 1, 1, 1, -1>, Stride<1, 1, 1, 8192, 1>>;
    Line line(global + address + row * length, {length});
    if constexpr (Load) TLOAD(bytes, line);
    else TSTORE(line, bytes);
  }
}
void hand_over(pipe_t from, pipe_t to) { set_flag(from, to, EVENT_ID0); wait_flag(from, to, EVENT_ID0); }
__global__ AICORE void kernel(__gm__ uint8_t* given, __gm__ uint8_t* got, int which) {
"""


def _in_cpp(case):
    for number, (name, tile) in enumerate(case.tiles.items()):
        shape = "{}, {}, BLayout::{}Major, {}, {}".format(
            *tile.shape, "Col" if tile.column_major else "Row", *tile.values.shape
        )
        element, pad = cpp_name(tile.values.dtype), f"PadValue::{tile.pad}"
        yield f"using {name.upper()} = Tile<TileType::Vec, {element}, {shape}, SLayout::NoneBox, 512, {pad}>;"
        yield f"{name.upper()} {name}; TASSIGN({name}, {number * _SLOT_BYTES});"
    for address, data, pitch in case.loads:
        yield f"transfer<true>(given, {address}, {len(data)}, {data.shape[1]}, {pitch});"
    yield f"hand_over(PIPE_MTE2, PIPE_V); {case.call}; hand_over(PIPE_{case.last_pipe}, PIPE_MTE3);"
    for address, data, pitch in case.transfers(case.results):
        yield f"transfer<false>(got, {address}, {len(data)}, {data.shape[1]}, {pitch});"


def make_test(cases):
    """Make a test of these cases. All those of one architecture share a C++ kernel, since compiling is slow."""
    kernels = {}
    runs = [(number, arch) for number, case in enumerate(cases) for arch in case.archs]

    def compiled(arch, folder):
        branches = [f"if (which == {n}) {{\n" + "\n".join(_in_cpp(cases[n])) + "\n}\n" for n, on in runs if on == arch]
        (path := folder / "cases.cpp").write_text(_PROLOGUE + "".join(branches) + "}\n")
        return npuviz.load(path, arch=arch)

    @pytest.mark.parametrize(("number", "arch"), runs, ids=[f"{n}-{cases[n].call[:24]}-{arch}" for n, arch in runs])
    def test(number, arch, tmp_path_factory):
        case = cases[number]
        case.check(run_in_python(case, arch))
        if arch not in kernels:
            kernels[arch] = compiled(arch, tmp_path_factory.mktemp("vector"))
        case.check(case.launch(kernels[arch], number))

    return test


def complaints(call, arch="a2a3", results=(), **operands):
    """Give the errors and warnings that a Python call draws, as text."""
    run = run_in_python(Case(call, operands, dict(results)), arch)
    return [f"{found.severity}[{found.kind}]: {found.message}" for found in run.findings if found.severity != "note"]

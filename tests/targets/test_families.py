"""A chip is one data file, and nothing else knows its name."""

import ast
from pathlib import Path

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import pto
from npuviz.isa.catalog import INSTRUCTIONS
from npuviz.isa.dtypes import named
from npuviz.targets import CHIPS, FAMILIES, Feature, families

PACKAGE = Path(npuviz.__file__).parent
CPP = """
    __global__ AICORE void count(int* out, int fault) {
        Tile<TileType::Vec, int, 1, 8> row;
        Tile<TileType::Vec, float, 1, 256> tmp;
        TASSIGN(row, fault == 1 ? 16384 : 0);
        TASSIGN(tmp, 1024);
        TCI<decltype(row), decltype(tmp), int, 1>(row, 20, tmp);
        pipe_barrier(PIPE_V);
        TADDS(row, row, 1);
        TADDS(row, row, 1);
        if (fault == 2) TABS(tmp, tmp);
        if (fault == 3) TNEG(row, row);
        if (fault == 4) TANDS(row, row, -1);
        set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        GlobalTensor<int, Shape<1, 1, 1, 1, 8>, Stride<1, 1, 1, 8, 1>> result(out);
        TSTORE(result, row);
    }
"""


def count(out, fault):
    row, tmp = pto.Tile(pto.TileType.Vec, np.int32, 1, 8), pto.Tile(pto.TileType.Vec, np.float32, 1, 256)
    pto.TASSIGN(row, 16384 if fault == 1 else 0)
    pto.TASSIGN(tmp, 1024)
    pto.TCI(row, 20, tmp, descending=1)
    pto.pipe_barrier(pto.PIPE_V)
    pto.TADDS(row, row, 1)
    pto.TADDS(row, row, 1)
    if fault == 2:
        pto.TABS(row, row)
    if fault == 3:
        pto.TNEG(row, row)
    if fault == 4:
        pto.TANDS(row, row, -1)
    pto.set_flag(pto.PIPE_V, pto.PIPE_MTE3, 0)
    pto.wait_flag(pto.PIPE_V, pto.PIPE_MTE3, 0)
    pto.TSTORE(pto.GlobalTensor(out, (1, 8)), row)


@pytest.fixture
def toy(monkeypatch):
    """Act as if made_up/toy.py lay beside the real chips' files."""
    monkeypatch.setattr(families, "__path__", [*families.__path__, str(Path(__file__).with_name("made_up"))])
    monkeypatch.setitem(FAMILIES, "toy", families.find()["toy"])


@pytest.fixture(params=["Python", "C++"])
def kernel_for(request, toy, load_cpp):
    return lambda arch: npuviz.kernel(count, arch=arch) if request.param == "Python" else load_cpp(CPP, arch=arch)


def launch(kernel, fault=0):
    return kernel.launch(np.zeros(8, np.int32), fault, core_type="vector")


@pytest.mark.slow
def test_a_made_up_chip_follows_its_own_mix_of_rules(kernel_for):
    on_a2a3, kernel = launch(kernel_for("a2a3")), kernel_for("toy")
    assert (list(on_a2a3.outputs["out"].values), kinds(on_a2a3)) == (list(range(-18, -26, -1)), ["race"])
    run = launch(kernel)
    assert (list(run.outputs["out"].values), kinds(run)) == (list(range(22, 14, -1)), [])  # as on A5
    expected = {
        1: "which has 16 KiB on toy",
        2: "exists on a2a3 and a5, but not on toy",
        3: "cannot work on int32_t, the type of `row`, on toy",
        4: "cannot work in place on toy",  # as on A2A3
    }
    for fault, words in expected.items():
        assert words in launch(kernel, fault).findings[0].message


def test_cpp_is_built_for_the_chip_although_another_has_the_same_macros(toy, load_cpp):
    source = """
        __global__ AICORE void describe(int* out) {
            out[0] = PTO_UBUF_SIZE_BYTES;
            out[1] = TileLeft<half, 16, 16>::isRowMajor;
        }
    """
    for arch, expected in (("a2a3", [192 * 1024, 1]), ("toy", [16 * 1024, 0])):
        assert list(load_cpp(source, arch=arch).launch(np.zeros(2, np.int32)).outputs["out"].values) == expected


def test_a_made_up_chip_has_its_own_products(toy):
    figures = npuviz.Chip("toy1").figures
    assert (figures["vector_cores"], figures["clock_mhz"]) == (2, 500)


def test_a_saved_run_gets_its_chips_rules_back_and_opens_without_them(toy, tmp_path, monkeypatch):
    run = launch(npuviz.kernel(count, arch="toy"), 1)
    run.save(tmp_path / "toy.npuviz")
    assert npuviz.open_run(tmp_path / "toy.npuviz")._record.launch.target.rules == FAMILIES["toy"].rules
    monkeypatch.delitem(FAMILIES, "toy")
    opened = npuviz.open_run(tmp_path / "toy.npuviz")
    assert [finding.message for finding in opened.findings] == [finding.message for finding in run.findings] != []


@pytest.mark.parametrize("chip", FAMILIES.values(), ids=FAMILIES)
def test_a_chips_tables_name_real_things_and_leave_none_out(chip):
    table = chip.instructions
    wanted = {key for other in FAMILIES.values() for key in other.instructions.dtypes}
    assert {key for key in wanted if chip.has(key.partition(".")[0])} <= set(table.dtypes)
    names = {key.partition(".")[0] for key in table.dtypes} | table.guarded_l1_forms
    assert names | chip.rules.skipped_unless_regions_match | table.lacks - set(Feature) <= set(INSTRUCTIONS)
    assert all(any(other.has(item) for other in FAMILIES.values()) for item in table.lacks)
    conversions = (table.conversions, table.quantisations, table.bias_conversions)
    assert all(named(source) and named(results) for item in conversions for source, results in item.items())
    assert named(" ".join(table.dtypes.values()))


def chip_tests(source):
    """List the lines that compare with a chip's name or macro, or that look something up by one."""
    names = {name.lower() for name in CHIPS} | {macro.lower() for chip in FAMILIES.values() for macro in chip.macros}

    def is_chip(node):
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            return any(map(is_chip, node.elts))
        if isinstance(node, ast.Attribute) and node.attr == "name":
            node = node.value
            return isinstance(node, ast.Name) and node.id.lower() in names
        return str(getattr(node, "value", getattr(node, "id", ""))).lower() in names

    def suspects(node):
        match node:
            case ast.Compare():
                return [node.left, *node.comparators]
            case ast.Dict():
                return node.keys
            case ast.Subscript():
                return [node.slice]
            case ast.MatchValue():
                return [node.value]
            case ast.Tuple() | ast.List() | ast.Set():
                return [item for item in node.elts if isinstance(item, ast.Constant)]
            case ast.Call(func=ast.Attribute(attr="get" | "startswith" | "endswith")):
                return node.args[:1]
        return []

    def is_keyed_by_name(node):
        return isinstance(node, ast.Subscript) and "target.name" in ast.unparse(node.slice)

    nodes = ast.walk(ast.parse(source))
    return [node.lineno for node in nodes if any(map(is_chip, suspects(node))) or is_keyed_by_name(node)]


@pytest.mark.slow
def test_no_source_outside_targets_asks_for_a_chip_by_name():
    for line in ('name == "a5"', '{"a2a3": 1}', "sizes[call.target.name]", 'f(archs=("a5",))', "target is A5"):
        assert chip_tests(line), line
    paths = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "targets" not in path.parents]
    found = {str(path): lines for path in paths if (lines := chip_tests(path.read_text(encoding="utf-8")))}
    assert paths and not found

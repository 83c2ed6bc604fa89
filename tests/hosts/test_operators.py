"""Operator projects, from Python and from the shell."""

import json
import re
import shutil

import numpy as np
import psutil
import pytest
import xarray as xr
from support import KERNELS
from support.hosts import HOST_MARKS, PROJECTS

import npuviz
from npuviz.cli import main

pytestmark = HOST_MARKS
SEVERAL = KERNELS / "operators"
SHRINK = PROJECTS / "custom_op"
PARTS = [np.arange(6, dtype="int32"), np.full(6, 10, "int32")]
X = np.linspace(-1, 1, 100, dtype="float32")


@pytest.fixture(scope="module")
def mixed():
    return npuviz.load_operator(SEVERAL, "Mixed", arch="910B4", max_host_seconds=2)


@pytest.fixture(scope="module")
def scale():
    return npuviz.load_operator(SEVERAL, "Scale")


def column(run, title):
    return {row[0]: row[-1] for row in run.tables[title].values}


def edited(tmp_path, file, old, new):
    folder = shutil.copytree(SHRINK, tmp_path / "op")
    text = (folder / file).read_text()
    assert old in text
    (folder / file).write_text(text.replace(old, new))
    return folder


@pytest.mark.parametrize("project", ["custom_op", "matmul_op"])
def test_a_project_matches_its_cases(project):
    operator, random = npuviz.load_operator(PROJECTS / project), np.random.default_rng(0)
    for case in json.loads((PROJECTS / project / "case.json").read_text()):
        inputs = {item["name"]: random.standard_normal(item["shape"]).astype(item["dtype"]) for item in case["inputs"]}
        run = operator.launch(*inputs.values(), attrs=case["attrs"])
        assert not run.findings
        for name, formula in case["expect"].items():
            expected = eval(formula, {"np": np, **inputs, **case["attrs"]})
            tolerance = 2e-3 if expected.dtype == "float16" else 1e-4
            np.testing.assert_allclose(run.outputs[name], expected, tolerance, tolerance, strict=True)


def test_the_host_sees_every_sort_of_operand_and_default(mixed):
    run = mixed.launch(PARTS, None, 4, attrs={"count": -3})
    assert run.outputs["total"].values.tolist() == [10, 11, 12, 13]
    assert column(run, "Tiling data") == {
        **{"cores": "40", "parts": "2", "hasBias": "0", "length": "4", "overrun": "0"},
        **{"seen.count": "-3", "seen.lasts": "[-2, 3, 1]", "seen.weight": "0.25", "seen.flag": "True"},
    }
    assert (
        column(run, "Operator")["workspace"].endswith("and 64 for the kernel") and run.outputs["workspace"].size == 64
    )


def test_given_values_replace_defaults_and_inference(mixed):
    attrs = {"count": np.int8(1), "flag": False, "axes": (7,), "weights": [1, 0.3], "pads": [[], [9]], "masks": [1, 0]}
    bias = xr.DataArray(np.full(6, 100, "int32"))
    run = mixed.launch(PARTS, bias, args={"length": np.array([2])}, attrs=attrs, outputs={"total": (3,)})
    assert run.outputs["total"].values.tolist() == [110, 111, -1]
    assert list(column(run, "Tiling data").values())[-3:] == ["[7, 9, 0]", "0.3", "False"]


@pytest.mark.parametrize(("mode", "severity"), [("near", "warning"), ("far", "error")])
def test_an_overrun_within_the_allocators_spare_bytes_is_a_warning(mixed, mode, severity):
    run = mixed.launch(PARTS, None, 4, attrs={"count": 0, "mode": mode})
    assert [found.severity for found in run.findings if found.kind == "out-of-bounds"] == [severity]


def test_a_workspace_with_no_room_for_the_system_draws_a_warning(mixed):
    run = mixed.launch(PARTS, None, 4, attrs={"count": 0, "mode": "small"})
    (found,) = (found for found in run.findings if found.kind == "host")
    assert found.severity == "warning" and "GetLibApiWorkSpaceSize" in found.help


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("refuse", r"returns a failure(?s:.*)mode is refuse"),
        ("crash", r"crashed at .*mixed.cpp:22, from a bad pointer(?s:.*)`parts` are null .* `ValueDepend`"),
        ("exit", "ended its process"),
        ("hang", "did not finish in 2 seconds"),
        ("idle", "leaves block_dim at 0"),
    ],
)
def test_a_tiling_function_that_fails_is_an_error_and_leaves_no_process(mixed, mode, message):
    before = set(psutil.Process().children(recursive=True))
    with pytest.raises(npuviz.HostError, match=f"the tiling function of Mixed {message}"):
        mixed.launch(PARTS, None, 4, attrs={"count": 0, "mode": mode})
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ((PARTS,), {}, "needs its input `length`"),
        ((PARTS, None, 4, 5), {}, "takes 3 inputs, but got 4"),
        ((PARTS[0], None, 4), {}, "`parts` is a list of tensors"),
        (([X, PARTS[0]], None, 4), {}, "need one type, but are float32 and int32"),
        (
            (PARTS, X, 4),
            {},
            "does not take parts int32, bias float32, length 4; its OpDef allows:\n  parts int32, bias int32",
        ),
        ((PARTS, None, 4.5), {}, "does not take parts int32, length 4.5"),
        ((PARTS, None, -1), {}, "infers the shape (-1,) for `total`"),
        ((PARTS, None, 4), {"attrs": {}}, "needs the attribute `count`"),
        ((PARTS, None, 4), {"attrs": {"count": 1.5}}, "`count` must be a whole number"),
        ((PARTS, None, 4), {"attrs": {"count": 1, "axes": 1}}, "`axes` must be a list of whole numbers"),
        ((PARTS, None, 4), {"attrs": {"cuont": 1}}, "no attribute 'cuont'; it has mode, count"),
        ((PARTS, None, 4), {"count": 1}, "pass attrs={'count': ...}"),
        ((PARTS, None, 4), {"outputs": {"y": 4}}, "no output 'y'; it has total"),
        ((PARTS, None, 4), {"outputs": {"total": (1 << 40,)}}, "a device has 64 GiB"),
        ((PARTS, None, 4), {"block_dim": 2}, "the tiling function sets block_dim"),
    ],
)
def test_bad_arguments_are_named(mixed, inputs, options, message):
    with pytest.raises(npuviz.ArgumentError, match=re.escape(message)):
        mixed.launch(*inputs, **{"attrs": {"count": 0}, **options})


def test_a_template_key_picks_the_instance_and_an_output_may_be_an_input(scale):
    x = np.array([1.5, 1], "float32")
    with pytest.raises(npuviz.ArgumentError, match=re.escape("pass outputs={'calls': shape}")):
        scale.launch(x, attrs={"factor": 7})
    run = scale.launch(x, attrs={"factor": 7}, outputs={"calls": 1})
    assert (run.outputs["x"].values.tolist(), run.outputs["calls"].item(), x[0]) == ([10.5, 1], 1, 1.5)
    assert [column(run, "Operator")[name] for name in ("kernel", "tiling key")] == ["scale<float, 7>", str(4 << 8)]
    device = npuviz.Device()
    there, calls = device.array(x), device.array(np.array([5], "int32"))
    scale.launch(there, attrs={"factor": 7}, outputs={"calls": calls})
    assert (there.numpy()[0], calls.numpy()[0], len(device.runs)) == (10.5, 1, 1)


@pytest.mark.parametrize(
    ("factor", "message"), [(3, "FACTOR=3, which `ASCENDC_TPL_SEL`"), (5, "`ASCENDC_TPL_ARGS_DECL`")]
)
def test_a_template_key_with_no_instance_is_an_error(scale, factor, message):
    with pytest.raises(npuviz.HostError, match=message):
        scale.launch(X, attrs={"factor": factor}, outputs={"calls": 1})


@pytest.mark.parametrize(
    ("folder", "name", "message"),
    [
        (SEVERAL, None, "has the operators Mixed and Scale; choose one"),
        (SEVERAL, "Add", "no operator 'Add'"),
        (SHRINK / "op_kernel", None, f"; pass {SHRINK}"),
        (PROJECTS, None, f"\n  {SHRINK}"),
        (PROJECTS / "acl_host", None, f"\n  {SHRINK}"),
        (PROJECTS / "nothing", None, "no such folder"),
    ],
)
def test_a_folder_that_is_not_one_operator_says_what_to_pass(folder, name, message):
    with pytest.raises(npuviz.Error, match=re.escape(message)):
        npuviz.load_operator(folder, name)


@pytest.mark.parametrize(
    ("new", "error", "message"),
    [
        (
            "context->SetDynUBufSize(",
            npuviz.UnsupportedError,
            r":\d+: npuviz does not model `gert::TilingContext::SetDyn",
        ),
        ("SetTilingKye(", npuviz.CompileError, "undeclared identifier 'SetTilingKye'"),
    ],
)
def test_what_we_lack_is_told_from_a_mistake(tmp_path, new, error, message):
    with pytest.raises(error, match=message):
        npuviz.load_operator(edited(tmp_path, "op_host/soft_shrink_custom.cpp", "context->SetTilingKey(", new))


def test_another_chip_and_a_key_with_no_branch_draw_warnings(tmp_path, capsys):
    folder = edited(tmp_path, "op_host/soft_shrink_custom.cpp", "KEY_RAGGED = 2", "KEY_RAGGED = 3")
    host = folder / "op_host/soft_shrink_custom.cpp"
    host.write_text(host.read_text().replace("ascend910b", "ascend310b"))
    reading = 'printf("%g", *context->GetInputTensor(0)->GetData<float>()); context->SetBlockDim('
    host.write_text(host.read_text().replace("context->SetBlockDim(", reading))
    chip, key = (found for found in npuviz.load_operator(folder).launch(X).findings if found.kind == "host")
    assert chip.severity == key.severity == "warning" and "is for ascend310b" in chip.message
    assert re.search("sets the key 3, but .* tests only for 1 and 2", key.message)
    assert capsys.readouterr().out == "-1"


def test_check_takes_a_folder_as_people_save_it_and_follows_its_cmake_file(tmp_path, capsys):
    folder = edited(tmp_path, "op_kernel/soft_shrink_custom.cpp", "PipeBarrier<PIPE_V>();", "")
    folder = folder.rename(tmp_path / "算子 one")
    for file in folder.glob("op_*/*"):
        file.write_bytes(("// 切分数据 计算结果\n" + file.read_text()).replace("\n", "\r\n").encode("gbk"))
    np.save(tmp_path / "x.npy", X)
    command = ["check", str(folder), str(tmp_path / "x.npy"), "--attr", "lambd=0.25", "--output", "y=10x10", "--strict"]
    assert main([*command, "--save", str(tmp_path / "run.npuviz")]) == 0
    run = npuviz.open_run(tmp_path / "run.npuviz")
    np.testing.assert_array_equal(run.outputs["y"], (X - np.clip(X, -0.25, 0.25)).reshape(10, 10))
    assert column(run, "Tiling data")["lambd"] == "0.25"
    (folder / "op_kernel/CMakeLists.txt").write_text("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)\n")
    assert main(command) == 1 and "warning[race]" in capsys.readouterr().out


def test_check_takes_lists_and_text(capsys):
    attrs = ["--attr", "count=0x10", "--attr", "mode=far", "--attr", "pads=[[1],[2]]", "--attr", "flag=false"]
    assert main(["check", str(SEVERAL), "--entry", "Mixed", "[int32:6,int32:6]", "none", "4", *attrs]) == 1
    assert "error[out-of-bounds]" in capsys.readouterr().out

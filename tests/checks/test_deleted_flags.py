"""Delete one flag line of a ping-pong add at a time: the fault is found, and its help restores the kernel."""

import numpy as np
import pytest
from support import KERNELS, kinds, reference_kernel
from support.advice import follow

import npuviz

N = 40960
DEADLOCKS, RACES, LEAKS = (79, 80, 81, 82, 95, 101, 103, 107), (90, 96, 98, 104), (110, 111, 112, 113)
REFERENCE = dict.fromkeys(DEADLOCKS, "deadlock") | dict.fromkeys(RACES, "race") | dict.fromkeys(LEAKS, "flag-leak")
ACCESSES = {90: {92, 93, 100}, 96: {92, 93, 100}, 98: {100, 106}, 104: {100, 106}}
OURS = dict.fromkeys((27, 31, 35), "deadlock") | dict.fromkeys((24, 28, 29, 33), "race")


def delete_and_mend(path, line, kind, folder, size, block_dim):
    x, y = np.random.default_rng(0).standard_normal((2, size)).astype("float16")

    def launch(source):
        (folder / "add.cpp").write_text(source)
        return npuviz.load(folder / "add.cpp").launch(x, y, np.zeros_like(x), size, block_dim=block_dim)

    lines = path.read_text().split("\n")
    assert "_flag(" in lines[line - 1]
    source = "\n".join([*lines[: line - 1], "", *lines[line:]])
    run = launch(source)
    finding = run.findings[0]
    assert (finding.kind, kinds(run).count(kind), finding.cores) == (kind, 1, tuple(range(block_dim)))
    if kind == "race":
        assert list(finding.witness().changed) == ["z"]
    mended = launch(follow(source, [finding]))
    assert not mended.findings
    assert mended.outputs["z"].values.tobytes() == (x + y).tobytes()
    return finding


@pytest.mark.parametrize(("line", "kind"), REFERENCE.items())
@pytest.mark.slow
def test_reference_kernel(line, kind, tmp_path):
    finding = delete_and_mend(reference_kernel(), line, kind, tmp_path, N, 20)
    assert kind != "race" or set(finding.lines) == ACCESSES[line]


@pytest.mark.parametrize(("line", "kind"), OURS.items())
@pytest.mark.slow
def test_our_own_kernel(line, kind, tmp_path):
    delete_and_mend(KERNELS / "bench/stream_add.cpp", line, kind, tmp_path, 8192 * 12, 2)


@pytest.mark.parametrize(
    ("block_dim", "length", "expected"),
    [
        (10, N, ["1x512 tile `xTiles[0]` with 2x1024", "19,968 of the 40,960", "19,968 are written more than once"]),
        (16, N, ["valid 1x640", "8,064 of the 40,960", "both write the same elements of `z`"]),
        (24, N, ["valid 0 x 426", "writes 6,816 elements past the end of `z`"]),
        (20, 20480, ["10,240 of the 20,480", "writes 10,240 elements past the end of `z`"]),
    ],
)
@pytest.mark.slow
def test_reference_kernel_with_other_sizes(block_dim, length, expected):
    x = np.ones(length, "float16")
    text = str(npuviz.load(reference_kernel()).launch(x, x, x, length, block_dim=block_dim).findings)
    assert [part for part in expected if part not in text] == []


@pytest.mark.slow
def test_reference_kernel_as_a_mixed_launch_writes_everything_twice(rng):
    x = rng.standard_normal(N).astype("float16")
    (finding,) = npuviz.load(reference_kernel()).launch(x, x, 0 * x, N, block_dim=20, core_type="mix").findings
    assert (finding.kind, finding.severity, len(finding.cores)) == ("race", "warning", 40)
    assert "get_subblockid" in finding.help

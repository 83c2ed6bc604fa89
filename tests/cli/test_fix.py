"""`npuviz fix`: its diff, its exit status, and the files that it writes."""

import subprocess

import pytest

from npuviz.cli import main

KERNEL = """\
#include <pto/pto-inst.hpp>
using namespace pto;
__global__ AICORE void copy(__gm__ float* x, __gm__ float* y, int at) {
  Tile<TileType::Vec, float, 1, 8> tile;
  GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>> from(x), to(y + at);
  TASSIGN(tile, 0);
  TLOAD(tile, from);  // 搬入数据
  TSTORE(to, tile);
}"""
PAIR = "".join(f"  {op}_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);\n" for op in ("set", "wait"))
MENDED = KERNEL.replace("  TSTORE", PAIR + "  TSTORE")
ARGUMENTS = ["float32:8", "float32:8"]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")])
@pytest.mark.slow
def test_the_diff_and_write_change_a_file_alike_as_it_is_stored(encoding, newline, tmp_path, monkeypatch, capfdbinary):
    def stored(text):
        return text.replace("\n", newline).encode(encoding)

    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "my 算子.cpp").write_bytes(stored(KERNEL))
    assert main(["fix", path.name, *ARGUMENTS, "0"]) == 0
    diff, words = capfdbinary.readouterr()
    assert path.read_bytes() == stored(KERNEL) and b"holds for these arguments" in words
    subprocess.run(["git", "apply", "-"], input=diff, check=True)
    assert path.read_bytes() == stored(MENDED)
    path.write_bytes(stored(KERNEL))
    assert main(["fix", path.name, *ARGUMENTS, "0", "--write"]) == 0
    assert path.read_bytes() == stored(MENDED)


@pytest.mark.parametrize(("at", "status", "words"), [("0", 0, "nothing to repair"), ("4", 1, "No repair was found")])
@pytest.mark.slow
def test_with_no_repair_it_prints_no_diff_and_writes_nothing(at, status, words, tmp_path, capfd):
    (path := tmp_path / "k.cpp").write_text(MENDED)
    assert main(["fix", str(path), *ARGUMENTS, at, "--write"]) == status
    output = capfd.readouterr()
    assert output.out == "" and words in output.err and path.read_text() == MENDED

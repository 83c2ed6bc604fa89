"""`npuviz dap`, as an editor meets it."""

import os
import runpy
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from support import ROOT
from support.node import node_package

import npuviz
from npuviz import examples
from npuviz.ui.dap.wire import Wire

KERNEL = """import npuviz
from npuviz.pto import *
@npuviz.kernel
def doubles(x, y):
    row, spare = (Tile(TileType.Vec, "float32", 1, 8) for _ in range(2))
    TASSIGN(row, 0x100), TASSIGN(spare, 0x200)
    for turn in range(3):
        TLOAD(row, GlobalTensor(x + 8 * turn, (8,)))
        pipe_barrier(PIPE_ALL)
        TADD(row, row, row)
        pipe_barrier(PIPE_ALL)
        TSTORE(GlobalTensor(y + 8 * turn, (8,)), row)
        pipe_barrier(PIPE_ALL)  # the last
"""
NOISE = r"""    import os, sys
    print("Content-Length: 9\r\n\r\n加法, and stdin has", repr(sys.stdin.read()))
    os.write(1, b"Content-Length: 99999\r\n\r\n")
    os.system("echo Content-Length: 99999")
"""


@pytest.mark.slow
def test_the_protocol_with_vs_codes_own_client(tmp_path):
    node_package("@vscode/debugadapter-testsupport")
    (tmp_path / "算子 one").mkdir()
    shutil.copy(examples.path("flash_attention"), tmp_path / "算子 one/attention.cpp")
    np.save(tmp_path / "x.npy", x := np.arange(24, dtype="f4").reshape(3, 8))
    (tmp_path / "doubles.py").write_text(KERNEL + NOISE, "utf-8")
    hangs = tmp_path / "hangs.py"
    hangs.write_text(KERNEL.replace("  # the last", "; turn or wait_flag(PIPE_MTE3, PIPE_V, 0)"))
    runpy.run_path(str(hangs))["doubles"].launch(x, x * 0).save(tmp_path / "hangs.npuviz")
    hangs.write_text(KERNEL)
    environment = os.environ | {"NPUVIZ": str(Path(sys.executable).with_name("npuviz")), "PYTHONPATH": str(ROOT)}
    subprocess.run(
        ["node", Path(__file__).with_name("protocol.cjs")], cwd=tmp_path, env=environment, check=True, timeout=300
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"hello\n", "must begin with Content-Length"),
        (b"Content-Length: 99999999999\r\n\r\n", "over 16 MiB"),
        (b'Content-Length: 9\r\n\r\n{"se', "not JSON"),
    ],
)
def test_a_damaged_message_is_named(data, words):
    with pytest.raises(npuviz.ArgumentError, match=words):
        list(Wire(BytesIO(data), BytesIO()).requests())

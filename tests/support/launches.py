"""A device that has launched a right kernel and a racing one, and a folder of its launches."""

import shutil

import numpy as np

import npuviz
from npuviz import pto
from support import ROOT, hand_over

SAVED = ROOT / "tests/formats/saved/v1/launches"


def copy_of_saved(folder):
    return shutil.copytree(SAVED, folder / "算子 out")


@npuviz.kernel
def copy(x, y, fault):
    tile = pto.Tile(pto.TileType.Vec, pto.float32_t, 1, 64)
    pto.TASSIGN(tile, 0)
    pto.TLOAD(tile, pto.GlobalTensor(x, (1, 64)))
    if fault != "race":
        hand_over(pto.PIPE_MTE2, pto.PIPE_MTE3)
    pto.TSTORE(pto.GlobalTensor(y, (1, 64)), tile)
    if fault == "leak":
        pto.set_flag(pto.PIPE_V, pto.PIPE_MTE2, 0)


def device_after(*faults):
    device = npuviz.Device("910B4")
    x, y = device.array(np.ones(64, "f4")), device.array(np.zeros(64, "f4"))
    for fault in faults:
        copy.launch(x, y, fault)
    return device

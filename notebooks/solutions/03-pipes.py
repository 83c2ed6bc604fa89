import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, y, out):
    a, b = Tile(TileType.Vec, float32_t, 4, 8), Tile(TileType.Vec, float32_t, 4, 8)
    TASSIGN(a, 0)
    TASSIGN(b, 128)
    TLOAD(a, GlobalTensor(x, (4, 8)))
    TLOAD(b, GlobalTensor(y, (4, 8)))
    set_flag(PIPE_MTE2, PIPE_V, 0)
    wait_flag(PIPE_MTE2, PIPE_V, 0)
    TADD(a, a, b)
    set_flag(PIPE_V, PIPE_MTE3, 0)
    wait_flag(PIPE_V, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(out, (4, 8)), a)

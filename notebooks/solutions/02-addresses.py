import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, y, out):
    a = Tile(TileType.Vec, float32_t, 4, 8)
    b = Tile(TileType.Vec, float32_t, 4, 8)
    total = Tile(TileType.Vec, float32_t, 4, 8)
    TASSIGN(a, 0)
    TASSIGN(b, 128)
    TASSIGN(total, 256)
    TLOAD(a, GlobalTensor(x, (4, 8)))
    pipe_barrier(PIPE_MTE2)
    TLOAD(b, GlobalTensor(y, (4, 8)))
    set_flag(PIPE_MTE2, PIPE_V, 0)
    wait_flag(PIPE_MTE2, PIPE_V, 0)
    TADD(total, a, b)
    set_flag(PIPE_V, PIPE_MTE3, 0)
    wait_flag(PIPE_V, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(out, (4, 8)), total)

import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, out):
    source, result = Tile(TileType.Vec, float32_t, 1, 8), Tile(TileType.Vec, float32_t, 1, 8)
    TASSIGN(source, 0)
    TASSIGN(result, 32)
    set_flag(PIPE_V, PIPE_MTE2, 0)
    set_flag(PIPE_MTE3, PIPE_V, 0)
    for row in range(4):
        wait_flag(PIPE_V, PIPE_MTE2, 0)
        TLOAD(source, GlobalTensor(x + 8 * row, (1, 8)))
        set_flag(PIPE_MTE2, PIPE_V, 0)
        wait_flag(PIPE_MTE2, PIPE_V, 0)
        wait_flag(PIPE_MTE3, PIPE_V, 0)
        TMUL(result, source, source)
        set_flag(PIPE_V, PIPE_MTE2, 0)
        set_flag(PIPE_V, PIPE_MTE3, 0)
        wait_flag(PIPE_V, PIPE_MTE3, 0)
        TSTORE(GlobalTensor(out + 8 * row, (1, 8)), result)
        set_flag(PIPE_MTE3, PIPE_V, 0)
    wait_flag(PIPE_V, PIPE_MTE2, 0)
    wait_flag(PIPE_MTE3, PIPE_V, 0)

import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, out):
    tile = Tile(TileType.Vec, float32_t, 1, 8)
    TASSIGN(tile, 0)
    set_flag(PIPE_MTE3, PIPE_MTE2, 0)
    for row in range(3):
        wait_flag(PIPE_MTE3, PIPE_MTE2, 0)  # is the tile free?
        TLOAD(tile, GlobalTensor(x + 8 * row, (1, 8)))
        set_flag(PIPE_MTE2, PIPE_V, 0)
        wait_flag(PIPE_MTE2, PIPE_V, 0)
        TNEG(tile, tile)
        set_flag(PIPE_V, PIPE_MTE3, 0)
        wait_flag(PIPE_V, PIPE_MTE3, 0)
        TSTORE(GlobalTensor(out + 8 * row, (1, 8)), tile)
        set_flag(PIPE_MTE3, PIPE_MTE2, 0)  # now it is
    wait_flag(PIPE_MTE3, PIPE_MTE2, 0)

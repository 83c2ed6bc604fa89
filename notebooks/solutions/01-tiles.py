import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, out):
    tile = Tile(TileType.Vec, float32_t, 4, 8)
    TASSIGN(tile, 0)
    start, strides = 2 * 16 + 8, (16, 1)
    TLOAD(tile, GlobalTensor(x + start, (4, 8), strides))
    set_flag(PIPE_MTE2, PIPE_MTE3, 0)
    wait_flag(PIPE_MTE2, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(out + start, (4, 8), strides), tile)

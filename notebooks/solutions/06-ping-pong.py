import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, out):
    tiles = [Tile(TileType.Vec, float32_t, 1, 8) for _ in range(2)]
    for event in range(2):
        TASSIGN(tiles[event], 32 * event)
        set_flag(PIPE_MTE3, PIPE_MTE2, event)
    for row in range(6):
        event = row % 2
        tile = tiles[event]
        wait_flag(PIPE_MTE3, PIPE_MTE2, event)
        TLOAD(tile, GlobalTensor(x + 8 * row, (1, 8)))
        set_flag(PIPE_MTE2, PIPE_V, event)
        wait_flag(PIPE_MTE2, PIPE_V, event)
        TMULS(tile, tile, 2)
        set_flag(PIPE_V, PIPE_MTE3, event)
        wait_flag(PIPE_V, PIPE_MTE3, event)
        TSTORE(GlobalTensor(out + 8 * row, (1, 8)), tile)
        set_flag(PIPE_MTE3, PIPE_MTE2, event)
    for event in range(2):
        wait_flag(PIPE_MTE3, PIPE_MTE2, event)

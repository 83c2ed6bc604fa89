import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, out, n):
    core, cores = get_block_idx(), get_block_num()
    start = n * core // cores
    end = n * (core + 1) // cores
    tile = Tile(TileType.Vec, float32_t, 1, 8, valid_cols=end - start)
    TASSIGN(tile, 0)
    TLOAD(tile, GlobalTensor(x + start, (1, end - start)))
    set_flag(PIPE_MTE2, PIPE_V, 0)
    wait_flag(PIPE_MTE2, PIPE_V, 0)
    TMULS(tile, tile, 2)
    set_flag(PIPE_V, PIPE_MTE3, 0)
    wait_flag(PIPE_V, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(out + start, (1, end - start)), tile)

import npuviz
from npuviz.pto import *


@npuviz.kernel
def attempt(x, out):
    rows, tmp = Tile(TileType.Vec, half, 4, 16), Tile(TileType.Vec, half, 4, 16)
    column = Tile(TileType.Vec, half, 16, 1, BLayout.ColMajor, valid_rows=4)
    TASSIGN(rows, 0)
    TASSIGN(tmp, 128)
    TASSIGN(column, 256)
    TLOAD(rows, GlobalTensor(x, (4, 16)))
    set_flag(PIPE_MTE2, PIPE_V, 0)
    wait_flag(PIPE_MTE2, PIPE_V, 0)
    TROWMAX(column, rows, tmp)
    TROWEXPANDSUB(rows, rows, column)
    pipe_barrier(PIPE_V)
    TEXP(rows, rows)
    pipe_barrier(PIPE_V)
    TROWSUM(column, rows, tmp)
    TROWEXPANDDIV(rows, rows, column)
    set_flag(PIPE_V, PIPE_MTE3, 0)
    wait_flag(PIPE_V, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(out, (4, 16)), rows)

import npuviz
from npuviz.pto import *

# `hand_over` is the lesson's.


@npuviz.kernel
def attempt(a, b, c):
    a1, b1 = Tile(TileType.Mat, half, 16, 16), Tile(TileType.Mat, half, 16, 16)
    left, right, total = TileLeft(half, 16, 16), TileRight(half, 16, 16), TileAcc(float32_t, 16, 16)
    for tile, address in [(a1, 0), (b1, 512), (left, 0), (right, 0), (total, 0)]:
        TASSIGN(tile, address)
    for k in range(0, 48, 16):
        TLOAD(a1, GlobalTensor(a + k, (16, 16), (48, 1)))
        TLOAD(b1, GlobalTensor(b + 16 * k, (16, 16)))
        hand_over(PIPE_MTE2, PIPE_MTE1)
        TMOV(left, a1)
        TMOV(right, b1)
        hand_over(PIPE_MTE1, PIPE_M)
        if k == 0:
            TMATMUL(total, left, right)
        else:
            TMATMUL_ACC(total, total, left, right)
        hand_over(PIPE_M, PIPE_MTE2)
    hand_over(PIPE_M, PIPE_FIX)
    TSTORE(GlobalTensor(c, (16, 16)), total)

import npuviz
from npuviz.pto import *

# `hand_over`, `product` and `softmax` are the lesson's.


@npuviz.kernel
def attempt(q, k, v, scores, weights, out):
    if is_cube():
        product(q, k, scores, transposed=True)
        ffts_cross_core_sync(PIPE_FIX, getFFTSMsg(2, 0))
        hand_over(PIPE_FIX, PIPE_MTE2)  # the cube's own tiles are free again
        wait_flag_dev(1)
        product(weights, v, out)
    else:
        mine = get_subblockid() * 8 * 16
        wait_flag_dev(0)
        softmax(scores + mine, weights + mine)
        ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 1))

#include "kernel_operator.h"
#include "scale_key.h"

template <typename T, int FACTOR>
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR x_ref, GM_ADDR calls, GM_ADDR workspace, GM_ADDR tiling) {
    *(__gm__ T*)x_ref = *(__gm__ T*)x * FACTOR;
    *(__gm__ DTYPE_CALLS*)calls += 1;
}

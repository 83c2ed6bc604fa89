#include "kernel_operator.h"
#include "mixed_tiling.h"

extern "C" __global__ __aicore__ void mixed(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR out, GM_ADDR work, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(MixedTiling);
    GET_TILING_DATA(data, tiling);
    AscendC::ListTensorDesc parts(a);
    auto* sum = (__gm__ DTYPE_TOTAL*)AscendC::GetUserWorkspace(work);
    for (uint32_t i = 0; i < data.length; i++) {
        *sum = data.hasBias ? ((__gm__ DTYPE_BIAS*)b)[i] : 0;
        for (uint32_t part = 0; part < data.parts; part++) *sum += parts.GetDataPtr<DTYPE_PARTS>(part)[i];
        ((__gm__ DTYPE_TOTAL*)out)[i + data.overrun] = *sum;
    }
}

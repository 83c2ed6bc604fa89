#include "kernel_operator.h"

extern "C" __global__ __aicore__ void fill(GM_ADDR out, uint32_t first) {
  AscendC::GlobalTensor<uint32_t> all;
  all.SetGlobalBuffer((__gm__ uint32_t*)out);
  all.SetValue(0, first + STEP);
}

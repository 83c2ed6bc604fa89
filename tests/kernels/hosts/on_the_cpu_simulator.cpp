// A GoogleTest program for the vendor's CPU simulator, with its kernel in the same file.
#include <gtest/gtest.h>

#include "kernel_operator.h"
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void count_up(GM_ADDR out, uint32_t step) {
  AscendC::GlobalTensor<uint32_t> all;
  all.SetGlobalBuffer((__gm__ uint32_t*)out);
  const uint32_t core = AscendC::GetBlockIdx();
  if (TILING_KEY_IS(1)) all.SetValue(16 * core, core * step);
  else if (TILING_KEY_IS(2)) all.SetValue(16 * core, core + step);
}

using namespace std;
auto* const in_tens = dec;  // for a kernel, the vendor's compiler has a `dec` of its own

class CountUp : public testing::TestWithParam<int> {};

TEST_P(CountUp, EachCoreWritesItsOwn) {
  auto* out = (uint32_t*)AscendC::GmAlloc(256);
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_SET_TILING_KEY(GetParam());
  ICPU_RUN_KF(count_up, 3, (uint8_t*)(out + 16), 5);
  EXPECT_EQ(out[48], GetParam() == 1 ? 10 : 7);
  AscendC::GmFree(out);
}
INSTANTIATE_TEST_SUITE_P(Keys, CountUp, testing::Values(1, 2));

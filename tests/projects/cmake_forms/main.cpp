#include <iostream>
#include <string>

#ifdef ASCENDC_CPU_DEBUG
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void fill(GM_ADDR out, uint32_t first);
#else
#include "acl/acl.h"
#include "aclrtlaunch_fill.h"
#endif

int main() {
  uint32_t result = 0;
#ifdef ASCENDC_CPU_DEBUG
  uint8_t* out = (uint8_t*)AscendC::GmAlloc(4);
  ICPU_RUN_KF(fill, 1, out, 4);
  result = *(uint32_t*)out;
#else
  void* out;
  aclrtMalloc(&out, 4, ACL_MEM_MALLOC_HUGE_FIRST);
  ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, out, 4);
  aclrtSynchronizeDevice();
  aclrtMemcpy(&result, 4, out, 4, ACL_MEMCPY_DEVICE_TO_HOST);
#endif
  std::cout << "result " + std::to_string(result) << std::endl;
}

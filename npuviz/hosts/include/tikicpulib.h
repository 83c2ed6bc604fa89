// The host API of the vendor's CPU simulator. Here its kernels run on the modelled device like any others.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

#include "acl/acl.h"
#include "npuviz/host_api.h"
#include "securec.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace npuviz {
inline std::map<void*, void*> device_addresses;
}

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t size) {
  void* host = std::calloc(size ? size : 1, 1);
  if (!host) return nullptr;
  npuviz::device_addresses[host] = npuvizMirror(host, size, 0, "GmAlloc", true);
  return host;
}

inline void GmFree(void* ptr) {
  if (auto entry = npuviz::device_addresses.extract(ptr)) aclrtFree(entry.mapped());
  std::free(ptr);
}

inline void SetKernelMode(KernelMode mode) { npuvizSetOption("core type", static_cast<uint64_t>(mode)); }

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) npuvizSetOption("tiling key", key)
#define ICPU_RUN_KF(kernel, blockDim, ...) \
  do {                                     \
    kernel<<<blockDim>>>(__VA_ARGS__);     \
    aclrtSynchronizeDevice();              \
  } while (0)

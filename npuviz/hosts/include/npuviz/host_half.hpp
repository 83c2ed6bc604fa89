// Precompiled, and put before a file that has kernels. clang reads `__global__` and `<<<>>>` as it does CUDA's: each
// kernel becomes a stub that calls the functions below. ../../compiler/device_code.py has emptied its body.
#pragma once

#include "../securec.h"
#include "host_api.h"

namespace npuviz {

// The second argument of `<<<>>>` is a null pointer in older code and a size in newer. Neither changes our model.
struct Unused {
  Unused() = default;
  template <typename T>
  Unused(T) {}
};

struct ModuleWrapper {
  int magic, version;
  const char* description;
};

}  // namespace npuviz

// They are hidden, so that a real CUDA library in the same process, as PyTorch may bring, is left alone.
#define NPUVIZ_FOR_CLANG extern "C" inline __attribute__((used, visibility("hidden")))
NPUVIZ_FOR_CLANG int cudaConfigureCall(uint32_t block_dim, npuviz::Unused = {}, void* stream = nullptr) {
  npuvizConfigure(block_dim, stream);
  return 0;
}
NPUVIZ_FOR_CLANG int cudaSetupArgument(void* bytes, size_t size_bytes, size_t) {
  npuvizArgument(NPUVIZ_BYTES, bytes, size_bytes);
  return 0;
}
NPUVIZ_FOR_CLANG int cudaLaunch(void* stub) { return npuvizLaunch(stub); }
NPUVIZ_FOR_CLANG void* __cudaRegisterFatBinary(npuviz::ModuleWrapper* wrapper) {
  return npuvizRegisterModule(wrapper->description);
}
NPUVIZ_FOR_CLANG int __cudaRegisterFunction(void* module, void* stub, char* symbol, char*, int, void*, void*, void*,
                                            void*, void*) {
  npuvizRegisterKernel(module, stub, symbol);
  return 0;
}
NPUVIZ_FOR_CLANG void __cudaUnregisterFatBinary(void* module) { npuvizUnregisterModule(module); }
#undef NPUVIZ_FOR_CLANG

// Hosts use the kernels' types and constants.
#include NPUVIZ_DEVICE_PRELUDE

#undef __global__
#define __global__ __attribute__((global))
#undef __mix__
#define __mix__(Cubes, Vectors)

// The vendor's compiler defines these only while it builds for the device.
#undef __CCE_AICORE__
#undef __NPU_ARCH__

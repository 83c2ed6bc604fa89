// The one call of the host runtime that wrappers of mixed kernels make.
#pragma once

#include <cstdint>

using rtError_t = int32_t;
using rtStream_t = void*;
constexpr rtError_t RT_ERROR_NONE = 0;

// Cross-core flags need no memory in this model, so the address is only ever passed on.
inline rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* size_bytes) {
  *address = 64;
  *size_bytes = 0;
  return RT_ERROR_NONE;
}

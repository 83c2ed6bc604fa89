// The part of the host's API that wrappers use around a launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../npuviz/abi.hpp"

using aclrtStream = void*;
using aclError = int;
using aclFloat16 = uint16_t;
constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE
};

// A launch is complete when it returns.
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }

inline aclError aclrtMalloc(void** pointer, size_t size_bytes, aclrtMemMallocPolicy) {
  *pointer = npuviz_allocate(size_bytes);
  return ACL_SUCCESS;
}
inline aclError aclrtFree(void*) { return ACL_SUCCESS; }

inline aclError aclrtMemset(void* target, size_t capacity, int32_t value, size_t size_bytes) {
  if (size_bytes > capacity) return ACL_ERROR_INVALID_PARAM;
  npuviz_fill(target, value, size_bytes);
  return ACL_SUCCESS;
}
inline aclError aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t size_bytes, aclrtStream) {
  return aclrtMemset(target, capacity, value, size_bytes);
}

inline aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t size_bytes,
                            aclrtMemcpyKind kind) {
  if (kind != ACL_MEMCPY_HOST_TO_DEVICE) npuviz_refuse("`aclrtMemcpy` other than from the host to the device");
  if (size_bytes > capacity) return ACL_ERROR_INVALID_PARAM;
  npuviz_upload(target, source, size_bytes);
  return ACL_SUCCESS;
}
inline aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t size_bytes,
                                 aclrtMemcpyKind kind, aclrtStream) {
  return aclrtMemcpy(target, capacity, source, size_bytes, kind);
}

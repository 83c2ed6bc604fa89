// The few functions of the vendor's securec.h that tiling functions use.
#pragma once

#include <cerrno>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memset_s(void* dest, size_t destMax, int c, size_t count) {
  if (!dest) return EINVAL;
  std::memset(dest, c, count < destMax ? count : destMax);
  return count > destMax ? ERANGE : EOK;
}

inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count) {
  if (!dest || !src) return EINVAL;
  if (count > destMax) return ERANGE;
  std::memmove(dest, src, count);
  return EOK;
}

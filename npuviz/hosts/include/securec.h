// The toolkit's bounds-checked forms of C's functions. As in C11's Annex K, a call that does not fit copies nothing.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef int errno_t;
#define EOK 0

static inline errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count) {
  if (!dest || !src) return EINVAL;
  if (count > destMax) return ERANGE;
  memmove(dest, src, count);
  return EOK;
}

static inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count) {
  return memmove_s(dest, destMax, src, count);
}

static inline errno_t memset_s(void* dest, size_t destMax, int c, size_t count) {
  if (!dest) return EINVAL;
  memset(dest, c, count < destMax ? count : destMax);
  return count > destMax ? ERANGE : EOK;
}

static inline errno_t strcpy_s(char* strDest, size_t destMax, const char* strSrc) {
  return strSrc ? memmove_s(strDest, destMax, strSrc, strlen(strSrc) + 1) : EINVAL;
}

static inline int snprintf_s(char* strDest, size_t destMax, size_t count, const char* format, ...) {
  const size_t room = count < destMax ? count + 1 : destMax;
  va_list values;
  va_start(values, format);
  const int length = vsnprintf(strDest, room, format, values);
  va_end(values);
  return length < 0 || (size_t)length >= room ? -1 : length;
}

#define sprintf_s(strDest, destMax, ...) snprintf_s(strDest, destMax, destMax, __VA_ARGS__)

// ACL's memory. As on a real system, the addresses and not a copy's `kind` say which side each end is on.
#include <cstdlib>
#include <cstring>

#include "connection.hpp"

namespace npuviz {
namespace {

constexpr uint64_t ON_THE_HOST = ~0ULL;  // in place of a stream, for a call that the host waits for

aclError allocate(void** pointer, size_t size_bytes, size_t spare_bytes) {
  if (!pointer || !size_bytes) return failed(ACL_ERROR_INVALID_PARAM, "aclrtMalloc needs a pointer, and a size above 0");
  const Reply reply = ask("allocate", {size_bytes, -size_bytes % 32 + spare_bytes});
  *pointer = reinterpret_cast<void*>(reply.value);
  return status_of(reply);
}

aclError copy(void* target, size_t capacity, const void* source, size_t size_bytes, uint64_t stream) {
  return status_of(ask("copy", {word(target), capacity, word(source), size_bytes, stream}));
}

aclError fill(void* target, size_t capacity, uint8_t value, size_t size_bytes, uint64_t stream) {
  return status_of(ask("fill", {word(target), capacity, value, size_bytes, stream}));
}

}  // namespace
}  // namespace npuviz

// Both round the size up to 32 bytes, and the first adds 32 more.
aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) { return npuviz::allocate(devPtr, size, 32); }
aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy) {
  return npuviz::allocate(devPtr, size, 0);
}
aclError aclrtFree(void* devPtr) {
  if (!devPtr) return npuviz::failed(ACL_ERROR_INVALID_PARAM, "aclrtFree is given a null pointer");
  return npuviz::status_of(npuviz::ask("free", {npuviz::word(devPtr)}));
}

void* npuvizMirror(void* host, size_t size_bytes, size_t spare_bytes, const char* name, int by_host_address) {
  const npuviz::Words words{npuviz::word(host), size_bytes, spare_bytes, uint64_t(by_host_address)};
  const npuviz::Reply reply = npuviz::ask("mirror", words, name);
  npuviz::status_of(reply);
  return reinterpret_cast<void*>(reply.value);
}

// Its start and its size are multiples of 64, and it holds no particular values.
aclError aclrtMallocHost(void** hostPtr, size_t size) {
  if (!hostPtr || !size) return npuviz::failed(ACL_ERROR_INVALID_PARAM, "aclrtMallocHost needs a size above 0");
  *hostPtr = std::aligned_alloc(64, (size + 63) / 64 * 64);
  return *hostPtr ? ACL_SUCCESS : npuviz::failed(ACL_ERROR_BAD_ALLOC, "the host is out of memory");
}
aclError aclrtFreeHost(void* hostPtr) {
  std::free(hostPtr);
  return ACL_SUCCESS;
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) {
  *free = npuvizFigure("free bytes");
  *total = npuvizFigure("GM bytes");
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind) {
  return npuviz::copy(dst, destMax, src, count, npuviz::ON_THE_HOST);
}
aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind,
                          aclrtStream stream) {
  return npuviz::copy(dst, destMax, src, count, npuviz::word(stream));
}
aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  for (size_t row = 0; row < height; ++row) {
    char* target = static_cast<char*>(dst) + row * dpitch;
    if (aclError status = aclrtMemcpy(target, dpitch, static_cast<const char*>(src) + row * spitch, width, kind))
      return status;
  }
  return ACL_SUCCESS;
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  return npuviz::fill(devPtr, maxCount, value, count, npuviz::ON_THE_HOST);
}
aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
  return npuviz::fill(devPtr, maxCount, value, count, npuviz::word(stream));
}

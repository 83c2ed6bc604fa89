// The scalar unit's caches. Flushes are steps, for the checks to see; preloads do nothing.
#pragma once

#include "tensors.hpp"

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst) {
  const npuviz::Calling as("DataCacheCleanAndInvalid");
  dcci(dst.GetPhyAddr(), uint64_t(entireType), uint64_t(dcciDst));
}

template <typename T, CacheLine entireType, DcciDst dcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<T>&) {
  const npuviz::Calling as("DataCacheCleanAndInvalid");
  dcci(nullptr, uint64_t(entireType), uint64_t(dcciDst));
}

template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, const T) {}

template <typename T>
T ReadGmByPassDCache(T* addr) {
  const npuviz::Calling as("ReadGmByPassDCache");
  std::remove_cv_t<T> value;
  __builtin_memcpy(&value, npuviz_load((const void*)addr, sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void WriteGmByPassDCache(T* addr, T value) {
  const npuviz::Calling as("WriteGmByPassDCache");
  __builtin_memcpy(npuviz_store(addr, sizeof(T)), &value, sizeof(T));
}

inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return get_icache_prl_st(); }

template <MemDsbT which>
void DataSyncBarrier() {
  const npuviz::Calling as("DataSyncBarrier");
  dsb(mem_dsb_t(which));
}

// These let one kernel overlap the next when several are fused into one. Here a launch runs alone.
template <pipe_t AIV_PIPE = PIPE_MTE3, pipe_t AIC_PIPE = PIPE_FIX, bool FORCE = false>
void SetNextTaskStart() {}
template <bool FORCE = false>
void WaitPreTaskEnd() {}

}  // namespace AscendC

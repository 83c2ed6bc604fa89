// What the vendor's compiler provides with no include: qualifiers, pipes, flags and the launch's geometry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "abi.hpp"
#include "cce.hpp"
#include "number_limits.hpp"
#include "numbers.hpp"
#include "printing.hpp"
#include "record.hpp"
#include "scalar.hpp"

// The section is only a label, by which the kernels of a file are found.
#define __global__ __attribute__((section("npuviz_kernel")))
#define __aicore__
#define __host__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __in__
#define __out__
#define __tf__
#define __fp16 _Float16
#define __bf16 bfloat16_t
#define __ssbuf__
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define LAUNCH_BOUND(...)
#define __launch_bounds__(...)
#define __cce_get_tile_ptr(data) (data)

namespace npuviz {
// PTO has two sets of headers, which differ in how cores signal each other and pass tiles. This macro chooses.
#ifdef PTO_NPU_ARCH_A5
constexpr bool is_a5 = true;
#else
constexpr bool is_a5 = false;
#endif

// A store to this address is a cross-core message.
inline uint64_t ffts_address = -1;

struct WrittenAs {
  explicit WrittenAs(const char* name) { npuviz_written_as(name); }
  ~WrittenAs() { npuviz_written_as(nullptr); }
};
}  // namespace npuviz

enum pipe_t : int {
  PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_MTE4, PIPE_MTE5, PIPE_V2, PIPE_FIX
};
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return npuviz_subblock(false); }
inline int64_t get_subblockdim() { return npuviz_subblock(true); }

// Each die numbers its cube cores first.
inline int64_t get_coreid() {
  constexpr long cubes = npuviz::is_a5 ? 18 : 24;
  const long slot = npuviz_slot();
  if (npuviz_is_cube()) return slot / cubes * 3 * cubes + slot % cubes;
  const long vector = slot * get_subblockdim() + npuviz_subblock_quietly();
  return vector / (2 * cubes) * 3 * cubes + cubes + vector % (2 * cubes);
}
inline int64_t get_sys_cnt() { return npuviz_clock(); }
[[noreturn]] inline void trap() { __builtin_trap(); }

inline void set_flag(pipe_t source, pipe_t target, int event) {
  npuviz_manual_work();
  npuviz::issue("set_flag", source, target, event);
}
inline void wait_flag(pipe_t source, pipe_t target, int event) { npuviz::issue("wait_flag", source, target, event); }
inline void pipe_barrier(pipe_t pipe) {
  npuviz_manual_work();
  npuviz::issue("pipe_barrier", pipe);
}

inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
  npuviz_cross_core_work();
  npuviz::issue("ffts_cross_core_sync", pipe, message);
}
inline void wait_flag_dev(int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("wait_flag_dev", event);
}
inline void wait_flag_dev(pipe_t pipe, int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("wait_flag_dev", pipe, event);
}
inline void set_intra_block(pipe_t pipe, int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("set_intra_block", pipe, event, npuviz::Keyword{"subblock", npuviz_subblock_quietly()});
}
inline void wait_intra_block(pipe_t pipe, int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("wait_intra_block", pipe, event);
}
inline void set_ffts_base_addr(uint64_t address) { npuviz::ffts_address = address; }

// A flush of the whole cache ignores its pointer.
inline void dcci(const volatile void* pointer, uint64_t extent, uint64_t memory = CACHELINE_ALL) {
  npuviz::issue("dcci", extent == ENTIRE_DATA_CACHE ? 0 : uint64_t(pointer), extent, memory);
}
inline void dsb(mem_dsb_t memory) { npuviz::issue("dsb", memory); }
template <typename T>
T ld_dev(T* pointer, int16_t offset_bytes) {
  const npuviz::WrittenAs as("ld_dev");
  return *(T*)((const char*)pointer + offset_bytes);
}
template <typename T>
void st_dev(std::type_identity_t<T> value, T* pointer, int16_t offset_bytes) {
  if (uint64_t(pointer) == npuviz::ffts_address) return npuviz::issue("ffts_cross_core_sync", PIPE_S, uint64_t(value));
  const npuviz::WrittenAs as("st_dev");
  *(T*)((char*)pointer + offset_bytes) = value;
}

// The model has no instruction cache.
inline void preload(const void*, int64_t = 1) {}
inline int64_t get_icache_prl_st() { return 0; }

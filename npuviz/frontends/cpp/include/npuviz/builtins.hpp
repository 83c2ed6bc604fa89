// What the vendor's compiler provides with no include: qualifiers, pipes, flags and the launch's geometry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi.hpp"
#include "numbers.hpp"
#include "record.hpp"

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

// Whether the kernel is built for auto mode. It is not a macro, because these headers are compiled beforehand.
extern "C" bool npuviz_is_auto();
// get_subblockid(), for code that is right whatever the type of the launch.
extern "C" long npuviz_subblock_quietly();

namespace npuviz {
#ifdef PTO_NPU_ARCH_A5
constexpr bool is_a5 = true;
#else
constexpr bool is_a5 = false;
#endif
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

inline void set_flag(pipe_t source, pipe_t target, int event) { npuviz::issue("set_flag", source, target, event); }
inline void wait_flag(pipe_t source, pipe_t target, int event) { npuviz::issue("wait_flag", source, target, event); }
inline void pipe_barrier(pipe_t pipe) { npuviz::issue("pipe_barrier", pipe); }

inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
  npuviz_cross_core_work();
  npuviz::issue("ffts_cross_core_sync", pipe, message);
}
inline void wait_flag_dev(int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("wait_flag_dev", event);
}
inline void set_intra_block(pipe_t pipe, int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("set_intra_block", pipe, event);
}
inline void wait_intra_block(pipe_t pipe, int64_t event) {
  npuviz_cross_core_work();
  npuviz::issue("wait_intra_block", pipe, event);
}
inline void set_ffts_base_addr(uint64_t) {}

// Tile instructions set the masks that they need, so these change nothing that we model.
inline void set_mask_norm() {}
inline void set_vector_mask(uint64_t, uint64_t) {}
inline void set_atomic_none() {}

// Scalar stores reach global memory at once in this model, so there is no cache to flush.
inline void dcci(const volatile void*, uint64_t, uint64_t = 0) {}
inline void dsb(mem_dsb_t) {}

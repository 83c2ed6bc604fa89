// Where in the launch a core is, and the state that it starts in.
#pragma once

#include "call.hpp"
#include "kernel_type.hpp"

#define GM_ADDR uint8_t*
#define UB_ADDR uint8_t*

namespace AscendC {

// Unlike get_block_idx(), this counts the vector cores of a mixed launch one by one.
inline int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + npuviz_subblock_quietly(); }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }

inline void InitSocState() {
  const npuviz::Calling as("InitSocState");
  set_atomic_none();
  set_l1_3d_size(0);
  set_padding(0);
  set_mask_norm();
  set_vector_mask(-1, -1);
}

using cce::printf;

}  // namespace AscendC

// Where in the launch a core is. PTO kernels use this much of Ascend C on every chip.
#pragma once

#include "call.hpp"
#include "kernel_type.hpp"

#define GM_ADDR uint8_t*

namespace AscendC {

// Unlike get_block_idx(), this counts the vector cores of a mixed launch one by one.
inline int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + npuviz_subblock_quietly(); }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }

using cce::printf;

}  // namespace AscendC

// A task's place in its launch, as PyPTO's runtime gives it to `kernel_entry`. pypto_entry.py fills it in.
#pragma once

#include <cstdint>

constexpr int32_t SPMD_LOCAL_CONTEXT_INDEX = 48, SPMD_GLOBAL_CONTEXT_INDEX = 49;

struct LocalContext {
  int32_t block_idx, block_num;
};
struct GlobalContext {
  int32_t sub_block_id;
};

inline int32_t get_block_idx(int64_t* args) { return ((LocalContext*)args[SPMD_LOCAL_CONTEXT_INDEX])->block_idx; }
inline int32_t get_block_num(int64_t* args) { return ((LocalContext*)args[SPMD_LOCAL_CONTEXT_INDEX])->block_num; }
inline int32_t get_sub_block_id(int64_t*) { return npuviz_subblock(false); }

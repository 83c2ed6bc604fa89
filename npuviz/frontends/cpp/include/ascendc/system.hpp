// The kernel's type, and where in the launch a core is.
#pragma once

#include "call.hpp"

#define GM_ADDR uint8_t*

enum KernelMetaType {
  KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1, KERNEL_TYPE_MIX_AIC_1_2
};

namespace npuviz {
template <KernelMetaType Type>
void task_type() {
  if constexpr (Type == KERNEL_TYPE_MIX_AIC_1_1) npuviz_refuse("blocks of one cube core and one vector core");
  if constexpr (Type == KERNEL_TYPE_MIX_AIC_1_2) npuviz_cross_core_work();
}
}  // namespace npuviz
#define KERNEL_TASK_TYPE_DEFAULT(Type) ::npuviz::task_type<Type>()

namespace AscendC {

// Unlike get_block_idx(), this counts the vector cores of a mixed launch one by one.
inline int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + npuviz_subblock_quietly(); }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }

using cce::printf;

}  // namespace AscendC

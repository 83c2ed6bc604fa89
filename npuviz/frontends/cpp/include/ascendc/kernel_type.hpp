// How a kernel says which cores it runs on. cores.py finds what these leave in the compiled code.
#pragma once

#include <cstdint>

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1, KERNEL_TYPE_MIX_AIC_1_2
};

namespace npuviz {

// Cube cores and vector cores to a block, for each KernelMetaType.
constexpr int BLOCKS[][2] = {{0, 1}, {1, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2}};

template <bool IsForKey, int Cubes, int Vectors>
void task_type() {}

}  // namespace npuviz

#define NPUVIZ_TASK_TYPE(IsForKey, Type) \
  ::npuviz::task_type<IsForKey, ::npuviz::BLOCKS[Type][0], ::npuviz::BLOCKS[Type][1]>()
#define KERNEL_TASK_TYPE_DEFAULT(Type) NPUVIZ_TASK_TYPE(false, Type)
#define KERNEL_TASK_TYPE(Key, Type) \
  if (TILING_KEY_IS(Key)) NPUVIZ_TASK_TYPE(true, Type)

#define __mix__(Cubes, Vectors) __attribute__((annotate("npuviz_block", int(Cubes), int(Vectors))))
#define __vector__ __mix__(0, 1)
#define __cube__ __mix__(1, 0)
// This orders a launch among those of other streams, and there are none here.
#define __schedmode__(Mode)
#define __kfc_workspace__

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

// this_build.hpp defines g_coreType.
#define ASCEND_IS_AIV constexpr(g_coreType == ::AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != ::AscendC::AIC)
#define ASCEND_IS_AICORE constexpr(false)

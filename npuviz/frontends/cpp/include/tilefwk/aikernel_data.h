// What PyPTO's runtime keeps in global memory for a launch. frontends/pypto/context.py fills it in.
#pragma once

#include <cstdint>

#include "aikernel_define.h"

struct TaskStat;

namespace npu::tile_fwk {

constexpr int32_t DEV_SHAPE_DIM_MAX = 6;

struct DevShape {
  int dimSize, dim[DEV_SHAPE_DIM_MAX];
};

struct DevTensorData {
  uint64_t address;
  DevShape shape;
  int32_t dataType;
};
static_assert(sizeof(DevTensorData) == 40);

struct DevStartArgsBase {
  DevTensorData* devTensorList;  // the inputs, then the outputs
  uint64_t inputTensorSize, outputTensorSize;
  int64_t* commContexts;
  uint64_t commGroupNum, syncFlag;
};

// These two have only the members that a launch of ours can fill.
struct DynFuncData {
  DevStartArgsBase* startArgs;
};

struct CoreFuncParam {
  DynFuncData* funcData;
  uint64_t* exprTbl;  // slot 0 is the main block's; the symbols follow
};

}  // namespace npu::tile_fwk

using npu::tile_fwk::CoreFuncParam;

inline npu::tile_fwk::DevStartArgsBase* AiCoreRuntimeGetStartArgs(CoreFuncParam* param) {
  return param->funcData->startArgs;
}

#include <algorithm>

#include "../op_kernel/square_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

ge::graphStatus SquareTilingFunc(gert::TilingContext* context) {
  int n = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  int cores = chip.GetCoreNumAiv();
  uint64_t ubBytes;
  chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

  int share = (n + cores - 1) / cores;
  int blocks = (n + share - 1) / share;
  int tile = ubBytes / 4 / 32 * 8;  // four buffers, each of whole 32-byte groups of 8 floats

  SquareTiling* tiling = context->GetTilingData<SquareTiling>();
  tiling->n = n;
  tiling->share = share;
  tiling->tile = tile;
  context->SetBlockDim(blocks);
  return ge::GRAPH_SUCCESS;
}

#include "../op_kernel/matmul_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"
using namespace matmul_tiling;

ge::graphStatus MatmulTilingFunc(gert::TilingContext* context) {
  auto a = context->GetInputShape(0)->GetStorageShape();
  auto b = context->GetInputShape(1)->GetStorageShape();
  int m = a.GetDim(0), k = a.GetDim(1), n = b.GetDim(1);
  if (b.GetDim(0) != k) return ge::GRAPH_FAILED;
  platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());

  MultiCoreMatmulTiling planner(chip);
  planner.SetDim(chip.GetCoreNumAic());
  planner.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
  planner.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
  planner.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
  planner.SetOrgShape(m, n, k);
  planner.SetShape(m, n, k);

  MatmulCustomTiling* tiling = context->GetTilingData<MatmulCustomTiling>();
  if (planner.GetTiling(tiling->cube) == -1) return ge::GRAPH_FAILED;
  context->SetBlockDim(tiling->cube.usedCoreNum);
  context->GetWorkspaceSizes(1)[0] = chip.GetLibApiWorkSpaceSize();
  return ge::GRAPH_SUCCESS;
}

#define ASCENDC_CUBE_ONLY
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "matmul_custom_tiling.h"
using namespace AscendC;

using Input = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Output = MatmulType<TPosition::GM, CubeFormat::ND, float>;

extern "C" __global__ __aicore__ void matmul_custom(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  REGISTER_TILING_DEFAULT(MatmulCustomTiling);
  GET_TILING_DATA(data, tiling);
  TCubeTiling plan = data.cube;

  GlobalTensor<half> aGm, bGm;
  GlobalTensor<float> cGm;
  aGm.SetGlobalBuffer((__gm__ half*)a);
  bGm.SetGlobalBuffer((__gm__ half*)b);
  cGm.SetGlobalBuffer((__gm__ float*)c);

  TPipe pipe;
  Matmul<Input, Input, Output> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &plan);

  int across = (plan.N + plan.singleCoreN - 1) / plan.singleCoreN;
  int row = GetBlockIdx() / across * plan.singleCoreM;
  int col = GetBlockIdx() % across * plan.singleCoreN;
  mm.SetTail(min(plan.singleCoreM, plan.M - row), min(plan.singleCoreN, plan.N - col));
  mm.SetTensorA(aGm[row * plan.Ka]);
  mm.SetTensorB(bGm[col]);
  mm.IterateAll(cGm[row * plan.N + col]);
  mm.End();
}

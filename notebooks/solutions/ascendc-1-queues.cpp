#include "kernel_operator.h"
using namespace AscendC;

constexpr int TILE = 64;

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, int n) {
  GlobalTensor<float> xGm, yGm, zGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  zGm.SetGlobalBuffer((__gm__ float*)z);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> xQueue, yQueue;
  TQue<TPosition::VECOUT, 1> zQueue;
  pipe.InitBuffer(xQueue, 1, TILE * sizeof(float));
  pipe.InitBuffer(yQueue, 1, TILE * sizeof(float));
  pipe.InitBuffer(zQueue, 1, TILE * sizeof(float));

  for (int start = 0; start < n; start += TILE) {
    auto xLocal = xQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[start], TILE);
    xQueue.EnQue(xLocal);
    auto yLocal = yQueue.AllocTensor<float>();
    DataCopy(yLocal, yGm[start], TILE);
    yQueue.EnQue(yLocal);

    xLocal = xQueue.DeQue<float>();
    yLocal = yQueue.DeQue<float>();
    auto zLocal = zQueue.AllocTensor<float>();
    Add(zLocal, xLocal, yLocal, TILE);
    zQueue.EnQue(zLocal);
    xQueue.FreeTensor(xLocal);
    yQueue.FreeTensor(yLocal);

    zLocal = zQueue.DeQue<float>();
    DataCopy(zGm[start], zLocal, TILE);
    zQueue.FreeTensor(zLocal);
  }
}

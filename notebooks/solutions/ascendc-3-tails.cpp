#include "kernel_operator.h"
using namespace AscendC;

constexpr int TILE = 64;

extern "C" __global__ __aicore__ void square(GM_ADDR x, GM_ADDR z, int n) {
  GlobalTensor<float> xGm, zGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  zGm.SetGlobalBuffer((__gm__ float*)z);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> xQueue;
  TQue<TPosition::VECOUT, 1> zQueue;
  pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
  pipe.InitBuffer(zQueue, 2, TILE * sizeof(float));

  for (int start = 0; start < n; start += TILE) {
    int count = min(TILE, n - start);
    DataCopyExtParams piece{1, uint32_t(count * sizeof(float)), 0, 0, 0};

    auto xLocal = xQueue.AllocTensor<float>();
    DataCopyPad(xLocal, xGm[start], piece, {false, 0, 0, 0});
    xQueue.EnQue(xLocal);

    xLocal = xQueue.DeQue<float>();
    auto zLocal = zQueue.AllocTensor<float>();
    Mul(zLocal, xLocal, xLocal, count);
    zQueue.EnQue(zLocal);
    xQueue.FreeTensor(xLocal);

    zLocal = zQueue.DeQue<float>();
    DataCopyPad(zGm[start], zLocal, piece);
    zQueue.FreeTensor(zLocal);
  }
}

#include "kernel_operator.h"
using namespace AscendC;

constexpr int TILE = 64;
constexpr float LOWEST = -3.4028235e38f;  // no finite float is smaller

extern "C" __global__ __aicore__ void row_max(GM_ADDR x, GM_ADDR z, int rows, int cols) {
  GlobalTensor<float> xGm, zGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  zGm.SetGlobalBuffer((__gm__ float*)z);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> xQueue;
  TQue<TPosition::VECOUT, 1> zQueue;
  TBuf<TPosition::VECCALC> bestBuffer, workBuffer;
  pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
  pipe.InitBuffer(zQueue, 2, 32);
  pipe.InitBuffer(bestBuffer, TILE * sizeof(float));
  pipe.InitBuffer(workBuffer, TILE * sizeof(float));
  auto best = bestBuffer.Get<float>();
  auto work = workBuffer.Get<float>();

  for (int row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
    auto zLocal = zQueue.AllocTensor<float>();
    Duplicate(best, LOWEST, TILE);
    for (int start = 0; start < cols; start += TILE) {
      int count = min(TILE, cols - start);
      DataCopyExtParams piece{1, uint32_t(count * sizeof(float)), 0, 0, 0};
      auto xLocal = xQueue.AllocTensor<float>();
      DataCopyPad(xLocal, xGm[row * cols + start], piece, {false, 0, 0, 0});
      xQueue.EnQue(xLocal);

      xLocal = xQueue.DeQue<float>();
      Max(best, best, xLocal, count);
      xQueue.FreeTensor(xLocal);
    }
    ReduceMax(zLocal, best, work, TILE);
    zQueue.EnQue(zLocal);

    zLocal = zQueue.DeQue<float>();
    DataCopyPad(zGm[row], zLocal, DataCopyExtParams{1, sizeof(float), 0, 0, 0});
    zQueue.FreeTensor(zLocal);
  }
}

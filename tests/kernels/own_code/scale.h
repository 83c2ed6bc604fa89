#pragma once
#include "kernel_operator.h"
using namespace AscendC;

constexpr int32_t TILE = 128, TILES = 3;

__aicore__ inline void Double(const LocalTensor<half>& to, const LocalTensor<half>& from) {
  Muls(to, from, half(2), TILE);
  PipeBarrier<PIPE_V>();
}

class Scaler {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y) {
    xGm.SetGlobalBuffer((__gm__ half*)x + GetBlockIdx() * TILES * TILE);
    yGm.SetGlobalBuffer((__gm__ half*)y + GetBlockIdx() * TILES * TILE);
    pipe.InitBuffer(in, 2, TILE * sizeof(half));
    pipe.InitBuffer(out, 2, TILE * sizeof(half));
  }

  __aicore__ inline void Process() {
    for (int32_t tile = 0; tile < TILES; ++tile) {
      CopyIn(tile);
      Compute();
      CopyOut(tile);
      ++done;
    }
  }

 private:
  __aicore__ inline void CopyIn(int32_t tile) {
    auto x = in.AllocTensor<half>();
    DataCopy(x, xGm[tile * TILE], TILE);
    in.EnQue(x);
  }

  __aicore__ inline void Compute() {
    auto x = in.DeQue<half>();
    auto y = out.AllocTensor<half>();
    Double(y, x);
    Double(y, y);
    Adds(y, y, half(1), TILE);
    out.EnQue(y);
    in.FreeTensor(x);
  }

  __aicore__ inline void CopyOut(int32_t tile) {
    auto y = out.DeQue<half>();
    DataCopy(yGm[tile * TILE], y, TILE);
    out.FreeTensor(y);
  }

  TPipe pipe;
  TQue<TPosition::VECIN, 2> in;
  TQue<TPosition::VECOUT, 2> out;
  GlobalTensor<half> xGm, yGm;
  int32_t done = 0;
};

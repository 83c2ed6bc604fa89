// out = 2 * x, with queues used in other styles than the examples': a second variable for the dequeued tensor, a
// tensor under another name, a queue behind a pointer, and a function that gives back its caller's tensor.
#include "kernel_operator.h"
using namespace AscendC;

constexpr int TILE = 64;
using OutQueue = TQue<TPosition::VECOUT, 1>;

__aicore__ inline void Store(OutQueue* outQue, const GlobalTensor<float>& to) {
  LocalTensor<float> result = outQue->DeQue<float>();
  DataCopy(to, result, TILE);
  outQue->FreeTensor(result);
}

struct Scratch {
  __aicore__ inline void AddAndFree(const LocalTensor<float>& sum, LocalTensor<float>& copy) {
    Add(sum, copy, copy, TILE);
    queue.FreeTensor(copy);
  }
  TQue<TPosition::VECIN, 1> queue;
};

extern "C" __global__ __aicore__ void doubled(GM_ADDR x, GM_ADDR out) {
  GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inQue;
  OutQueue results;
  OutQueue* outQue = &results;
  Scratch scratch;
  pipe.InitBuffer(inQue, 2, TILE * sizeof(float));
  pipe.InitBuffer(results, 2, TILE * sizeof(float));
  pipe.InitBuffer(scratch.queue, 1, TILE * sizeof(float));
  for (int tile = 0; tile < 4; ++tile) {
    LocalTensor<float> loaded = inQue.AllocTensor<float>();
    DataCopy(loaded, xGm[tile * TILE], TILE);
    inQue.EnQue(loaded);
    LocalTensor<float> ready = inQue.DeQue<float>();
    LocalTensor<float> upper = ready[TILE / 2];
    LocalTensor<float> copy = scratch.queue.AllocTensor<float>();
    Adds(copy, ready, 0.0f, TILE / 2);
    Adds(copy[TILE / 2], upper, 0.0f, TILE / 2);
    inQue.FreeTensor(ready);
    PipeBarrier<PIPE_V>();
    LocalTensor<float> sum = outQue->AllocTensor<float>();
    scratch.AddAndFree(sum, copy);
    PipeBarrier<PIPE_V>();
    outQue->EnQue(sum);
    Store(outQue, outGm[tile * TILE]);
  }
}

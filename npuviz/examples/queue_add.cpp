// z = x + y in Ascend C, with two buffers in each queue, so that loading, adding and storing overlap.
// Launch it with three float16 arrays and their length, a multiple of block_dim * TILE.
#include "kernel_operator.h"

#ifndef TILE
#define TILE 4096
#endif
constexpr int32_t BUFFERS = 2;

class Adder {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) {
    const uint32_t share = n / AscendC::GetBlockNum(), first = share * AscendC::GetBlockIdx();
    tiles = share / TILE;
    xGm.SetGlobalBuffer((__gm__ half*)x + first, share);
    yGm.SetGlobalBuffer((__gm__ half*)y + first, share);
    zGm.SetGlobalBuffer((__gm__ half*)z + first, share);
    pipe.InitBuffer(inQueueX, BUFFERS, TILE * sizeof(half));
    pipe.InitBuffer(inQueueY, BUFFERS, TILE * sizeof(half));
    pipe.InitBuffer(outQueueZ, BUFFERS, TILE * sizeof(half));
  }

  __aicore__ inline void Process() {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      Load(tile);
      Compute();
      Store(tile);
    }
  }

 private:
  __aicore__ inline void Load(uint32_t tile) {
    auto x = inQueueX.AllocTensor<half>();
    auto y = inQueueY.AllocTensor<half>();
    AscendC::DataCopy(x, xGm[tile * TILE], TILE);
    AscendC::DataCopy(y, yGm[tile * TILE], TILE);
    inQueueX.EnQue(x);
    inQueueY.EnQue(y);
  }

  __aicore__ inline void Compute() {
    auto x = inQueueX.DeQue<half>();
    auto y = inQueueY.DeQue<half>();
    auto z = outQueueZ.AllocTensor<half>();
    AscendC::Add(z, x, y, TILE);
    outQueueZ.EnQue(z);
    inQueueX.FreeTensor(x);
    inQueueY.FreeTensor(y);
  }

  __aicore__ inline void Store(uint32_t tile) {
    auto z = outQueueZ.DeQue<half>();
    AscendC::DataCopy(zGm[tile * TILE], z, TILE);
    outQueueZ.FreeTensor(z);
  }

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, BUFFERS> inQueueX, inQueueY;
  AscendC::TQue<AscendC::TPosition::VECOUT, BUFFERS> outQueueZ;
  AscendC::GlobalTensor<half> xGm, yGm, zGm;
  uint32_t tiles;
};

extern "C" __global__ __aicore__ void queue_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) {
  Adder adder;
  adder.Init(x, y, z, n);
  adder.Process();
}

// c = a @ b in Ascend C on the cube cores, which share out the tiles of c. Queues order the four pipes: MTE2 loads L1,
// MTE1 loads L0A and L0B, M multiplies and FIX stores.
// Launch it with float16 a and b, a float32 c, and m, k and n. The sizes may be ragged; k and n are at most 65,535.
#include "kernel_operator.h"
using namespace AscendC;

#ifndef TILE
#define TILE 128
#endif
constexpr uint32_t SIDE = 16, FRACTAL = SIDE * SIDE;  // the cube works on fractals of 16x16 halves

__aicore__ inline uint32_t Fractals(uint32_t elements) { return (elements + SIDE - 1) / SIDE; }
__aicore__ inline uint32_t TileSize(uint32_t left) { return left < TILE ? left : TILE; }

class Multiplier {
 public:
  __aicore__ inline Multiplier(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t k, uint32_t n) : m(m), k(k), n(n) {
    aGm.SetGlobalBuffer((__gm__ half*)a, m * k);
    bGm.SetGlobalBuffer((__gm__ half*)b, k * n);
    cGm.SetGlobalBuffer((__gm__ float*)c, m * n);
    pipe.InitBuffer(queueA1, 2, TILE * TILE * sizeof(half));
    pipe.InitBuffer(queueB1, 2, TILE * TILE * sizeof(half));
    pipe.InitBuffer(queueA2, 2, TILE * TILE * sizeof(half));
    pipe.InitBuffer(queueB2, 2, TILE * TILE * sizeof(half));
    pipe.InitBuffer(queueC, 2, TILE * TILE * sizeof(float));
  }

  __aicore__ inline void Process() {
    const uint32_t across = (n + TILE - 1) / TILE, tiles = (m + TILE - 1) / TILE * across;
    for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
      const uint32_t row = tile / across * TILE, col = tile % across * TILE;
      rows = TileSize(m - row);
      cols = TileSize(n - col);
      auto sum = queueC.AllocTensor<float>();
      for (uint32_t term = 0; term < k; term += TILE) {
        depth = TileSize(k - term);
        Load(row, term, col);
        Arrange();
        Multiply(sum, term == 0);
      }
      queueC.EnQue(sum);
      Store(row, col);
    }
  }

 private:
  // In L1 a matrix is NZ: columns of fractals, each from top to bottom.
  __aicore__ inline void Load(uint32_t row, uint32_t term, uint32_t col) {
    auto a = queueA1.AllocTensor<half>();
    auto b = queueB1.AllocTensor<half>();
    DataCopy(a, aGm[row * k + term], Nd2NzParams(1, rows, depth, 0, k, Fractals(rows) * SIDE, 1, 0));
    DataCopy(b, bGm[term * n + col], Nd2NzParams(1, depth, cols, 0, n, Fractals(depth) * SIDE, 1, 0));
    queueA1.EnQue(a);
    queueB1.EnQue(b);
  }

  // The cube wants rows of fractals, and those of b transposed.
  __aicore__ inline void Arrange() {
    auto a1 = queueA1.DeQue<half>();
    auto b1 = queueB1.DeQue<half>();
    auto a2 = queueA2.AllocTensor<half>();
    auto b2 = queueB2.AllocTensor<half>();
    const uint32_t down = Fractals(rows), deep = Fractals(depth), wide = Fractals(cols);
    for (uint32_t i = 0; i < down; ++i)
      LoadData(a2[i * deep * FRACTAL], a1, LoadData2DParams(i, deep, down, 0, 0, false, 0));
    for (uint32_t i = 0; i < deep; ++i)
      LoadData(b2[i * wide * FRACTAL], b1, LoadData2DParams(i, wide, deep, 0, 0, true, 0));
    queueA2.EnQue(a2);
    queueB2.EnQue(b2);
    queueA1.FreeTensor(a1);
    queueB1.FreeTensor(b1);
  }

  __aicore__ inline void Multiply(const LocalTensor<float>& sum, bool isFirst) {
    auto a = queueA2.DeQue<half>();
    auto b = queueB2.DeQue<half>();
    // With m = 1 the cube would read a plain vector from L0A, so a last tile of one row is multiplied as two.
    Mmad(sum, a, b, MmadParams(rows == 1 ? 2 : rows, cols, depth, 0, false, isFirst));
    PipeBarrier<PIPE_M>();  // a small product may not be finished when the next one adds to it
    queueA2.FreeTensor(a);
    queueB2.FreeTensor(b);
  }

  __aicore__ inline void Store(uint32_t row, uint32_t col) {
    auto sum = queueC.DeQue<float>();
    Fixpipe(cGm[row * n + col], sum, FixpipeParamsV220(cols, rows, Fractals(rows) * SIDE, n, false));
    queueC.FreeTensor(sum);
  }

  TPipe pipe;
  TQue<TPosition::A1, 1> queueA1;
  TQue<TPosition::B1, 1> queueB1;
  TQue<TPosition::A2, 1> queueA2;
  TQue<TPosition::B2, 1> queueB2;
  TQue<TPosition::CO1, 1> queueC;
  GlobalTensor<half> aGm, bGm;
  GlobalTensor<float> cGm;
  uint32_t m, k, n;
  uint32_t rows, depth, cols;  // of the tiles in hand
};

extern "C" __global__ __aicore__ void cube_matmul(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t k, uint32_t n) {
  Multiplier multiplier(a, b, c, m, k, n);
  multiplier.Process();
}

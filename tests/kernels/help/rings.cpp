// y = sqrt(exp(x)) in place, through SLOTS buffers, with each load issued AHEAD tiles before its use.
#include <pto/pto-inst.hpp>
using namespace pto;

#ifndef SLOTS
#define SLOTS 3
#endif
#ifndef AHEAD
#define AHEAD 0
#endif

using Row = Tile<TileType::Vec, float, 1, 4096>;
using Part = GlobalTensor<float, Shape<1, 1, 1, 1, 4096>, Stride<1, 1, 1, 4096, 1>>;

AICORE inline void load(Row* rows, __gm__ float* x, int tile) {
  const int slot = tile % SLOTS;
  Part from(x + tile * 4096);
  wait_flag(PIPE_MTE3, PIPE_MTE2, (event_t)slot);
  TLOAD(rows[slot], from);
  set_flag(PIPE_MTE2, PIPE_V, (event_t)slot);
}

extern "C" __global__ AICORE void exponential(__gm__ float* x, __gm__ float* y, int tiles) {
  Row rows[SLOTS];
  for (int slot = 0; slot < SLOTS; ++slot) {
    TASSIGN(rows[slot], slot * 4096 * sizeof(float));
    set_flag(PIPE_MTE3, PIPE_MTE2, (event_t)slot);
  }
  for (int tile = 0; tile < AHEAD; ++tile) load(rows, x, tile);
  for (int tile = 0; tile < tiles; ++tile) {
    if (tile + AHEAD < tiles) {
      load(rows, x, tile + AHEAD);
    }
    Row& row = rows[tile % SLOTS];
    Part to(y + tile * 4096);
    wait_flag(PIPE_MTE2, PIPE_V, (event_t)(tile % SLOTS));
    TEXP(row, row);
    pipe_barrier(PIPE_V);
    TSQRT(row, row);
    set_flag(PIPE_V, PIPE_MTE3, (event_t)(tile % SLOTS));
    wait_flag(PIPE_V, PIPE_MTE3, (event_t)(tile % SLOTS));
    TSTORE(to, row);
    set_flag(PIPE_MTE3, PIPE_MTE2, (event_t)(tile % SLOTS));
  }
  for (int slot = 0; slot < SLOTS; ++slot) {
    wait_flag(PIPE_MTE3, PIPE_MTE2, (event_t)slot);
  }
}

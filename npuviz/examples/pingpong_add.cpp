// z = x + y over n half values, where n is a multiple of TILE.
//
// Each core takes one stretch of the arrays, a tile at a time. It has two buffers for each array,
// ping (0) and pong (1), so that it can load into one while it adds and stores from the other.
#include <pto/pto-inst.hpp>
using namespace pto;

#ifndef TILE
#define TILE 4096
#endif
#ifndef SLOTS
#define SLOTS 2
#endif

using Row = Tile<TileType::Vec, half, 1, TILE>;
using Part = GlobalTensor<half, Shape<1, 1, 1, 1, TILE>, Stride<1, 1, 1, TILE, 1>>;

extern "C" __global__ AICORE void add(__gm__ half* x, __gm__ half* y, __gm__ half* z, uint32_t n) {
  const uint32_t tiles = n / TILE;
  const uint32_t first = tiles * get_block_idx() / get_block_num();
  const uint32_t last = tiles * (get_block_idx() + 1) / get_block_num();

  Row xs[SLOTS], ys[SLOTS], zs[SLOTS];
  for (int s = 0; s < SLOTS; ++s) {
    TASSIGN(xs[s], (0 * SLOTS + s) * TILE * sizeof(half));
    TASSIGN(ys[s], (1 * SLOTS + s) * TILE * sizeof(half));
    TASSIGN(zs[s], (2 * SLOTS + s) * TILE * sizeof(half));
    // Every buffer starts out free.
    set_flag(PIPE_V, PIPE_MTE2, event_t(s));
    set_flag(PIPE_MTE3, PIPE_V, event_t(s));
  }

  for (uint32_t t = first; t < last; ++t) {
    const event_t s = event_t((t - first) % SLOTS);
    Part gx(x + t * TILE), gy(y + t * TILE), gz(z + t * TILE);
    // Load, once V is done with xs[s], ys[s].
    wait_flag(PIPE_V, PIPE_MTE2, s);
    TLOAD(xs[s], gx);
    TLOAD(ys[s], gy);
    set_flag(PIPE_MTE2, PIPE_V, s);
    // Add, once loaded and zs[s] is stored.
    wait_flag(PIPE_MTE2, PIPE_V, s);
    wait_flag(PIPE_MTE3, PIPE_V, s);
    TADD(zs[s], xs[s], ys[s]);
    set_flag(PIPE_V, PIPE_MTE2, s);
    set_flag(PIPE_V, PIPE_MTE3, s);
    // Store, once added.
    wait_flag(PIPE_V, PIPE_MTE3, s);
    TSTORE(gz, zs[s]);
    set_flag(PIPE_MTE3, PIPE_V, s);
  }

  // Leave no flag set for the next kernel.
  for (int s = 0; s < SLOTS; ++s) {
    wait_flag(PIPE_V, PIPE_MTE2, event_t(s));
    wait_flag(PIPE_MTE3, PIPE_V, event_t(s));
  }
}

#include <pto/pto-inst.hpp>
using namespace pto;
using Row = Tile<TileType::Vec, half, 1, 16>;
using Part = GlobalTensor<half, Shape<1, 1, 1, 1, 16>, Stride<1, 1, 1, 16, 1>>;

__global__ AICORE void add(__gm__ half* x, __gm__ half* y, __gm__ half* z) {
  Row xs[2], ys[2], zs[2];
  for (int s = 0; s < 2; ++s) {
    TASSIGN(xs[s], 32 * s), TASSIGN(ys[s], 64 + 32 * s), TASSIGN(zs[s], 128 + 32 * s);
  }
  set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
  set_flag(PIPE_V, PIPE_MTE2, EVENT_ID1);
  set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  set_flag(PIPE_MTE3, PIPE_V, EVENT_ID1);
  for (int t = 0; t < 6; ++t) {
    const event_t s = event_t(t % 2);
    Part gx(x + 16 * t), gy(y + 16 * t), gz(z + 16 * t);
    wait_flag(PIPE_V, PIPE_MTE2, s);
    TLOAD(xs[s], gx);
    TLOAD(ys[s], gy);
    set_flag(PIPE_MTE2, PIPE_V, s);
    wait_flag(PIPE_MTE2, PIPE_V, s);
    wait_flag(PIPE_MTE3, PIPE_V, s);
    TADD(zs[s], xs[s], ys[s]);
    set_flag(PIPE_V, PIPE_MTE2, s);
    set_flag(PIPE_V, PIPE_MTE3, s);
    wait_flag(PIPE_V, PIPE_MTE3, s);
    TSTORE(gz, zs[s]);
    set_flag(PIPE_MTE3, PIPE_V, s);
  }
  wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID1);
  wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID1);
}

#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int WIDTH = 32;
using Extent = Shape<1, 1, 1, 1, DYNAMIC>;

template <typename T>
__global__ AICORE void triple(__gm__ T* x, __gm__ T* out, int n) {
  const int start = get_block_idx() * WIDTH;
  const int length = std::min(WIDTH, n - start);
  Tile<TileType::Vec, T, 1, WIDTH, BLayout::RowMajor, 1, DYNAMIC> tile(length);
  TASSIGN(tile, 0);
  using Part = GlobalTensor<T, Extent, Stride<1, 1, 1, WIDTH, 1>>;
  Part from(x + start, Extent(length)), to(out + start, Extent(length));
  TLOAD(tile, from);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  TMULS(tile, tile, 3);
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  TSTORE(to, tile);
}

extern "C" void call_triple(void* stream, uint8_t* x, uint8_t* out, int n) {
  triple<float><<<(n + WIDTH - 1) / WIDTH, nullptr, stream>>>((float*)x, (float*)out, n);
}

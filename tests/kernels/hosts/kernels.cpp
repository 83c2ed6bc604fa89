// The kernels of scenarios.cpp.
#include <pto/pto-inst.hpp>

#include "shapes.h"
using namespace pto;

#define KERNEL extern "C" __global__ AICORE

namespace {

template <typename T, int N, Sync Mode>
__global__ AICORE void scale(__gm__ T* out, __gm__ T* x, Factor factor) {
  using Row = GlobalTensor<T, Shape<1, 1, 1, 1, N>, Stride<N, N, N, N, 1>>;
  Tile<TileType::Vec, T, 1, N> tile;
  TASSIGN(tile, 0);
  Row source(x + N * get_block_idx()), target(out + N * get_block_idx());
  TLOAD(tile, source);
  if (Mode != Sync::RACES) {
    if (Mode != Sync::HANGS) set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  }
  TMULS(tile, tile, T(factor.whole + factor.fraction));
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  TSTORE(target, tile);
}

}  // namespace

KERNEL void gather(__gm__ float* out, Places places, float offset, int16_t count) {
  for (int i = 0; i < count; ++i) out[i] = places.first[i] + offset;
  cce::printf("from the kernel\n");
}

KERNEL void unmodelled(__gm__ float*) { comm::TPUT(0); }

KERNEL void endless(__gm__ float*) {
  while (true) pipe_barrier(PIPE_V);
}

void Scale(Sync mode, uint32_t blocks, void* stream, float* out, float* x) {
  if (mode == Sync::RIGHT) scale<float, 16, Sync::RIGHT><<<blocks, nullptr, stream>>>(out, x, {2, 0.5});
  if (mode == Sync::RACES) scale<float, 16, Sync::RACES><<<blocks, nullptr, stream>>>(out, x, {2, 0.5});
  if (mode == Sync::HANGS) scale<float, 16, Sync::HANGS><<<blocks, nullptr, stream>>>(out, x, {2, 0.5});
}

void ScaleHalves(void* stream, uint16_t* x) { scale<half, 16, Sync::RIGHT><<<1, 0, stream>>>((half*)x, (half*)x, {3, 0}); }

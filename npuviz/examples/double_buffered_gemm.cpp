// c = a @ b, for a of m x k and b of k x n in half and c in float. m and n are multiples of 128, k of 64.
//
// The cores take the 128 x 128 tiles of c in turn. Slices of a and b pass through L1 and then L0, each with
// ping and pong buffers, so that loading, moving and multiplying overlap.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int SIDE = 128, DEPTH = 64, SLICE_BYTES = SIDE * DEPTH * sizeof(half);

template <typename T, int Rows, int Cols>
using Block = GlobalTensor<T, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, DYNAMIC, 1>>;
template <int Rows, int Cols>
using InL1 = Tile<TileType::Mat, half, Rows, Cols, BLayout::ColMajor, Rows, Cols, SLayout::RowMajor>;

extern "C" __global__ AICORE void gemm(__gm__ half* a, __gm__ half* b, __gm__ float* c, uint32_t m, uint32_t k,
                                       uint32_t n) {
  InL1<SIDE, DEPTH> aL1[2];
  InL1<DEPTH, SIDE> bL1[2];
  TileLeft<half, SIDE, DEPTH> aL0[2];
  TileRight<half, DEPTH, SIDE> bL0[2];
  TileAcc<float, SIDE, SIDE> sum;
  TASSIGN(sum, 0);
  set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
  for (int s = 0; s < 2; ++s) {
    TASSIGN(aL1[s], s * SLICE_BYTES);
    TASSIGN(bL1[s], (2 + s) * SLICE_BYTES);
    TASSIGN(aL0[s], s * SLICE_BYTES);
    TASSIGN(bL0[s], s * SLICE_BYTES);
    set_flag(PIPE_MTE1, PIPE_MTE2, event_t(s));
    set_flag(PIPE_M, PIPE_MTE1, event_t(s));
  }

  uint32_t slices = 0;
  for (uint32_t t = get_block_idx(); t < m / SIDE * (n / SIDE); t += get_block_num()) {
    const uint32_t row = t / (n / SIDE) * SIDE, col = t % (n / SIDE) * SIDE;
    wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
    for (uint32_t at = 0; at < k; at += DEPTH) {
      const event_t s = event_t(slices++ % 2);
      Block<half, SIDE, DEPTH> ga(a + row * k + at, {}, {k});
      Block<half, DEPTH, SIDE> gb(b + at * n + col, {}, {n});
      wait_flag(PIPE_MTE1, PIPE_MTE2, s);
      TLOAD(aL1[s], ga);
      TLOAD(bL1[s], gb);
      set_flag(PIPE_MTE2, PIPE_MTE1, s);
      wait_flag(PIPE_MTE2, PIPE_MTE1, s);
      wait_flag(PIPE_M, PIPE_MTE1, s);
      TMOV(aL0[s], aL1[s]);
      TMOV(bL0[s], bL1[s]);
      set_flag(PIPE_MTE1, PIPE_MTE2, s);
      set_flag(PIPE_MTE1, PIPE_M, s);
      wait_flag(PIPE_MTE1, PIPE_M, s);
      if (at == 0) TMATMUL(sum, aL0[s], bL0[s]);
      else TMATMUL_ACC(sum, sum, aL0[s], bL0[s]);
      set_flag(PIPE_M, PIPE_MTE1, s);
    }
    set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    Block<float, SIDE, SIDE> gc(c + row * n + col, {}, {n});
    TSTORE(gc, sum);
    set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
  }

  wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
  for (int s = 0; s < 2; ++s) {
    wait_flag(PIPE_MTE1, PIPE_MTE2, event_t(s));
    wait_flag(PIPE_M, PIPE_MTE1, event_t(s));
  }
}

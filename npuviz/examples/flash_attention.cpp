// out = softmax(q k' / sqrt(64)) v, for q, k and v of n x 64 in half and out in float. n is a multiple of 64.
// Launch it with block_dim = n / 64, and with workspaces of n x 64: scores and partial in float, weights in half.
//
// A block takes 64 queries, and goes through the keys 64 at a time. Its cube core does the two products, and each
// vector core does the softmax of 32 queries. The n x n matrix of scores never exists: a running maximum and a
// running sum let each new slice be folded into the result.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int D = 64, HALF = D / 2;
constexpr int SCORES_READY = 0, WEIGHTS_READY = 1, PARTIAL_READY = 2, CUBE_AND_VECTOR = 2;

template <typename T, int Rows>
using Slice = GlobalTensor<T, Shape<1, 1, 1, Rows, D>, Stride<1, 1, 1, D, 1>>;

AICORE inline void hand_over(pipe_t from, pipe_t to) {
  set_flag(from, to, EVENT_ID0);
  wait_flag(from, to, EVENT_ID0);
}

#if defined(__DAV_CUBE__)
using ByRows = Tile<TileType::Mat, half, D, D, BLayout::ColMajor, D, D, SLayout::RowMajor>;
using Transposed = Tile<TileType::Mat, half, D, D, BLayout::RowMajor, D, D, SLayout::ColMajor>;

// Multiplies two tiles that are being loaded into L1, stores the product, and tells the vector cores.
template <typename Second>
AICORE void multiply(ByRows& first, Second& second, __gm__ float* to, int flag) {
  TileLeft<half, D, D> left;
  TileRight<half, D, D> right;
  TileAcc<float, D, D> product;
  TASSIGN(left, 0), TASSIGN(right, 0), TASSIGN(product, 0);
  Slice<float, D> target(to);
  hand_over(PIPE_MTE2, PIPE_MTE1);
  TMOV(left, first);
  TMOV(right, second);
  hand_over(PIPE_MTE1, PIPE_M);
  TMATMUL(product, left, right);
  hand_over(PIPE_M, PIPE_FIX);
  TSTORE(target, product);
  ffts_cross_core_sync(PIPE_FIX, getFFTSMsg(CUBE_AND_VECTOR, flag));
  hand_over(PIPE_FIX, PIPE_MTE2);
}
#endif

extern "C" __global__ AICORE void attention(__gm__ half* q, __gm__ half* k, __gm__ half* v, __gm__ float* out,
                                            __gm__ float* scores, __gm__ half* weights, __gm__ float* partial,
                                            uint32_t n) {
#if defined(__DAV_CUBE__)
  const uint32_t mine = get_block_idx() * D * D;
  ByRows queries, probabilities, values;
  Transposed keys;
  TASSIGN(queries, 0x0000), TASSIGN(keys, 0x2000), TASSIGN(probabilities, 0x4000), TASSIGN(values, 0x6000);
  Slice<half, D> gq(q + mine), gw(weights + mine);
  TLOAD(queries, gq);
  for (uint32_t at = 0; at < n * D; at += D * D) {
    GlobalTensor<half, Shape<1, 1, 1, D, D>, Stride<1, 1, 1, 1, D>, Layout::DN> gk(k + at);
    Slice<half, D> gv(v + at);
    TLOAD(keys, gk);
    multiply(queries, keys, scores + mine, SCORES_READY);
    TLOAD(values, gv);
    wait_flag_dev(WEIGHTS_READY);
    TLOAD(probabilities, gw);
    multiply(probabilities, values, partial + mine, PARTIAL_READY);
  }
#elif defined(__DAV_VEC__)
  const uint32_t mine = (get_block_idx() * D + get_subblockid() * HALF) * D;
  using Rows = Tile<TileType::Vec, float, HALF, D>;
  using Column = Tile<TileType::Vec, float, HALF, 1, BLayout::ColMajor>;
  using Flat = Tile<TileType::Vec, float, 1, HALF>;  // a column's bytes, as the elementwise instructions need them
  Rows s, update, result, tmp;
  Tile<TileType::Vec, half, HALF, D> p;
  Column peak, rowSum, shrink, total;
  Flat peaks, rowSums, shrinks, totals, highest;
  TASSIGN(s, 0x0000), TASSIGN(update, 0x2000), TASSIGN(result, 0x4000), TASSIGN(tmp, 0x6000), TASSIGN(p, 0x8000);
  TASSIGN(peak, 0x9000), TASSIGN(rowSum, 0x9080), TASSIGN(shrink, 0x9100), TASSIGN(total, 0x9180);
  TRESHAPE(peaks, peak), TRESHAPE(rowSums, rowSum), TRESHAPE(shrinks, shrink), TRESHAPE(totals, total);
  TASSIGN(highest, 0x9200);
  Slice<float, HALF> gs(scores + mine), gp(partial + mine), go(out + mine);
  Slice<half, HALF> gw(weights + mine);
  TEXPANDS(highest, -3e38f);
  TEXPANDS(totals, 0.0f);
  TEXPANDS(result, 0.0f);
  for (uint32_t at = 0; at < n; at += D) {
    wait_flag_dev(SCORES_READY);
    TLOAD(s, gs);
    hand_over(PIPE_MTE2, PIPE_V);
    TMULS(s, s, 0.125f), pipe_barrier(PIPE_V);
    // The new maximum, and the factor by which all that was summed under the old one shrinks.
    TROWMAX(peak, s, tmp), pipe_barrier(PIPE_V);
    TMAX(peaks, peaks, highest), pipe_barrier(PIPE_V);
    TSUB(shrinks, highest, peaks), pipe_barrier(PIPE_V);
    TEXP(shrinks, shrinks);
    TMOV(highest, peaks);
    TROWEXPANDSUB(s, s, peak), pipe_barrier(PIPE_V);
    TEXP(s, s), pipe_barrier(PIPE_V);
    TCVT(p, s, RoundMode::CAST_RINT);
    hand_over(PIPE_V, PIPE_MTE3);
    TSTORE(gw, p);
    ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(CUBE_AND_VECTOR, WEIGHTS_READY));
    // While the cube multiplies the weights by the values:
    TROWSUM(rowSum, s, tmp);
    TMUL(totals, totals, shrinks), pipe_barrier(PIPE_V);
    TADD(totals, totals, rowSums);
    TROWEXPANDMUL(result, result, shrink), pipe_barrier(PIPE_V);
    wait_flag_dev(PARTIAL_READY);
    TLOAD(update, gp);
    hand_over(PIPE_MTE2, PIPE_V);
    TADD(result, result, update), pipe_barrier(PIPE_V);
    hand_over(PIPE_V, PIPE_MTE2);
  }
  TROWEXPANDDIV(result, result, total);
  hand_over(PIPE_V, PIPE_MTE3);
  TSTORE(go, result);
#endif
}

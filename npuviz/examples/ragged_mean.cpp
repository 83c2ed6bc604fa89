// y[b] = the mean of the first lengths[b] rows of x[b], for x of batch x longest x width floats. width is at most 256.
//
// No size is compiled in or passed: the kernel asks PyPTO's runtime for the shapes and for each sequence's length.
#include <pto/pto-inst.hpp>

#include "tilefwk/aikernel_runtime.h"
using namespace pto;

enum Argument { X, LENGTHS };
constexpr uint32_t BAND = 8, MAX_WIDTH = 256, ROW_BYTES = MAX_WIDTH * sizeof(float);

using Band = Tile<TileType::Vec, float, BAND, MAX_WIDTH, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
using Row = Tile<TileType::Vec, float, 1, MAX_WIDTH, BLayout::RowMajor, 1, DYNAMIC>;
using Rows = GlobalTensor<float, Shape<1, 1, 1, DYNAMIC, DYNAMIC>, Stride<1, 1, 1, DYNAMIC, 1>>;

extern "C" __global__ AICORE void ragged_mean(__gm__ float* x, __gm__ int32_t* lengths, __gm__ float* y) {
  const uint32_t batch = RUNTIME_GetInputShapeDim(X, 0);
  const uint32_t longest = RUNTIME_GetInputShapeDim(X, 1);
  const uint32_t width = RUNTIME_GetInputShapeDim(X, 2);
  Row total(width), part(width);
  TASSIGN(total, 0);
  TASSIGN(part, ROW_BYTES);

  set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);  // the band starts out free
  for (uint32_t b = get_block_idx(); b < batch; b += get_block_num()) {
    const uint32_t length = RUNTIME_GetInputData(LENGTHS, RUNTIME_int32_t, b);
    TEXPANDS(total, 0.0f);
    for (uint32_t first = 0; first < length; first += BAND) {
      const uint32_t height = std::min(BAND, length - first);
      Band band(height, width);
      TASSIGN(band, 2 * ROW_BYTES);
      Rows in(x + (b * longest + first) * width, {height, width}, {width});

      wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
      TLOAD(band, in);
      set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);

      wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
      TCOLSUM(part, band);
      set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
      pipe_barrier(PIPE_V);
      TADD(total, total, part);
      pipe_barrier(PIPE_V);
    }
    if (length) TMULS(total, total, 1.0f / length);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);

    Rows out(y + b * width, {1u, width}, {width});
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(out, total);
    set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);  // the next sequence uses `total` again
  }
  wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);  // leave no flag set
}

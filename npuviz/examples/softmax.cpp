// y = softmax(x) along each row, for x and y of rows x cols floats. cols is at most 512.
//
// The cores take bands of 8 rows in turn. A band that is cut short, by the last row or by cols, only has a smaller
// valid region: the instructions never look at the padding.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr uint32_t BAND = 8, MAX_COLS = 512, BAND_BYTES = BAND * MAX_COLS * sizeof(float);

using Band = Tile<TileType::Vec, float, BAND, MAX_COLS, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
using PerRow = Tile<TileType::Vec, float, BAND, 1, BLayout::ColMajor, DYNAMIC, 1>;
using Rows = GlobalTensor<float, Shape<1, 1, 1, DYNAMIC, DYNAMIC>, Stride<1, 1, 1, DYNAMIC, 1>>;

extern "C" __global__ AICORE void softmax(__gm__ float* x, __gm__ float* y, uint32_t rows, uint32_t cols) {
  set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // the band starts out free
  for (uint32_t first = get_block_idx() * BAND; first < rows; first += get_block_num() * BAND) {
    const uint32_t height = std::min(BAND, rows - first);
    Band band(height, cols), tmp(height, cols);
    PerRow largest(height), total(height);
    TASSIGN(band, 0);
    TASSIGN(tmp, BAND_BYTES);
    TASSIGN(largest, 2 * BAND_BYTES);
    TASSIGN(total, 2 * BAND_BYTES + 32);
    Rows in(x + first * cols, {height, cols}, {cols}), out(y + first * cols, {height, cols}, {cols});

    wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    TLOAD(band, in);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);

    // Taking off each row's maximum keeps the exponentials from overflowing.
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TROWMAX(largest, band, tmp);
    pipe_barrier(PIPE_V);  // on A2A3, a vector instruction may start before the one that feeds it has ended
    TROWEXPANDSUB(band, band, largest, tmp);
    pipe_barrier(PIPE_V);
    TEXP(band, band);
    pipe_barrier(PIPE_V);
    TROWSUM(total, band, tmp);
    pipe_barrier(PIPE_V);
    TROWEXPANDDIV(band, band, total, tmp);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);

    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(out, band);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  }
  wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // leave no flag set
}

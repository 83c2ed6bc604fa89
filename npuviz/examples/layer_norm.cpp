// y = (x - mean) / sqrt(variance + epsilon) * gamma + beta, with the mean and the variance of each row.
// x and y are rows x cols floats, and gamma and beta have cols. cols is at most 512.
//
// The cores take bands of 8 rows in turn. TROWEXPAND* applies one value to each row, and TCOLEXPAND* one to each column.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr uint32_t BAND = 8, MAX_COLS = 512, ROW_BYTES = MAX_COLS * sizeof(float), BAND_BYTES = BAND * ROW_BYTES;

template <int Height>
using Floats = Tile<TileType::Vec, float, Height, MAX_COLS, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
using PerRow = Tile<TileType::Vec, float, BAND, 1, BLayout::ColMajor, DYNAMIC, 1>;
using PerRowLyingDown = Tile<TileType::Vec, float, 1, BAND, BLayout::RowMajor, 1, DYNAMIC>;
using Rows = GlobalTensor<float, Shape<1, 1, 1, DYNAMIC, DYNAMIC>, Stride<1, 1, 1, DYNAMIC, 1>>;

extern "C" __global__ AICORE void layer_norm(__gm__ float* x, __gm__ float* gamma, __gm__ float* beta, __gm__ float* y,
                                             uint32_t rows, uint32_t cols, float epsilon) {
  Floats<1> scale(1, cols), shift(1, cols);
  TASSIGN(scale, 3 * BAND_BYTES);
  TASSIGN(shift, 3 * BAND_BYTES + ROW_BYTES);
  Rows gammaRow(gamma, {1, cols}, {cols}), betaRow(beta, {1, cols}, {cols});
  TLOAD(scale, gammaRow);  // the first band's flag from MTE2 covers these two as well
  TLOAD(shift, betaRow);

  set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // the band starts out free
  for (uint32_t first = get_block_idx() * BAND; first < rows; first += get_block_num() * BAND) {
    const uint32_t height = std::min(BAND, rows - first);
    Floats<BAND> band(height, cols), squares(height, cols), tmp(height, cols);
    TASSIGN(band, 0);
    TASSIGN(squares, BAND_BYTES);
    TASSIGN(tmp, 2 * BAND_BYTES);
    // Elementwise instructions need row-major tiles, so the same bytes are seen both as a column and as a row.
    PerRow column(height);
    PerRowLyingDown row(height);
    TASSIGN(column, 3 * BAND_BYTES + 2 * ROW_BYTES);
    TASSIGN(row, 3 * BAND_BYTES + 2 * ROW_BYTES);
    Rows in(x + first * cols, {height, cols}, {cols}), out(y + first * cols, {height, cols}, {cols});

    wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    TLOAD(band, in);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);

    // Take off the mean.
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TROWSUM(column, band, tmp);
    pipe_barrier(PIPE_V);  // on A2A3, a vector instruction may start before the one that feeds it has ended
    TMULS(row, row, 1.0f / cols);
    pipe_barrier(PIPE_V);
    TROWEXPANDSUB(band, band, column, tmp);
    pipe_barrier(PIPE_V);

    // Divide by the standard deviation.
    TMUL(squares, band, band);
    pipe_barrier(PIPE_V);
    TROWSUM(column, squares, tmp);
    pipe_barrier(PIPE_V);
    TMULS(row, row, 1.0f / cols);
    pipe_barrier(PIPE_V);
    TADDS(row, row, epsilon);
    pipe_barrier(PIPE_V);
    TSQRT(row, row);
    pipe_barrier(PIPE_V);
    TROWEXPANDDIV(band, band, column, tmp);
    pipe_barrier(PIPE_V);

    TCOLEXPANDMUL(band, band, scale);
    pipe_barrier(PIPE_V);
    TCOLEXPANDADD(band, band, shift);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);

    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(out, band);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  }
  wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // leave no flag set
}

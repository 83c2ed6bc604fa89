// c = a @ b for n x n matrices, a and b in half and c in float. n is a multiple of ROWS, COLS and PANEL.
//
// The cores take the ROWS x COLS tiles of c in turn. One load brings PANEL terms of the sum into L1, and one product
// takes DEPTH of them. SLOTS is the number of buffers that take turns, in L1 and in L0.
#include <pto/pto-inst.hpp>
using namespace pto;

#ifndef ROWS
#define ROWS 64
#endif
#ifndef COLS
#define COLS 64
#endif
#ifndef PANEL
#define PANEL 64
#endif
#ifndef SLOTS
#define SLOTS 1
#endif
constexpr int DEPTH = 64;

template <typename T, int Rows, int Cols>
using Part = GlobalTensor<T, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, DYNAMIC, 1>>;
template <int Rows, int Cols>
using Panel = Tile<TileType::Mat, half, Rows, Cols, BLayout::ColMajor, Rows, Cols, SLayout::RowMajor>;

extern "C" __global__ AICORE void gemm(__gm__ half* a, __gm__ half* b, __gm__ float* c, uint32_t n) {
  Panel<ROWS, PANEL> aPanel[SLOTS];
  Panel<PANEL, COLS> bPanel[SLOTS];
  TileLeft<half, ROWS, DEPTH> left[SLOTS];
  TileRight<half, DEPTH, COLS> right[SLOTS];
  TileAcc<float, ROWS, COLS> sum;
  TASSIGN(sum, 0);
  for (int slot = 0; slot < SLOTS; ++slot) {
    TASSIGN(aPanel[slot], slot * (ROWS + COLS) * PANEL * sizeof(half));
    TASSIGN(bPanel[slot], (slot * (ROWS + COLS) + ROWS) * PANEL * sizeof(half));
    TASSIGN(left[slot], slot * ROWS * DEPTH * sizeof(half));
    TASSIGN(right[slot], slot * DEPTH * COLS * sizeof(half));
    set_flag(PIPE_MTE1, PIPE_MTE2, event_t(slot));
    set_flag(PIPE_M, PIPE_MTE1, event_t(slot));
  }

  uint32_t panels = 0, products = 0;
  const uint32_t across = n / COLS;
  for (uint32_t tile = get_block_idx(); tile < n / ROWS * across; tile += get_block_num()) {
    const uint32_t row = tile / across * ROWS, col = tile % across * COLS;
    for (uint32_t k = 0; k < n; k += PANEL) {
      const event_t l1 = event_t(panels++ % SLOTS);
      Part<half, ROWS, PANEL> aPart(a + row * n + k, {}, {n});
      Part<half, PANEL, COLS> bPart(b + k * n + col, {}, {n});
      wait_flag(PIPE_MTE1, PIPE_MTE2, l1);
      TLOAD(aPanel[l1], aPart);
      TLOAD(bPanel[l1], bPart);
      set_flag(PIPE_MTE2, PIPE_MTE1, l1);
      wait_flag(PIPE_MTE2, PIPE_MTE1, l1);
      for (uint32_t at = 0; at < PANEL; at += DEPTH) {
        const event_t l0 = event_t(products++ % SLOTS);
        wait_flag(PIPE_M, PIPE_MTE1, l0);
        TEXTRACT(left[l0], aPanel[l1], 0, at);
        TEXTRACT(right[l0], bPanel[l1], at, 0);
        set_flag(PIPE_MTE1, PIPE_M, l0);
        wait_flag(PIPE_MTE1, PIPE_M, l0);
        if (k + at == 0) TMATMUL(sum, left[l0], right[l0]);
        else TMATMUL_ACC(sum, sum, left[l0], right[l0]);
        set_flag(PIPE_M, PIPE_MTE1, l0);
      }
      set_flag(PIPE_MTE1, PIPE_MTE2, l1);
    }
    Part<float, ROWS, COLS> cPart(c + row * n + col, {}, {n});
    set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    TSTORE(cPart, sum);
    set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
    wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
  }

  for (int slot = 0; slot < SLOTS; ++slot) {
    wait_flag(PIPE_MTE1, PIPE_MTE2, event_t(slot));
    wait_flag(PIPE_M, PIPE_MTE1, event_t(slot));
  }
}

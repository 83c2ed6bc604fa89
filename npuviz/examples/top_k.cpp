// The k largest floats in each row of x, largest first, and their columns. x is rows x cols, and values and indices
// are rows x k. cols is at most 512, and k at most cols.
//
// The cores take the rows in turn. Sorting works on entries of 8 bytes, a score and then its index: TSORT32 makes
// sorted lists of 32 entries, and each TMRGSORT merges four lists into one, so two rounds sort all 512.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int MAX_COLS = 512, ROW_BYTES = MAX_COLS * sizeof(float);

template <typename T, int Cols, PadValue Pad = PadValue::Null>
using Row = Tile<TileType::Vec, T, 1, Cols, BLayout::RowMajor, 1, DYNAMIC, SLayout::NoneBox, 512, Pad>;
using Entries = Row<float, 2 * MAX_COLS>;
template <typename T>
using Line = GlobalTensor<T, Shape<1, 1, 1, 1, DYNAMIC>, Stride<1, 1, 1, MAX_COLS, 1>>;

extern "C" __global__ AICORE void top_k(__gm__ float* x, __gm__ float* values, __gm__ uint32_t* indices, uint32_t rows,
                                        uint32_t cols, uint32_t k) {
  Row<float, MAX_COLS> loaded(cols), bestValues(k);
  Row<float, MAX_COLS, PadValue::Min> scores(MAX_COLS);
  Row<uint32_t, MAX_COLS> columns(MAX_COLS), bestIndices(k);
  Entries lists(2 * MAX_COLS), longerLists(2 * MAX_COLS), best(2 * k);
  TASSIGN(loaded, 0);
  TASSIGN(scores, ROW_BYTES);
  TASSIGN(columns, 2 * ROW_BYTES);
  TASSIGN(bestValues, 3 * ROW_BYTES);
  TASSIGN(bestIndices, 4 * ROW_BYTES);
  TASSIGN(lists, 5 * ROW_BYTES);
  TASSIGN(best, 5 * ROW_BYTES);  // the first k entries of `lists`
  TASSIGN(longerLists, 7 * ROW_BYTES);

  TCI<decltype(columns), uint32_t, 0>(columns, 0);  // 0, 1, 2, ..., written by the scalar pipe
  set_flag(PIPE_S, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_S, PIPE_V, EVENT_ID0);

  set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // the tiles start out free
  for (uint32_t row = get_block_idx(); row < rows; row += get_block_num()) {
    Line<float> in(x + row * cols, {cols}), outValues(values + row * k, {k});
    Line<uint32_t> outIndices(indices + row * k, {k});

    wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    TLOAD(loaded, in);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);

    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TFILLPAD(scores, loaded);  // minus infinity beyond cols, which sorts last
    pipe_barrier(PIPE_V);      // on A2A3, a vector instruction may start before the one that feeds it has ended
    TSORT32(lists, scores, columns);
    pipe_barrier(PIPE_V);
    TMRGSORT(longerLists, lists, 2 * 32);  // a list's length counts floats, two to an entry
    pipe_barrier(PIPE_V);
    TMRGSORT(lists, longerLists, 2 * 128);
    pipe_barrier(PIPE_V);
    TGATHER<decltype(bestValues), Entries, MaskPattern::P0101>(bestValues, best);    // each entry's first word
    TGATHER<decltype(bestIndices), Entries, MaskPattern::P1010>(bestIndices, best);  // and its second
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);

    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(outValues, bestValues);
    TSTORE(outIndices, bestIndices);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  }
  wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // leave no flag set
}

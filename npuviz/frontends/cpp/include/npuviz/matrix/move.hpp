// Moves between tiles.
#pragma once

#include "conv.hpp"
#include "options.hpp"

namespace pto {

// Declares one overload. The last arguments are the template arguments that the instruction receives.
#define NPUVIZ_MOVE(Name, Template, Parameters, Operands, ...)                              \
  template <NPUVIZ_LIST Template, Events... E>                                              \
  NPUVIZ_KEPT RecordEvent Name(D& dst, S& src NPUVIZ_MORE Parameters, E&... events) {       \
    TSYNC(events...);                                                                       \
    npuviz::spoil_feature_map<D, S>();                                                      \
    npuviz::issue(#Name, dst, src NPUVIZ_MORE Operands, npuviz::Options<__VA_ARGS__>{});    \
    return {};                                                                              \
  }
#define NPUVIZ_MORE(...) __VA_OPT__(, ) __VA_ARGS__
#define NPUVIZ_PAIR typename D, typename S
#define NPUVIZ_INDEX uint16_t row, uint16_t col

#define NPUVIZ_TMOV(Leading, ...)                                                                                    \
  NPUVIZ_MOVE(TMOV, (NPUVIZ_LIST Leading, NPUVIZ_RELU), (), (), Relu __VA_ARGS__)                                    \
  NPUVIZ_MOVE(TMOV, (NPUVIZ_LIST Leading, NPUVIZ_RELU), (uint64_t quant), (quant), Relu __VA_ARGS__)                 \
  NPUVIZ_MOVE(TMOV, (NPUVIZ_LIST Leading, AccToVecMode Mode, NPUVIZ_RELU), (), (), Mode, Relu __VA_ARGS__)           \
  NPUVIZ_MOVE(TMOV, (NPUVIZ_LIST Leading, AccToVecMode Mode, NPUVIZ_RELU), (uint64_t quant), (quant), Mode,          \
              Relu __VA_ARGS__)                                                                                      \
  NPUVIZ_MOVE(TMOV, (NPUVIZ_LIST Leading, typename F, AccToVecMode Mode, NPUVIZ_RELU), (F& fp), (fp), Mode,          \
              Relu __VA_ARGS__)                                                                                      \
  NPUVIZ_MOVE(TMOV_FP, (NPUVIZ_LIST Leading, typename F, NPUVIZ_RELU), (F& fp), (fp), Relu __VA_ARGS__)
NPUVIZ_TMOV((NPUVIZ_PAIR))
NPUVIZ_TMOV((STPhase Phase, NPUVIZ_PAIR), , Phase)
NPUVIZ_MOVE(TMOV, (NPUVIZ_PAIR, npuviz::AnyTile T), (T& tmp), (tmp))
NPUVIZ_MOVE(TMOV, (int Axis, NPUVIZ_PAIR, npuviz::AnyTile T), (T& tmp), (tmp, npuviz::Keyword{"axis", Axis}))

#define NPUVIZ_WINDOW(Name)                                                                                          \
  NPUVIZ_MOVE(Name, (NPUVIZ_PAIR, NPUVIZ_RELU), (uint16_t row = 0, uint16_t col = 0), (row, col), Relu)              \
  NPUVIZ_MOVE(Name, (NPUVIZ_PAIR, AccToVecMode Mode, NPUVIZ_RELU), (NPUVIZ_INDEX), (row, col), Mode, Relu)           \
  NPUVIZ_MOVE(Name, (NPUVIZ_PAIR, NPUVIZ_RELU), (uint64_t quant, NPUVIZ_INDEX),                                      \
              (row, col, npuviz::Keyword{"quant", quant}), Relu)                                                     \
  NPUVIZ_MOVE(Name, (NPUVIZ_PAIR, AccToVecMode Mode, NPUVIZ_RELU), (uint64_t quant, NPUVIZ_INDEX),                   \
              (row, col, npuviz::Keyword{"quant", quant}), Mode, Relu)                                               \
  NPUVIZ_MOVE(Name, (NPUVIZ_PAIR, typename F, AccToVecMode Mode, NPUVIZ_RELU), (F& fp, NPUVIZ_INDEX),                \
              (row, col, npuviz::Keyword<const F&>{"quant", fp}), Mode, Relu)                                        \
  NPUVIZ_MOVE(Name##_FP, (NPUVIZ_PAIR, typename F, NPUVIZ_RELU), (F& fp, NPUVIZ_INDEX), (fp, row, col), Relu)
NPUVIZ_WINDOW(TEXTRACT)
NPUVIZ_WINDOW(TINSERT)
NPUVIZ_MOVE(TINSERT, (TInsertMode Split, NPUVIZ_PAIR), (uint16_t row = 0, uint16_t col = 0), (row, col), Split)

#undef NPUVIZ_WINDOW
#undef NPUVIZ_TMOV
#undef NPUVIZ_INDEX
#undef NPUVIZ_PAIR
#undef NPUVIZ_MORE
#undef NPUVIZ_MOVE

// The inside of A5's TMOV from ND to NZ, which kernels call with addresses for tiles.
template <typename T, typename D, typename S>
void TMovToVecNd2Nz(T* dst, T* src, unsigned rows, unsigned cols, unsigned src_rows, unsigned = 0) {
  Tile<D::Loc, T, D::Rows, D::Cols, D::BFractal, DYNAMIC, DYNAMIC, D::SFractal, 512, PadValue::Null, D::Compact> boxes(
      rows, cols);
  Tile<S::Loc, T, S::Rows, S::Cols, S::BFractal, DYNAMIC, DYNAMIC> plain(src_rows, cols);
  boxes.npuviz_assign(npuviz::Word(dst));
  plain.npuviz_assign(npuviz::Word(src));
  TMOV(boxes, plain);
}

// Two NZ windows from one ND tile.
template <typename D0, typename D1, npuviz::AnyTile S, Events... E>
NPUVIZ_KEPT
RecordEvent TEXTRACT(D0& dst0, D1& dst1, S& src, uint16_t row0 = 0, uint16_t col0 = 0, uint16_t row1 = 0,
                     uint16_t col1 = 0, E&... events) {
  TSYNC(events...);
  npuviz::issue("TEXTRACT", dst0, src, row0, col0);
  npuviz::issue("TEXTRACT", dst1, src, row1, col1);
  return {};
}

}  // namespace pto

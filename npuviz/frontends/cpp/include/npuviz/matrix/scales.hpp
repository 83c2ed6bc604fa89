// The scales of the MX formats: their tiles, their shapes in global memory, and the products that take them.
#pragma once

#include "options.hpp"

namespace npuviz {

// A matrix of scales has a line for each row of a left operand or column of a right one, and its groups go in twos.
template <pto::Layout L>
concept ScaleLayout = L >= pto::Layout::MX_A_ND && L <= pto::Layout::MX_B_NN;

struct ScaleMatrix {
  int64_t shape[5], stride[5];
};

constexpr ScaleMatrix scale_matrix(pto::Layout layout, int64_t rows, int64_t cols) {
  using enum pto::Layout;
  const int64_t lines = layout <= MX_A_ZZ ? rows : cols, groups = layout <= MX_A_ZZ ? cols : rows;
  const int64_t all = times(rows, cols), twos = over(groups, 2);
  if (layout == MX_A_ZZ || layout == MX_B_NN) return {{1, over(lines, 16), twos, 16, 2}, {all, times(groups, 16), 32, 2, 1}};
  if (layout == MX_A_ND || layout == MX_B_DN) return {{1, 1, lines, twos, 2}, {all, all, groups, 2, 1}};
  return {{1, 1, twos, lines, 2}, {all, all, times(lines, 2), 2, 1}};
}

// A Shape or a Stride whose five numbers are that member of a matrix of scales.
template <template <int64_t...> class Five, auto Member, pto::Layout L, int64_t Rows, int64_t Cols,
          ScaleMatrix Fixed = scale_matrix(L, Rows, Cols)>
struct OfScales : Five<(Fixed.*Member)[0], (Fixed.*Member)[1], (Fixed.*Member)[2], (Fixed.*Member)[3], (Fixed.*Member)[4]> {
  using Parent = Five<(Fixed.*Member)[0], (Fixed.*Member)[1], (Fixed.*Member)[2], (Fixed.*Member)[3], (Fixed.*Member)[4]>;
  using Parent::Parent;
  template <Numbers R, Numbers C>
  OfScales(R rows, C cols) : OfScales(scale_matrix(L, rows, cols).*Member) {}

 private:
  explicit OfScales(const int64_t (&five)[5]) : Parent(five[0], five[1], five[2], five[3], five[4]) {}
};

}  // namespace npuviz

namespace pto {

#define NPUVIZ_OF_SCALES(Name, Five, member)                                                                  \
  template <typename T, int64_t Rows, int64_t Cols, Layout L>                                                 \
    requires npuviz::ScaleLayout<L>                                                                           \
  struct Name<T, Rows, Cols, L> : npuviz::OfScales<Five, &npuviz::ScaleMatrix::member, L, Rows, Cols> {       \
    using npuviz::OfScales<Five, &npuviz::ScaleMatrix::member, L, Rows, Cols>::OfScales;                      \
  };
NPUVIZ_OF_SCALES(TileShape2D, Shape, shape)
NPUVIZ_OF_SCALES(BaseShape2D, Stride, stride)
#undef NPUVIZ_OF_SCALES

#define NPUVIZ_SCALE_TILE(Name, Type, Order, Packing)                                                         \
  template <typename T, int R, int C, int ValidR = R, int ValidC = C>                                         \
  using Name = Tile<TileType::Type, T, R, C, BLayout::Order, ValidR, ValidC, SLayout::Order, 32, PadValue::Null, \
                    CompactMode::Packing>;
NPUVIZ_SCALE_TILE(TileLeftScale, ScaleLeft, RowMajor, Null)
NPUVIZ_SCALE_TILE(TileLeftScaleCompact, ScaleLeft, RowMajor, Normal)
NPUVIZ_SCALE_TILE(TileRightScale, ScaleRight, ColMajor, Null)
NPUVIZ_SCALE_TILE(TileRightScaleCompact, ScaleRight, ColMajor, Normal)
#undef NPUVIZ_SCALE_TILE

constexpr int SHIFT_MX_ADDR = 4;

template <typename T>
uint64_t GetScaleAddr(T* operand) {
  return reinterpret_cast<uint64_t>(operand) >> SHIFT_MX_ADDR;
}

// In auto mode a scale tile is placed like any other, and the product is told to look for it there.
template <typename D, typename S, Events... E>
RecordEvent TGET_SCALE_ADDR(D& scales, S& operand, E&... events) {
  TSYNC(events...);
  const npuviz::Word address = operand.npuviz_address();
  if (!npuviz_is_auto()) scales.npuviz_assign(address == npuviz::NO_ADDRESS ? address : address >> SHIFT_MX_ADDR);
  return {};
}

#define NPUVIZ_MX_TYPES typename C, typename A, typename As, typename B, npuviz::AnyTile Bs
#define NPUVIZ_MX_OPERANDS A& a, As& a_scales, B& b, Bs& b_scales
#define NPUVIZ_MX_PRODUCT(Name, Template, Parameters, ...)                                                   \
  NPUVIZ_INSTRUCTION(Name, Template, Parameters, __VA_ARGS__, npuviz::Keyword{"placed", npuviz_is_auto()})   \
  NPUVIZ_INSTRUCTION(Name, (AccPhase Phase, NPUVIZ_LIST Template), Parameters, __VA_ARGS__,                  \
                     npuviz::Keyword{"placed", npuviz_is_auto()}, npuviz::Options<Phase>{})
// The engine tells the form that accumulates from the one with a bias by the second tile.
#define NPUVIZ_MX_PRODUCTS(Name)                                                                             \
  NPUVIZ_MX_PRODUCT(Name, (NPUVIZ_MX_TYPES), (C& c, NPUVIZ_MX_OPERANDS), c, a, a_scales, b, b_scales)        \
  NPUVIZ_MX_PRODUCT(Name, (NPUVIZ_MX_TYPES, npuviz::AnyTile T), (C& c, NPUVIZ_MX_OPERANDS, T& last), c, a, a_scales, b, \
                    b_scales, last)
NPUVIZ_MX_PRODUCTS(TMATMUL_MX)
NPUVIZ_MX_PRODUCTS(TGEMV_MX)
#undef NPUVIZ_MX_PRODUCTS
#undef NPUVIZ_MX_PRODUCT
#undef NPUVIZ_MX_OPERANDS
#undef NPUVIZ_MX_TYPES

}  // namespace pto

// Tiles in the convolution layouts, and TIMG2COL with the registers that it reads.
#pragma once

#include "options.hpp"

namespace npuviz {

constexpr bool is_manual(pto::SetFmatrixMode mode) { return mode >= pto::SetFmatrixMode::FMATRIX_A_MANUAL; }
inline FeatureMapRegisters& feature_map(pto::SetFmatrixMode mode) { return feature_maps[int(mode) % 2]; }
// A chip may have only one padding register and one repeat register.
inline FeatureMapRegisters& feature_map_options(pto::SetFmatrixMode mode) {
  return NPUVIZ_IMG2COL_SHARES_REGISTERS ? feature_maps[0] : feature_map(mode);
}

// A chip may make most moves to Left, and transposing ones to Right, with the same hardware as TIMG2COL.
template <typename D, typename S>
void spoil_feature_map() {
  if constexpr (NPUVIZ_L0_MOVES_USE_IMG2COL && AnyTile<S> &&
                (D::Loc == pto::TileType::Left || D::Loc == pto::TileType::Right)) {
    constexpr bool to_right = D::Loc == pto::TileType::Right;
    if (D::SFractal == S::SFractal ? !to_right : S::Rows > 1 && sizeof(typename S::DType) > 1)
      feature_maps[to_right].height = 0;
  }
}

}  // namespace npuviz

namespace pto {

template <int... Extents>
struct ConvTileShape {
  static constexpr int totalDimCount = sizeof...(Extents), dynamicDimCount = ((Extents == DYNAMIC) + ...);
  static constexpr int64_t staticShape[6] = {Extents...};
};

#define NPUVIZ_PROPERTY(Type, Name, initial)     \
 private:                                        \
  Type Name##_ = initial;                        \
                                                 \
 public:                                         \
  Type Get##Name() const { return Name##_; }     \
  void Set##Name(Type value) { Name##_ = value; }

template <TileType Type, typename Element, int BufferSize, Layout L, typename Extents>
struct ConvTile : npuviz::Placed<ConvTile<Type, Element, BufferSize, L, Extents>, Type, Element, BufferSize> {
  using DType = Element;
  using TileDType = Element*;
  using ShapeType = Extents;
  static constexpr TileType Loc = Type;
  static constexpr Layout layout = L;
  static constexpr int bufferSize = BufferSize;
  static constexpr int totalDimCount = Extents::totalDimCount, dynamicDimCount = Extents::dynamicDimCount;
  static constexpr const int64_t (&staticShape)[6] = Extents::staticShape;

  ConvTile() = default;
  template <npuviz::Numbers... Given>
  explicit ConvTile(Given... given) { SetDynamicShape(given...); }

  template <typename... Given>
  void SetDynamicShape(Given... given) {
    static_assert(sizeof...(Given) == dynamicDimCount, "give one value for each dynamic dimension");
    const int64_t values[] = {static_cast<int64_t>(given)..., 0};
    for (int dim = 0, next = 0; dim < totalDimCount; ++dim)
      if (staticShape[dim] == DYNAMIC) shape[dim] = values[next++];
  }
  int64_t GetShape(int dim) const {
    if (dim < 0 || dim >= totalDimCount) return -1;
    return staticShape[dim] == DYNAMIC ? shape[dim] : staticShape[dim];
  }

  npuviz::TileFields npuviz_fields() const {
    npuviz::TileFields fields{.type = npuviz::Word(Type)};
    npuviz::name_dtype<Element>(fields.dtype);
    fields.conv_layout = npuviz::Word(L);
    fields.conv_rank = totalDimCount;
    for (int dim = 0; dim < totalDimCount; ++dim) fields.conv_shape[dim] = GetShape(dim);
    return fields;
  }

 private:
  uint8_t borders_[4] = {};  // left, right, top, bottom

 public:
  int64_t shape[6] = {};
  uint8_t GetPadList(uint8_t side) const { return borders_[side]; }
  void SetPadList(uint8_t side, uint8_t value) { borders_[side] = value; }
  const uint8_t* GetPadListArray() const { return borders_; }
  void SetPadListArray(const uint8_t values[4]) { __builtin_memcpy(borders_, values, 4); }
  NPUVIZ_PROPERTY(uint16_t, FmapH, 0)
  NPUVIZ_PROPERTY(uint16_t, FmapW, 0)
  NPUVIZ_PROPERTY(uint16_t, FilterH, 1)
  NPUVIZ_PROPERTY(uint16_t, FilterW, 1)
  NPUVIZ_PROPERTY(uint8_t, DilationH, 1)
  NPUVIZ_PROPERTY(uint8_t, DilationW, 1)
  NPUVIZ_PROPERTY(uint8_t, StrideH, 1)
  NPUVIZ_PROPERTY(uint8_t, StrideW, 1)
  NPUVIZ_PROPERTY(uint16_t, ChannelSize, 0)
  NPUVIZ_PROPERTY(Element, PadValue, {})
  NPUVIZ_PROPERTY(bool, Transpose, false)
  NPUVIZ_PROPERTY(uint16_t, RepeatStride, 0)
  NPUVIZ_PROPERTY(uint8_t, RepeatTime, 1)
  NPUVIZ_PROPERTY(uint8_t, RepeatMode, 0)
  NPUVIZ_PROPERTY(uint16_t, DstStride, 0)
  NPUVIZ_PROPERTY(uint16_t, DstMposition, 0)
};
#undef NPUVIZ_PROPERTY

// Register writes are not steps. In an AUTO mode these do nothing, and TIMG2COL does all three.
#define NPUVIZ_SET_UP(Name, ...)                                                                  \
  template <typename S, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL, Events... E>      \
  RecordEvent Name(S& src, E&... events) {                                                        \
    TSYNC(events...);                                                                             \
    auto &map = npuviz::feature_map(Mode), &options = npuviz::feature_map_options(Mode);          \
    if constexpr (npuviz::is_manual(Mode)) { __VA_ARGS__; }                                       \
    return {};                                                                                    \
  }
NPUVIZ_SET_UP(SETFMATRIX, map.height = src.GetFmapH(); map.width = src.GetFmapW();
              for (int side = 0; side < 4; ++side) map.borders[side] = src.GetPadList(side))
NPUVIZ_SET_UP(SET_IMG2COL_PADDING, options.pad_bits = npuviz::bits_of(src.GetPadValue()))
NPUVIZ_SET_UP(SET_IMG2COL_RPT, options.repeats = src.GetRepeatTime(); options.dst_stride = src.GetDstStride();
              options.dst_row = src.GetDstMposition())
#undef NPUVIZ_SET_UP

template <typename D, typename S, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL, Events... E>
NPUVIZ_KEPT
RecordEvent TIMG2COL(D& dst, S& src, uint16_t m = 0, uint16_t k = 0, E&... events) {
  TSYNC(events...);
  if constexpr (!npuviz::is_manual(Mode)) {
    constexpr auto manual = SetFmatrixMode(int(Mode) + 2);
    SETFMATRIX<S, manual>(src);
    SET_IMG2COL_PADDING<S, manual>(src);
    SET_IMG2COL_RPT<S, manual>(src);
  }
  const auto &map = npuviz::feature_map(Mode), &options = npuviz::feature_map_options(Mode);
  npuviz::issue("TIMG2COL", dst, src, m, k, src.GetFilterH(), src.GetFilterW(), src.GetStrideH(), src.GetStrideW(),
                src.GetDilationH(), src.GetDilationW(), src.GetChannelSize(), src.GetTranspose(), map.height,
                map.width, map.borders[0], map.borders[1], map.borders[2], map.borders[3], options.pad_bits,
                options.repeats, options.dst_stride, options.dst_row);
  return {};
}

}  // namespace pto

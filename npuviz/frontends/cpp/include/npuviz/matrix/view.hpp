// Instructions that only give a tile an address, as TASSIGN does.
#pragma once

#include "../declare.hpp"

namespace pto {

template <typename D, typename S, Events... E>
RecordEvent TRESHAPE(D& dst, S& src, E&... events) {
  static_assert(D::Loc == S::Loc, "TRESHAPE needs two tiles of one TileType");
  static_assert(D::Numel * sizeof(typename D::DType) == S::Numel * sizeof(typename S::DType),
                "TRESHAPE needs two tiles of one size in bytes");
  static_assert(D::isBoxedLayout == S::isBoxedLayout, "TRESHAPE cannot turn a fractal tile into a plain one, or back");
  TSYNC(events...);
  dst.npuviz_assign(src.npuviz_address(), true);
  return {};
}
template <typename D, typename S, Events... E>
NPUVIZ_KEPT
RecordEvent TSUBVIEW(D& dst, S& src, uint16_t row, uint16_t col, E&... events) {
  static_assert(D::Loc == S::Loc, "TSUBVIEW needs two tiles of one TileType");
  const npuviz::Word start = src.npuviz_address();
  const npuviz::Word offset = (row * S::RowStride + col * S::ColStride) * sizeof(typename S::DType);
  TSYNC(events...);
  dst.npuviz_assign(start == npuviz::NO_ADDRESS ? start : start + offset, true);
  return {};
}

}  // namespace pto

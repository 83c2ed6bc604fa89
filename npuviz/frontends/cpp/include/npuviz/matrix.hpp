// The instructions of npuviz/isa/matrix.
#pragma once

#include "declare.hpp"

namespace pto {

// These two only give `dst` an address, as TASSIGN does.
template <typename D, typename S, Events... E>
RecordEvent TRESHAPE(D& dst, S& src, E&...) {
  static_assert(D::Loc == S::Loc, "TRESHAPE needs two tiles of one TileType");
  static_assert(D::Numel * sizeof(typename D::DType) == S::Numel * sizeof(typename S::DType),
                "TRESHAPE needs two tiles of one size in bytes");
  static_assert(D::isBoxedLayout == S::isBoxedLayout, "TRESHAPE cannot turn a fractal tile into a plain one, or back");
  dst.npuviz_assign(src.npuviz_address());
  return {};
}
template <typename D, typename S, Events... E>
RecordEvent TSUBVIEW(D& dst, S& src, uint16_t row, uint16_t col, E&...) {
  static_assert(D::Loc == S::Loc, "TSUBVIEW needs two tiles of one TileType");
  const npuviz::Word start = src.npuviz_address();
  const npuviz::Word offset = (row * S::RowStride + col * S::ColStride) * sizeof(typename S::DType);
  dst.npuviz_assign(start == npuviz::NO_ADDRESS ? start : start + offset);
  return {};
}

NPUVIZ_UNARY(TLOAD)
NPUVIZ_INSTRUCTION(TSTORE,
                   (typename S, typename D, AtomicType Atomic = AtomicType::AtomicNone,
                    ReluPreMode Relu = ReluPreMode::NoRelu),
                   (D& dst, S& src), dst, src, npuviz::Keyword{"atomic", Atomic}, npuviz::Keyword{"relu", Relu})
NPUVIZ_UNARY(TMOV)

NPUVIZ_BINARY(TMATMUL)
NPUVIZ_BINARY(TMATMUL_ACC)
NPUVIZ_INSTRUCTION(TMATMUL_ACC, (typename C, typename A, typename B), (C& out, C& in, A& a, B& b), out, in, a, b)

}  // namespace pto

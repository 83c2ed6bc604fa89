// The intrinsics of isa/cce/vector/elementwise.py and fill.py.
#pragma once

#include "../../traits.hpp"
#include "operands.hpp"

namespace npuviz::intrinsics {

NPUVIZ_BINARY_INTRINSIC(vadd)
NPUVIZ_BINARY_INTRINSIC(vsub)
NPUVIZ_BINARY_INTRINSIC(vmul)
NPUVIZ_BINARY_INTRINSIC(vdiv)
NPUVIZ_BINARY_INTRINSIC(vmax)
NPUVIZ_BINARY_INTRINSIC(vmin)
NPUVIZ_BINARY_INTRINSIC(vand)
NPUVIZ_BINARY_INTRINSIC(vor)
NPUVIZ_BINARY_INTRINSIC(vaddrelu)
NPUVIZ_BINARY_INTRINSIC(vsubrelu)
NPUVIZ_BINARY_INTRINSIC(vmla)
NPUVIZ_BINARY_INTRINSIC(vmadd)
NPUVIZ_BINARY_INTRINSIC(vmaddrelu)

NPUVIZ_UNARY_INTRINSIC(vexp)
NPUVIZ_UNARY_INTRINSIC(vln)
NPUVIZ_UNARY_INTRINSIC(vabs)
NPUVIZ_UNARY_INTRINSIC(vrec)
NPUVIZ_UNARY_INTRINSIC(vsqrt)
NPUVIZ_UNARY_INTRINSIC(vrsqrt)
NPUVIZ_UNARY_INTRINSIC(vrelu)
NPUVIZ_UNARY_INTRINSIC(vnot)
NPUVIZ_UNARY_INTRINSIC(vcopy)

NPUVIZ_SCALAR_INTRINSIC(vadds)
NPUVIZ_SCALAR_INTRINSIC(vmuls)
NPUVIZ_SCALAR_INTRINSIC(vmaxs)
NPUVIZ_SCALAR_INTRINSIC(vmins)
NPUVIZ_SCALAR_INTRINSIC(vlrelu)
NPUVIZ_SCALAR_INTRINSIC(vaxpy)
NPUVIZ_SCALAR_INTRINSIC(vshl)

inline void vshr(const InUb& dst, const InUb& src, double distance, NPUVIZ_UNARY_FIELDS, bool rounds = false) {
  issue("vshr", NPUVIZ_UNARY_OPERANDS, distance, rounds);
}

template <typename T>
void vector_dup(T* dst, std::type_identity_t<T> value, NPUVIZ_UNARY_FIELDS) {
  issue("vector_dup", Repeated{repeats, 12, {{dst, dst_block, dst_repeat}}}, bits_of(value));
}

}  // namespace npuviz::intrinsics

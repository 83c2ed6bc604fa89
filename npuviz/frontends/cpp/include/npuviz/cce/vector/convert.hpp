// The intrinsics of isa/cce/vector/convert.py.
#pragma once

#include "elementwise.hpp"

namespace npuviz {
inline Word deq_scale = -1;  // the register that scales conversions; -1 until the kernel sets it
}

namespace npuviz::intrinsics {

template <typename T>
void set_deqscale(T setting) {
  if constexpr (is_real<T>) deq_scale = bits_of(half(setting));
  else deq_scale = setting;
}

// The last letter is the rounding: to even, down, up, away from zero, towards zero, or to odd.
#define NPUVIZ_ROUNDINGS(Stem)                                                                    \
  NPUVIZ_UNARY_INTRINSIC(Stem##r) NPUVIZ_UNARY_INTRINSIC(Stem##f) NPUVIZ_UNARY_INTRINSIC(Stem##c) \
  NPUVIZ_UNARY_INTRINSIC(Stem##a) NPUVIZ_UNARY_INTRINSIC(Stem##z)
NPUVIZ_ROUNDINGS(vconv_f322f32)
NPUVIZ_ROUNDINGS(vconv_f322f16)
NPUVIZ_ROUNDINGS(vconv_f322bf16)
NPUVIZ_ROUNDINGS(vconv_f322s64)
NPUVIZ_ROUNDINGS(vconv_f322s32)
NPUVIZ_ROUNDINGS(vconv_f322s16)
NPUVIZ_ROUNDINGS(vconv_f162s32)
NPUVIZ_ROUNDINGS(vconv_f162s16)
NPUVIZ_ROUNDINGS(vconv_f162s8)
NPUVIZ_ROUNDINGS(vconv_f162u8)
NPUVIZ_ROUNDINGS(vconv_f162s4)
NPUVIZ_ROUNDINGS(vconv_bf162s32)
NPUVIZ_ROUNDINGS(vconv_s642f32)
NPUVIZ_ROUNDINGS(vconv_s322f32)
NPUVIZ_ROUNDINGS(vconv_s162f16)
#undef NPUVIZ_ROUNDINGS

NPUVIZ_UNARY_INTRINSIC(vconv_f322f16o)
NPUVIZ_UNARY_INTRINSIC(vconv_f322f16)
NPUVIZ_UNARY_INTRINSIC(vconv_f162f32)
NPUVIZ_UNARY_INTRINSIC(vconv_f162s8)
NPUVIZ_UNARY_INTRINSIC(vconv_f162u8)
NPUVIZ_UNARY_INTRINSIC(vconv_f162s4)
NPUVIZ_UNARY_INTRINSIC(vconv_bf162f32)
NPUVIZ_UNARY_INTRINSIC(vconv_s642s32)
NPUVIZ_UNARY_INTRINSIC(vconv_s322f32)
NPUVIZ_UNARY_INTRINSIC(vconv_s322s64)
NPUVIZ_UNARY_INTRINSIC(vconv_s322s16)
NPUVIZ_UNARY_INTRINSIC(vconv_s162f32)
NPUVIZ_UNARY_INTRINSIC(vconv_s162f16)
NPUVIZ_UNARY_INTRINSIC(vconv_s82f16)
NPUVIZ_UNARY_INTRINSIC(vconv_u82f16)
NPUVIZ_UNARY_INTRINSIC(vconv_s42f16)

NPUVIZ_BINARY_INTRINSIC(vaddreluconv_f322f16)
NPUVIZ_BINARY_INTRINSIC(vaddreluconv_f162s8)
NPUVIZ_BINARY_INTRINSIC(vaddreluconv_s162s8)
NPUVIZ_BINARY_INTRINSIC(vsubreluconv_f322f16)
NPUVIZ_BINARY_INTRINSIC(vsubreluconv_f162s8)
NPUVIZ_BINARY_INTRINSIC(vsubreluconv_s162s8)
NPUVIZ_BINARY_INTRINSIC(vmulconv_f162s8)
NPUVIZ_BINARY_INTRINSIC(vmulconv_f162u8)

#define NPUVIZ_SCALING_INTRINSIC(Name)                                      \
  inline void Name(const InUb& dst, const InUb& src, NPUVIZ_UNARY_FIELDS) { \
    issue(#Name, NPUVIZ_UNARY_OPERANDS, deq_scale);                         \
  }
NPUVIZ_SCALING_INTRINSIC(vconv_deq)
NPUVIZ_SCALING_INTRINSIC(vconv_deqs162b8l)
NPUVIZ_SCALING_INTRINSIC(vconv_deqs162b8h)
NPUVIZ_SCALING_INTRINSIC(vconv_vdeqs162b8l)
NPUVIZ_SCALING_INTRINSIC(vconv_vdeqs162b8h)
#undef NPUVIZ_SCALING_INTRINSIC

}  // namespace npuviz::intrinsics

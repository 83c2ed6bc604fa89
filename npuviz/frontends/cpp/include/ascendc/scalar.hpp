// Arithmetic on the scalar unit: rounding up, counting bits, and conversions.
#pragma once

#include "vector.hpp"

namespace npuviz {

// Rounds towards zero, then sets the last bit if anything was lost.
inline half rounded_to_odd(float value) {
  const half nearest = half(value);
  if (float(nearest) == value || value != value) return nearest;
  const bool went_outwards = __builtin_fabsf(float(nearest)) > __builtin_fabsf(value);
  return __builtin_bit_cast(half, uint16_t((__builtin_bit_cast(uint16_t, nearest) - went_outwards) | 1));
}

inline int32_t saturated(float whole) {
  if (whole != whole) return 0;
  return whole >= 0x1p31f ? INT32_MAX : whole <= -0x1p31f ? INT32_MIN : int32_t(whole);
}

}  // namespace npuviz

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t num1, int32_t num2) { return num2 ? (num1 + num2 - 1) / num2 : 0; }

template <int countValue>
int64_t GetBitCount(uint64_t valueIn) {
  return countValue ? bcnt1(valueIn) : bcnt0(valueIn);
}
template <int countValue>
int64_t GetSFFValue(uint64_t valueIn) {
  return countValue ? sff1(valueIn) : sff0(valueIn);
}
inline int64_t CountLeadingZero(uint64_t valueIn) { return clz(valueIn); }
inline int64_t CountBitsCntSameAsSignBit(int64_t valueIn) {
  return valueIn == 0 || valueIn == -1 ? -1 : clz(valueIn < 0 ? ~valueIn : valueIn) - 1;
}

template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn) {
  using enum RoundMode;
  if constexpr (std::is_same_v<U, half>) {
    static_assert(roundMode == CAST_ODD, "the scalar unit converts to half only with CAST_ODD");
    return npuviz::rounded_to_odd(valueIn);
  } else {
    static_assert(std::is_same_v<U, int32_t>, "the scalar unit converts only to half and int32_t");
    if constexpr (roundMode == CAST_ROUND) return npuviz::saturated(__builtin_roundf(valueIn));
    else if constexpr (roundMode == CAST_CEIL) return npuviz::saturated(__builtin_ceilf(valueIn));
    else if constexpr (roundMode == CAST_FLOOR) return npuviz::saturated(__builtin_floorf(valueIn));
    else if constexpr (roundMode == CAST_RINT) return npuviz::saturated(__builtin_rintf(valueIn));
    else static_assert(false, "the scalar unit converts to int32_t with CAST_ROUND, CAST_CEIL, CAST_FLOOR or CAST_RINT");
  }
}
inline bfloat16_t Cast(float fVal) { return fVal; }
inline float Cast(bfloat16_t bVal) { return bVal; }

template <typename T, typename U>
U GetScalarBitcodeValue(T scalarValue) {
  U bits{};
  __builtin_memcpy(&bits, &scalarValue, sizeof(T) < sizeof(U) ? sizeof(T) : sizeof(U));
  return bits;
}
template <typename T>
uint64_t GetScalarBitcodeValue(T scalarValue) {
  return GetScalarBitcodeValue<T, uint64_t>(scalarValue);
}

// The older names of the calls above.
template <int countValue>
int64_t ScalarGetCountOfValue(uint64_t valueIn) {
  return GetBitCount<countValue>(valueIn);
}
template <int countValue>
int64_t ScalarGetSFFValue(uint64_t valueIn) {
  return GetSFFValue<countValue>(valueIn);
}
inline int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }
template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T valueIn) {
  return Cast<T, U, roundMode>(valueIn);
}
inline bfloat16_t ToBfloat16(float fVal) { return fVal; }
inline float ToFloat(bfloat16_t bVal) { return bVal; }

}  // namespace AscendC

// std::numeric_limits of the element types. For a type that it does not know, the library would give 0 for each.
#pragma once

#include <limits>

#include "numbers.hpp"

namespace npuviz {

// A float of 16 bits, so many of which are its fraction.
template <typename T, int Fraction>
struct Limits16 {
 private:
  static constexpr int BIAS = (1 << (14 - Fraction)) - 1, INFINITE = 0x7fff >> Fraction << Fraction;
  static constexpr T of(int bits) { return __builtin_bit_cast(T, uint16_t(bits)); }

 public:
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true, has_denorm_loss = false;
  static constexpr bool is_iec559 = Fraction == 10, is_bounded = true, is_modulo = false;
  static constexpr bool traps = false, tinyness_before = false;
  static constexpr std::float_denorm_style has_denorm = std::denorm_present;
  static constexpr std::float_round_style round_style = std::round_to_nearest;
  static constexpr int radix = 2, digits = Fraction + 1, min_exponent = 2 - BIAS, max_exponent = BIAS + 1;
  static constexpr int digits10 = Fraction * 301 / 1000, max_digits10 = 2 + digits * 301 / 1000;  // log10(2) is 0.301
  static constexpr int min_exponent10 = (1 - BIAS) * 301 / 1000, max_exponent10 = max_exponent * 301 / 1000;

  static constexpr T min() noexcept { return of(1 << Fraction); }
  static constexpr T max() noexcept { return of(INFINITE - 1); }
  static constexpr T lowest() noexcept { return of(0x8000 | (INFINITE - 1)); }
  static constexpr T epsilon() noexcept { return of((BIAS - Fraction) << Fraction); }
  static constexpr T round_error() noexcept { return of((BIAS - 1) << Fraction); }
  static constexpr T infinity() noexcept { return of(INFINITE); }
  static constexpr T quiet_NaN() noexcept { return of(INFINITE | 1 << (Fraction - 1)); }
  static constexpr T signaling_NaN() noexcept { return of(INFINITE | 1 << (Fraction - 2)); }
  static constexpr T denorm_min() noexcept { return of(1); }
};

// Scalar code does not compute with a smaller type, so to ask for one of its limits is a compile error.
struct NoLimitsInScalarCode {
  static constexpr bool is_specialized = false;
};

}  // namespace npuviz

template <>
class std::numeric_limits<half> : public npuviz::Limits16<half, 10> {};
template <>
class std::numeric_limits<bfloat16_t> : public npuviz::Limits16<bfloat16_t, 7> {};

#define NPUVIZ_NO_LIMITS(Type) \
  template <>                  \
  class std::numeric_limits<Type> : public npuviz::NoLimitsInScalarCode {};
NPUVIZ_NO_LIMITS(float8_e4m3_t) NPUVIZ_NO_LIMITS(float8_e5m2_t) NPUVIZ_NO_LIMITS(float8_e8m0_t)
NPUVIZ_NO_LIMITS(hifloat8_t) NPUVIZ_NO_LIMITS(float4_e1m2x2_t) NPUVIZ_NO_LIMITS(float4_e2m1x2_t)
NPUVIZ_NO_LIMITS(pto::int4b_t)
#undef NPUVIZ_NO_LIMITS

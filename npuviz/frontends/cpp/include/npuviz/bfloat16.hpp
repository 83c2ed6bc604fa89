// A class, because the WebAssembly back end has no bfloat16 of its own. It computes as `half` does: with another of its
// kind or an integer the result is rounded to a bfloat16_t, and with a float or a double the result has that type.
#pragma once

#include <cstdint>
#include <type_traits>

#define NPUVIZ_ASSIGNMENT(sign)                                                        \
  template <typename T>                                                                \
  constexpr bfloat16_t& operator sign##=(T other) { return *this = *this sign other; } \
  template <typename T>                                                                \
  void operator sign##=(T other) volatile { *this = bfloat16_t(*this) sign other; }

class bfloat16_t {
 public:
  bfloat16_t() = default;
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
  constexpr bfloat16_t(T value) : bits_(rounded(rounded_to_odd(value))) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits_} << 16); }

  // As templates, these leave the class trivial to copy.
  template <typename = void>
  bfloat16_t(const volatile bfloat16_t& other) : bits_(other.bits_) {}
  template <typename = void>
  void operator=(bfloat16_t other) volatile { bits_ = other.bits_; }
  operator float() const volatile { return bfloat16_t(*this); }

  constexpr bfloat16_t operator+() const { return *this; }
  constexpr bfloat16_t operator-() const { return -static_cast<float>(*this); }
  NPUVIZ_ASSIGNMENT(+) NPUVIZ_ASSIGNMENT(-) NPUVIZ_ASSIGNMENT(*) NPUVIZ_ASSIGNMENT(/)
  constexpr bfloat16_t& operator++() { return *this = static_cast<float>(*this) + 1; }
  constexpr bfloat16_t& operator--() { return *this = static_cast<float>(*this) - 1; }
  constexpr bfloat16_t operator++(int) {
    const bfloat16_t before = *this;
    return ++*this, before;
  }
  constexpr bfloat16_t operator--(int) {
    const bfloat16_t before = *this;
    return --*this, before;
  }

 private:
  // Gives a float's bits, the last of which is set if anything was cut off, so that rounding again is rounding once.
  template <typename T>
  static constexpr uint32_t rounded_to_odd(T value) {
    if constexpr (std::is_integral_v<T> && sizeof(T) >= 4) {
      using Unsigned = std::make_unsigned_t<T>;
      Unsigned size = value < 0 ? -Unsigned(value) : Unsigned(value);
      float scale = value < 0 ? -1 : 1;
      for (; size >> 24; scale *= 2) size = size >> 1 | (size & 1);
      return __builtin_bit_cast(uint32_t, uint32_t(size) * scale);
    } else {
      const float near = static_cast<float>(value);
      const uint32_t bits = __builtin_bit_cast(uint32_t, near);
      if constexpr (std::is_floating_point_v<T> && sizeof(T) > 4)
        if (near < value || near > value) return (bits - (value < 0 ? near < value : near > value)) | 1;
      return bits;
    }
  }
  static constexpr uint16_t rounded(uint32_t bits) {
    const bool nan = (bits & 0x7fffffff) > 0x7f800000;
    return nan ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  uint16_t bits_;
};

namespace npuviz {
template <typename T>
constexpr bool is_whole = std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);
template <typename A, typename B>
using IfBfloat16 = std::enable_if_t<std::is_same_v<A, bfloat16_t> ? std::is_same_v<A, B> || is_whole<B>
                                                                  : is_whole<A> && std::is_same_v<B, bfloat16_t>>;
}  // namespace npuviz

#define NPUVIZ_OPERATOR(Result, sign)                                    \
  template <typename A, typename B, typename = npuviz::IfBfloat16<A, B>> \
  constexpr Result operator sign(A a, B b) { return float(bfloat16_t(a)) sign float(bfloat16_t(b)); }
NPUVIZ_OPERATOR(bfloat16_t, +) NPUVIZ_OPERATOR(bfloat16_t, -) NPUVIZ_OPERATOR(bfloat16_t, *)
NPUVIZ_OPERATOR(bfloat16_t, /) NPUVIZ_OPERATOR(bool, ==) NPUVIZ_OPERATOR(bool, !=) NPUVIZ_OPERATOR(bool, <)
NPUVIZ_OPERATOR(bool, >) NPUVIZ_OPERATOR(bool, <=) NPUVIZ_OPERATOR(bool, >=)
#undef NPUVIZ_OPERATOR
#undef NPUVIZ_ASSIGNMENT

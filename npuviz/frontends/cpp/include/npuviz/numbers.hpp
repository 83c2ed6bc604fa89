// The element types.
#pragma once

#include <cstdint>
#include <type_traits>

using half = _Float16;
using float16_t = half;
using float32_t = float;

// A class, because the WebAssembly back end has no bfloat16 of its own.
class bfloat16_t {
 public:
  bfloat16_t() = default;
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
  constexpr bfloat16_t(T value) : bits_(rounded(__builtin_bit_cast(uint32_t, static_cast<float>(value)))) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits_} << 16); }

 private:
  static constexpr uint16_t rounded(uint32_t bits) {
    const bool nan = (bits & 0x7fffffff) > 0x7f800000;
    return nan ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  uint16_t bits_;
};

namespace npuviz {

template <typename T>
constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

// Writes NumPy's name for T, or nothing if T is not an element type.
template <typename T>
constexpr void name_dtype(char (&name)[8]) {
  constexpr const char* integers[2][4] = {{"uint8", "uint16", "uint32", "uint64"}, {"int8", "int16", "int32", "int64"}};
  const char* text = "";
  if constexpr (std::is_same_v<T, half>) text = "float16";
  else if constexpr (std::is_same_v<T, bfloat16_t>) text = "bfloat16";
  else if constexpr (std::is_same_v<T, float>) text = "float32";
  else if constexpr (std::is_integral_v<T>) text = integers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
  for (int i = 0; i < 8 && text[i]; ++i) name[i] = text[i];
}

}  // namespace npuviz

// The element types.
#pragma once

#include <cstdint>
#include <type_traits>

#include "bfloat16.hpp"

using half = _Float16;
using float16_t = half;
using float32_t = float;

// Scalar code can hold and copy these, but only instructions compute with them.
#define NPUVIZ_BYTE_TYPE(Name) \
  struct Name {                \
    uint8_t bits;              \
  };
NPUVIZ_BYTE_TYPE(float8_e4m3_t) NPUVIZ_BYTE_TYPE(float8_e5m2_t) NPUVIZ_BYTE_TYPE(float8_e8m0_t)
NPUVIZ_BYTE_TYPE(hifloat8_t) NPUVIZ_BYTE_TYPE(float4_e1m2x2_t) NPUVIZ_BYTE_TYPE(float4_e2m1x2_t)
namespace pto {
NPUVIZ_BYTE_TYPE(int4b_t)
}
#undef NPUVIZ_BYTE_TYPE

namespace npuviz {

template <typename T>
constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

template <typename T>
constexpr uint32_t bits_of(T value) {
  if constexpr (sizeof(T) == 1) return __builtin_bit_cast(uint8_t, value);
  else if constexpr (sizeof(T) == 2) return __builtin_bit_cast(uint16_t, value);
  else if constexpr (sizeof(T) == 4) return __builtin_bit_cast(uint32_t, value);
  else if constexpr (std::is_integral_v<T>) return value;
  else return bits_of(static_cast<float>(value));
}

// Writes the name that isa/dtypes.py knows T by, or nothing if T is not an element type.
template <typename T>
constexpr void name_dtype(char (&name)[8]) {
  constexpr const char* integers[2][4] = {{"uint8", "uint16", "uint32", "uint64"}, {"int8", "int16", "int32", "int64"}};
  const char* text = "";
  if constexpr (std::is_same_v<T, half>) text = "float16";
  else if constexpr (std::is_same_v<T, bfloat16_t>) text = "bfloat16";
  else if constexpr (std::is_same_v<T, float>) text = "float32";
  else if constexpr (std::is_same_v<T, float8_e4m3_t>) text = "e4m3";
  else if constexpr (std::is_same_v<T, float8_e5m2_t>) text = "e5m2";
  else if constexpr (std::is_same_v<T, float8_e8m0_t>) text = "e8m0";
  else if constexpr (std::is_same_v<T, hifloat8_t>) text = "hifloat8";
  else if constexpr (std::is_same_v<T, float4_e1m2x2_t>) text = "e1m2x2";
  else if constexpr (std::is_same_v<T, float4_e2m1x2_t>) text = "e2m1x2";
  else if constexpr (std::is_same_v<T, pto::int4b_t>) text = "int4b";
  else if constexpr (std::is_integral_v<T>) text = integers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
  for (int i = 0; i < 8 && text[i]; ++i) name[i] = text[i];
}

}  // namespace npuviz

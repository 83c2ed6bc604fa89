// Questions that kernels ask about tile and tensor types, and custom pad values.
#pragma once

#include <cstddef>
#include <type_traits>

#include "enums.hpp"
#include "numbers.hpp"

namespace npuviz {

template <typename T>
constexpr bool has_layout(pto::BLayout blocks, pto::SLayout box) {
  return T::BFractal == blocks && T::SFractal == box;
}

}  // namespace npuviz

namespace pto {

template <typename T>
constexpr bool is_tile_data_v = requires { T::Loc; T::Numel; };
template <typename T>
constexpr bool is_conv_tile_v = requires { T::Loc; T::bufferSize; };
template <typename T>
constexpr bool is_global_data_v = requires { T::staticStride; T::layout; };
template <typename T>
constexpr bool is_boxed_tile = requires { requires T::isBoxedLayout; };
template <typename T>
constexpr bool is_boxed_data_v = is_boxed_tile<T>;

template <typename T>
struct is_tile : std::bool_constant<is_tile_data_v<T>> {};
template <typename T>
struct is_conv_tile : std::bool_constant<is_conv_tile_v<T>> {};
template <typename T>
struct is_global : std::bool_constant<is_global_data_v<T>> {};
template <typename T>
struct is_Nz_layout : std::bool_constant<npuviz::has_layout<T>(BLayout::ColMajor, SLayout::RowMajor)> {};
template <typename T>
struct is_Zn_layout : std::bool_constant<npuviz::has_layout<T>(BLayout::RowMajor, SLayout::ColMajor)> {};
template <typename T>
struct is_Zz_layout : std::bool_constant<npuviz::has_layout<T>(BLayout::RowMajor, SLayout::RowMajor)> {};

template <typename T>
using remove_gm_t = std::remove_cv_t<T>;
template <typename T, typename... Allowed>
constexpr bool isSupportType = (std::is_same_v<T, Allowed> || ...);

template <typename T>
constexpr TileLayoutCustom GetTileLayoutCustom() {
  using enum TileLayoutCustom;
  if (!T::isBoxedLayout) return T::isRowMajor ? ND : DN;
  if (T::SFractalSize != TileConfig::fractalABSize) return NONE;
  return is_Nz_layout<T>::value ? NZ : is_Zn_layout<T>::value ? ZN : is_Zz_layout<T>::value ? ZZ : NONE;
}

// In elements.
template <typename T>
constexpr std::size_t GetTileOffset(int row, int col) {
  constexpr int height = T::InnerRows, width = T::InnerCols;
  const int box = T::isRowMajor ? row / height * (T::Cols / width) + col / width
                                : col / width * (T::Rows / height) + row / height;
  const int i = row % height, j = col % width;
  return box * T::InnerNumel + (T::isInnerRowMajor ? i * width + j : j * height + i);
}

template <typename T>
constexpr PadValue PadValueCustom(T value) {
  return PadValue(uint64_t(PadValue::CustomBase) + npuviz::bits_of(value));
}
constexpr PadValue PadValueCustom16(uint16_t bits) { return PadValueCustom(bits); }
template <auto Value>
constexpr PadValue PadCustom = std::is_integral_v<decltype(Value)> ? PadValueCustom(int64_t(Value))
                                                                   : PadValueCustom(Value);
constexpr bool isCustomPadValue(PadValue pad) { return pad >= PadValue::CustomBase; }
constexpr uint32_t getCustomPadBits(PadValue pad) { return uint32_t(pad); }

}  // namespace pto

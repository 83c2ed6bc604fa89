// Questions about types, and the vendor's small copy of the standard library, which here is the real one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../npuviz/numbers.hpp"

namespace AscendC {

namespace Std {

using namespace std;

// Unlike the standard's, these take two types.
template <typename T, typename U>
constexpr auto min(T src0, U src1) {
  return src0 < src1 ? src0 : src1;
}
template <typename T, typename U>
constexpr auto max(T src0, U src1) {
  return src0 > src1 ? src0 : src1;
}
template <typename T>
T abs(const T src) {
  return src < 0 ? -src : src;
}
template <typename T>
T sqrt(const T src) {
  return T(__builtin_sqrt(double(src)));
}

template <typename T>
struct is_floating_point : bool_constant<npuviz::is_real<remove_cv_t<T>>> {};
template <typename T>
constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <typename T, typename... Types>
struct is_one_of : bool_constant<(is_same_v<T, Types> || ...)> {};
template <typename T, typename... Types>
constexpr bool is_one_of_v = is_one_of<T, Types...>::value;

template <typename T>
struct is_tuple : false_type {};
template <typename... Types>
struct is_tuple<tuple<Types...>> : true_type {};
template <typename T>
constexpr bool is_tuple_v = is_tuple<T>::value;

template <size_t value>
using Int = integral_constant<size_t, value>;

}  // namespace Std

using TrueType = std::true_type;
using FalseType = std::false_type;
template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};
template <bool condition, typename T, typename U>
struct Conditional : std::conditional<condition, T, U> {};
template <typename T>
using PrimT = T;

template <typename T, typename... Types>
constexpr bool SupportType() {
  return Std::is_one_of_v<T, Types...>;
}
template <typename T, int... sizes>
constexpr bool SupportBytes() {
  return ((sizeof(T) == sizes) || ...);
}

}  // namespace AscendC

// printf of `half` and `bfloat16_t`, which C does not turn into doubles as it does floats.
#pragma once

#include <cstdio>

#include "numbers.hpp"

namespace npuviz {
template <typename T>
constexpr bool is_real16 = is_real<T> && !std::is_floating_point_v<T>;
template <typename T>
using Printed = std::conditional_t<is_real16<T>, double, T>;
}  // namespace npuviz

template <typename... Values, std::enable_if_t<(npuviz::is_real16<Values> || ...), int> = 0>
int printf(const char* format, Values... values) {
  return printf(format, static_cast<npuviz::Printed<Values>>(values)...);
}
template <typename... Values, std::enable_if_t<(npuviz::is_real16<Values> || ...), int> = 0>
int fprintf(FILE* file, const char* format, Values... values) {
  return fprintf(file, format, static_cast<npuviz::Printed<Values>>(values)...);
}

namespace std {
using ::fprintf;
using ::printf;
}  // namespace std

namespace cce {
using ::printf;
}  // namespace cce

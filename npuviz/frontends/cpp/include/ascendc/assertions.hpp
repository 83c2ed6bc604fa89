// What the assertions of this_build.hpp stand on.
#pragma once

#include "call.hpp"

namespace npuviz {

struct Text {
  const char* text;
  void npuviz_put() const { npuviz_text(text); }
};

// `stops` is whether a device checks this kind of assertion.
inline void assertion_failed(const char* macro, const char* condition, bool stops) {
  issue("assertion", Text{macro}, Text{condition}, stops);
  if (stops) __builtin_trap();
}

inline void print_if_given() {}
template <typename... Values>
void print_if_given(const char* format, Values... values) {
  cce::printf(format, values...);
}

}  // namespace npuviz

#undef assert
#define NPUVIZ_ASSERT(macro, condition, ...) \
  ((condition) ? void() : (::npuviz::print_if_given(__VA_ARGS__), ::npuviz::assertion_failed(macro, #condition, true)))
#define NPUVIZ_CPU_ASSERT(macro, condition) ((condition) ? void() : ::npuviz::assertion_failed(macro, #condition, false))
#define KERNEL_LOG(...)

// Calling the entry, and what `<<<>>>` is rewritten to.
#pragma once

#include <type_traits>
#include <utility>

#include "abi.hpp"

namespace npuviz {

// The host runs a wrapper once to learn its block_dim. Each core then runs it again, and goes into the kernel.
struct Launch {
  template <typename... Rest>
  explicit Launch(long block_dim, const Rest&...) : enter(npuviz_launch(block_dim)) {}
  ~Launch() { npuviz_landed(); }
  bool enter;
};

// Stands in for a block of code that names something we do not model. unmodelled.py looks for it by its number.
template <int Number>
[[noreturn]] void unmodelled(const char* what) {
  npuviz_refuse(what);
}

// Arguments lie one after another, each in a whole number of words.
template <typename... Parameters>
constexpr unsigned long argument_offset(unsigned long index) {
  const unsigned long sizes[] = {(sizeof(std::remove_reference_t<Parameters>) + 7) / 8 * 8 ..., 0};
  unsigned long offset = 0;
  for (unsigned long i = 0; i < index; ++i) offset += sizes[i];
  return offset;
}

template <typename Result, typename... Parameters>
void call(Result (*entry)(Parameters...), char* arguments) {
  [&]<unsigned long... I>(std::index_sequence<I...>) {
    entry(static_cast<Parameters>(
        *reinterpret_cast<std::remove_reference_t<Parameters>*>(arguments + argument_offset<Parameters...>(I)))...);
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace npuviz

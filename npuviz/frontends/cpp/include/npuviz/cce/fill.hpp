// The intrinsics that fill the cube's buffers with a value.
#pragma once

#include "operands.hpp"

namespace npuviz {

// A 16-bit float is repeated to make up the 32-bit pattern.
template <typename Value>
uint32_t fill_pattern(Value value) {
  return bits_of(value) * (is_real<Value> && sizeof(Value) == 2 ? 0x10001 : 1);
}

}  // namespace npuviz

namespace npuviz::intrinsics {

template <typename Value>
void create_cbuf_matrix(void* dst, int64_t config, Value value) {
  npuviz_cube_work();
  issue("create_cbuf_matrix", Word(dst), config, fill_pattern(value));
}

}  // namespace npuviz::intrinsics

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

inline void create_cbuf_matrix_bf16(void* dst, int64_t config, bfloat16_t value) {
  create_cbuf_matrix(dst, config, value);
}

#define NPUVIZ_FILL_INTRINSIC(Name, Where)                     \
  template <typename D, typename Value>                        \
  void Name(D* dst, int64_t config, Value value) {             \
    npuviz_cube_work();                                        \
    issue(#Name, in<Where>(dst), config, fill_pattern(value)); \
  }
NPUVIZ_FILL_INTRINSIC(create_ca_matrix, L0A)
NPUVIZ_FILL_INTRINSIC(create_cb_matrix, L0B)
NPUVIZ_FILL_INTRINSIC(create_ca_matrix_bf16, L0A)
NPUVIZ_FILL_INTRINSIC(create_cb_matrix_bf16, L0B)
#undef NPUVIZ_FILL_INTRINSIC

}  // namespace npuviz::intrinsics

// The intrinsics of isa/pto/matrix/intrinsics.py.
#pragma once

#include "options.hpp"

namespace npuviz {

inline auto bytes_at(const void* pointer) {
  return pto::GlobalTensor<uint8_t, pto::Shape<1, 1, 1, 1, 1>, pto::Stride<1, 1, 1, 1, 1>>((uint8_t*)pointer);
}

}  // namespace npuviz

#define NPUVIZ_BURSTS(Name, kind, Destination)                                                                      \
  inline void Name(void* dst, const void* src, uint8_t id, uint16_t count, uint16_t blocks, uint16_t src_gap,       \
                   uint16_t dst_gap) {                                                                              \
    npuviz_##kind##_work();                                                                                         \
    npuviz::issue(#Name, Destination(dst), npuviz::Word(src), id, count, blocks, src_gap, dst_gap);                 \
  }
NPUVIZ_BURSTS(copy_cbuf_to_gm, cube, npuviz::bytes_at)
NPUVIZ_BURSTS(copy_cbuf_to_ubuf, cube, npuviz::Word)
NPUVIZ_BURSTS(copy_ubuf_to_cbuf, vector, npuviz::Word)
#undef NPUVIZ_BURSTS

inline void copy_ubuf_to_gm_align_v2(void* dst, const void* src, uint8_t id, uint32_t count, uint32_t size_bytes,
                                     uint8_t cache, uint64_t dst_pitch, uint32_t src_pitch) {
  npuviz_vector_work();
  npuviz::issue("copy_ubuf_to_gm_align_v2", npuviz::bytes_at(dst), npuviz::Word(src), id, count, size_bytes, cache,
                dst_pitch, src_pitch);
}

// A 16-bit float is repeated to make up the pattern.
template <typename Value>
void create_cbuf_matrix(void* dst, int64_t config, Value value) {
  npuviz_cube_work();
  const bool is_short = npuviz::is_real<Value> && sizeof(Value) == 2;
  npuviz::issue("create_cbuf_matrix", npuviz::Word(dst), config, npuviz::bits_of(value) * (is_short ? 0x10001 : 1));
}

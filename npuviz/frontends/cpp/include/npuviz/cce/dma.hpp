// The intrinsics that copy bursts: isa/cce/copies/.
#pragma once

#include "atomics.hpp"

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace npuviz {

// The bits that a padded load pads with, or -1 while they are arbitrary.
inline Word padding_bits = -1;

}  // namespace npuviz

namespace npuviz::intrinsics {

#define NPUVIZ_BURST_INTRINSIC(Name, kind, To, From)                                                 \
  template <typename D, typename S>                                                                  \
  void Name(D* dst, S* src, Word, Word bursts, Word blocks, Word src_gap, Word dst_gap) {            \
    npuviz_##kind##_work();                                                                          \
    issue(#Name, in<To>(dst), in<From>(src), bursts, blocks, src_gap, dst_gap, atomic_mode());       \
  }
NPUVIZ_BURST_INTRINSIC(copy_gm_to_ubuf, vector, UB, GM)
NPUVIZ_BURST_INTRINSIC(copy_ubuf_to_gm, vector, GM, UB)
NPUVIZ_BURST_INTRINSIC(copy_ubuf_to_ubuf, vector, UB, UB)
NPUVIZ_BURST_INTRINSIC(copy_gm_to_cbuf, cube, L1, GM)
#undef NPUVIZ_BURST_INTRINSIC

template <typename D, typename S>
void copy_gm_to_cbuf(D* dst, S* src, Word sid, Word bursts, Word blocks, Word src_gap, Word dst_gap, pad_t mode) {
  if (mode != PAD_NONE) npuviz_refuse("copy_gm_to_cbuf with a padding mode");
  copy_gm_to_cbuf(dst, src, sid, bursts, blocks, src_gap, dst_gap);
}

template <typename S>
void copy_cbuf_to_bt(uint64_t dst, S* src, bool widens, Word bursts, Word length, Word src_gap, Word dst_gap) {
  npuviz_cube_work();
  if (widens) issue("copy_cbuf_to_bt", in<BIAS>((float*)dst), in<L1>((half*)src), bursts, length, src_gap, dst_gap, 0);
  else issue("copy_cbuf_to_bt", in<BIAS>((S*)dst), in<L1>(src), bursts, length, src_gap, dst_gap, 0);
}

template <typename D, typename S>
void copy_cbuf_to_fbuf(D* dst, S* src, Word bursts, Word length, Word src_gap, Word dst_gap) {
  npuviz_cube_work();
  issue("copy_cbuf_to_fbuf", in<SCALING>(dst), in<L1>(src), bursts, length, src_gap, dst_gap, 0);
}

inline void set_mov_pad_val(uint64_t bits) { padding_bits = uint32_t(bits); }

#define NPUVIZ_PADDED_INTRINSICS(Bits)                                                                              \
  template <typename D, typename S>                                                                                 \
  void copy_gm_to_ubuf_align_b##Bits(D* dst, S* src, Word, Word bursts, Word bytes, Word left, Word right,          \
                                     Word src_gap, Word dst_gap) {                                                  \
    npuviz_vector_work();                                                                                           \
    issue("copy_gm_to_ubuf_align_b" #Bits, in<UB>(dst), in<GM>(src), Bits / 8, left, right, padding_bits, bursts,   \
          bytes, src_gap, dst_gap);                                                                                 \
  }                                                                                                                 \
  template <typename D, typename S>                                                                                 \
  void copy_ubuf_to_gm_align_b##Bits(D* dst, S* src, Word, Word bursts, Word bytes, Word left, Word right,          \
                                     Word src_gap, Word dst_gap) {                                                  \
    npuviz_vector_work();                                                                                           \
    if (left || right) npuviz_refuse("copy_ubuf_to_gm_align_b" #Bits " with padding");                              \
    issue("copy_ubuf_to_gm_align_b" #Bits, in<GM>(dst), in<UB>(src), atomic_mode(), bursts, bytes, src_gap,         \
          dst_gap);                                                                                                 \
  }
NPUVIZ_PADDED_INTRINSICS(8)
NPUVIZ_PADDED_INTRINSICS(16)
NPUVIZ_PADDED_INTRINSICS(32)
#undef NPUVIZ_PADDED_INTRINSICS

// The name gives the size of an element, so a pointer of another size is taken as `Raw`.
#define NPUVIZ_TO_NZ_INTRINSIC(Name, Raw)                                                                           \
  template <typename D, typename S>                                                                                 \
  void Name(D* dst, S* src, Word, Word matrices, Word rows, Word cols, Word src_matrix, Word src_row,               \
            Word dst_column, Word dst_row, Word dst_matrix) {                                                       \
    using T = std::conditional_t<sizeof(std::conditional_t<std::is_void_v<S>, char, S>) == sizeof(Raw), S, Raw>;    \
    npuviz_cube_work();                                                                                             \
    issue(#Name, in<L1>((T*)dst), in<GM>((T*)src), matrices, rows, cols, src_matrix, src_row, dst_column, dst_row,  \
          dst_matrix);                                                                                              \
  }
NPUVIZ_TO_NZ_INTRINSIC(copy_gm_to_cbuf_multi_nd2nz_b8, uint8_t)
NPUVIZ_TO_NZ_INTRINSIC(copy_gm_to_cbuf_multi_nd2nz_b16, uint16_t)
NPUVIZ_TO_NZ_INTRINSIC(copy_gm_to_cbuf_multi_nd2nz_b32s, uint32_t)
#undef NPUVIZ_TO_NZ_INTRINSIC

inline void copy_cbuf_to_gm(void* dst, const void* src, uint8_t sid, uint16_t bursts, uint16_t blocks, uint16_t src_gap,
                            uint16_t dst_gap) {
  npuviz_cube_work();
  if (atomic_mode()) npuviz_refuse("copy_cbuf_to_gm in atomic mode");
  issue("copy_cbuf_to_gm", in<GM>(dst), Word(src), sid, bursts, blocks, src_gap, dst_gap);
}

inline void copy_cbuf_to_ubuf(void* dst, const void* src, uint8_t receiver, uint16_t bursts, uint16_t blocks,
                              uint16_t src_gap, uint16_t dst_gap) {
  npuviz_cube_work();
  issue("copy_cbuf_to_ubuf", Word(dst), Word(src), receiver, bursts, blocks, src_gap, dst_gap);
}

inline void copy_ubuf_to_cbuf(void* dst, const void* src, uint8_t sid, uint16_t bursts, uint16_t blocks,
                              uint16_t src_gap, uint16_t dst_gap) {
  npuviz_vector_work();
  issue("copy_ubuf_to_cbuf", Word(dst), Word(src), sid, bursts, blocks, src_gap, dst_gap);
}

inline void copy_ubuf_to_gm_align_v2(void* dst, const void* src, uint8_t sid, uint32_t bursts, uint32_t bytes,
                                     uint8_t cache, uint64_t dst_pitch, uint32_t src_pitch) {
  npuviz_vector_work();
  if (atomic_mode()) npuviz_refuse("copy_ubuf_to_gm_align_v2 in atomic mode");
  issue("copy_ubuf_to_gm_align_v2", in<GM>(dst), Word(src), sid, bursts, bytes, cache, dst_pitch, src_pitch);
}

}  // namespace npuviz::intrinsics

// The intrinsics of isa/cce/vector/rearrange.py, gather.py and sort.py.
#pragma once

#include "operands.hpp"

namespace npuviz {

template <int Count>
struct InUbList {
  InUb starts[Count];
  void npuviz_put() const {
    for (const InUb& start : starts) start.npuviz_put();
  }
};

// Eight registers, each of which holds the addresses of 8 blocks. An instruction names the first of a pair.
inline uint64_t address_registers[8][8];

template <typename T>
InUbList<16> blocks_at(const uint64_t* addresses) {
  InUbList<16> list;
  for (int i = 0; i < 16; ++i) list.starts[i] = (T*)addresses[i];
  return list;
}

}  // namespace npuviz

namespace npuviz::intrinsics {

inline void vbrcb(const InUb& dst, const InUb& src, Word dst_block, Word dst_repeat, Word repeats) {
  issue("vbrcb", dst, src, dst_block, dst_repeat, repeats);
}

inline void vtranspose(const InUb& dst, const InUb& src) { issue("vtranspose", dst, src); }

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
inline void set_va_reg_sb(ub_addr8_t which, const uint64_t* addresses) {
  __builtin_memcpy(address_registers[which], addresses, sizeof address_registers[which]);
}

#define NPUVIZ_BLOCK_TRANSPOSITION(Name, T)                                                                   \
  inline void Name(ub_addr8_t dst, ub_addr8_t src, Word repeats, Word dst_repeat, Word src_repeat,            \
                   bool dst_upper = false, bool src_upper = false) {                                          \
    issue(#Name, blocks_at<T>(address_registers[dst & 6]), blocks_at<T>(address_registers[src & 6]), repeats, \
          dst_repeat, src_repeat, dst_upper, src_upper);                                                      \
  }
NPUVIZ_BLOCK_TRANSPOSITION(scatter_vnchwconv_b8, uint8_t)
NPUVIZ_BLOCK_TRANSPOSITION(scatter_vnchwconv_b16, uint16_t)
NPUVIZ_BLOCK_TRANSPOSITION(scatter_vnchwconv_b32, uint32_t)
#undef NPUVIZ_BLOCK_TRANSPOSITION

inline void vgather(const InUb& dst, const InUb& offsets, uint32_t base, Word dst_repeat, Word repeats) {
  issue("vgather", CurrentMask{}, dst, offsets, InUb((void*)Word(base)), dst_repeat, repeats);
}
inline void vgatherb(const InUb& dst, const InUb& offsets, uint32_t base, Word dst_repeat, Word dst_block,
                     Word repeats) {
  issue("vgatherb", dst, offsets, InUb((void*)Word(base)), dst_repeat, dst_block, repeats);
}

inline void vreducev2(const InUb& dst, const InUb& src, const InUb& bits, Word repeats, Word src_block, Word pattern,
                      Word src_repeat, Word bits_repeat) {
  issue("vreducev2", CurrentMask{}, dst, src, pattern ? src : bits, repeats, src_block, pattern, src_repeat,
        bits_repeat);
}

inline void vbitsort(const InUb& dst, const InUb& scores, const InUb& indices, Word repeats) {
  issue("vbitsort", dst, scores, indices, repeats);
}

template <typename T>
void vmrgsort4(T* dst, T* const lists[4], uint64_t lengths, uint64_t config) {
  issue("vmrgsort4", InUb(dst), InUbList<4>{lists[0], lists[1], lists[2], lists[3]}, lengths & 0xFFFF,
        lengths >> 16 & 0xFFFF, lengths >> 32 & 0xFFFF, lengths >> 48, config & 0xFF, config >> 8 & 15,
        config >> 12 & 1);
}

}  // namespace npuviz::intrinsics

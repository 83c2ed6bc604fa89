// The intrinsics of isa/cce/ that copy bursts of bytes.
#pragma once

#include "operands.hpp"

namespace npuviz::intrinsics {

#define NPUVIZ_BURST_INTRINSIC(Name, To, From)                                                                  \
  template <typename D, typename S>                                                                             \
  void Name(const D& dst, const S& src, Word, Word bursts, Word blocks, Word src_gap, Word dst_gap) {           \
    issue(#Name, in<To>(dst), in<From>(src), bursts, blocks, src_gap, dst_gap);                                 \
  }
NPUVIZ_BURST_INTRINSIC(copy_gm_to_ubuf, UB, GM)
NPUVIZ_BURST_INTRINSIC(copy_ubuf_to_gm, GM, UB)
#undef NPUVIZ_BURST_INTRINSIC

}  // namespace npuviz::intrinsics

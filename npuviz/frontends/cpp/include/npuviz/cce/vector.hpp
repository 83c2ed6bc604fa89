// The vector intrinsics of isa/cce/. Their fields are wide here, so that a value which does not fit can be reported.
#pragma once

#include "mask.hpp"

namespace npuviz::intrinsics {

#define NPUVIZ_BINARY_INTRINSIC(Name)                                                                            \
  template <typename D, typename A, typename B>                                                                  \
  void Name(const D& dst, const A& a, const B& b, Word repeats, Word dst_block, Word a_block, Word b_block,      \
            Word dst_repeat, Word a_repeat, Word b_repeat) {                                                     \
    npuviz_vector_work();                                                                                        \
    issue(#Name, CurrentMask{}, in<UB>(dst), in<UB>(a), in<UB>(b), repeats, dst_block, a_block, b_block,         \
          dst_repeat, a_repeat, b_repeat);                                                                       \
  }
NPUVIZ_BINARY_INTRINSIC(vadd)
NPUVIZ_BINARY_INTRINSIC(vsub)
NPUVIZ_BINARY_INTRINSIC(vmul)
NPUVIZ_BINARY_INTRINSIC(vmax)
NPUVIZ_BINARY_INTRINSIC(vmin)
#undef NPUVIZ_BINARY_INTRINSIC

}  // namespace npuviz::intrinsics

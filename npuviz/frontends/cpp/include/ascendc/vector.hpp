// The basic vector API.
#pragma once

#include "tensors.hpp"

namespace npuviz {

// The form of a call that takes a count runs in counter mode, and leaves a full mask in normal mode.
struct Counting {
  explicit Counting(Word count) { npuviz_mask_register = {0, count, true}; }
  ~Counting() { npuviz_mask_register = {}; }
};

}  // namespace npuviz

namespace AscendC {

#define NPUVIZ_BINARY_CALL(Name, intrinsic)                                                                     \
  template <typename T>                                                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count) { \
    const npuviz::Calling as(#Name);                                                                            \
    const npuviz::Counting mask(count);                                                                         \
    intrinsic(dst, src0, src1, 1, 1, 1, 1, 8, 8, 8);                                                            \
  }
NPUVIZ_BINARY_CALL(Add, vadd)
NPUVIZ_BINARY_CALL(Sub, vsub)
NPUVIZ_BINARY_CALL(Mul, vmul)
NPUVIZ_BINARY_CALL(Max, vmax)
NPUVIZ_BINARY_CALL(Min, vmin)
#undef NPUVIZ_BINARY_CALL

}  // namespace AscendC

// High-level activation functions.
#pragma once

#include "maths.hpp"

namespace AscendC {

NPUVIZ_OF_ONE(Sigmoid)
NPUVIZ_OF_TWO(GeGLU)
NPUVIZ_OF_TWO(ReGlu)
NPUVIZ_ELEMENTWISE_CALL(SwiGLU, (const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta),
                        (src0, src1, beta), src0, false)

template <typename T, bool isReuseSource = false>
void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  npuviz::library_call("Silu", npuviz::free_ub(), false, count, dst, src);
}
template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, T beta) {
  npuviz::library_call("Swish", npuviz::free_ub(), false, count, dst, src, beta);
}

#define NPUVIZ_GELU_CALL(Name)                                                                              \
  template <typename T, bool highPrecision = false, bool highPerformance = false>                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, uint32_t count) { \
    npuviz::library_call(#Name, tmp, false, count, dst, src);                                               \
  }                                                                                                         \
  template <typename T, bool highPrecision = false, bool highPerformance = false>                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {                         \
    npuviz::library_call(#Name, npuviz::free_ub(), false, count, dst, src);                                 \
  }
NPUVIZ_GELU_CALL(Gelu)
NPUVIZ_GELU_CALL(FasterGelu)
NPUVIZ_GELU_CALL(FasterGeluV2)
#undef NPUVIZ_GELU_CALL

}  // namespace AscendC

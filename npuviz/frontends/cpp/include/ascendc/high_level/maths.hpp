// High-level maths, element by element. Each call has forms with and without a temporary tensor and a count.
#pragma once

#include "library.hpp"

// `Sources` are the parameters after `dst`, and `Passed` their names, each list in parentheses. With no count, the
// call takes the size of the tensor `sized`. Only where `reuses` holds may it overwrite its source.
#define NPUVIZ_ELEMENTWISE_CALL(Name, Sources, Passed, sized, reuses)                                 \
  template <typename T, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, NPUVIZ_LIST Sources, const npuviz::Tmp& tmp, uint32_t count) { \
    npuviz::library_call(#Name, tmp, reuses, count, dst, NPUVIZ_LIST Passed);                         \
  }                                                                                                   \
  template <typename T, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, NPUVIZ_LIST Sources, uint32_t count) {                         \
    npuviz::library_call(#Name, npuviz::free_ub(), reuses, count, dst, NPUVIZ_LIST Passed);           \
  }                                                                                                   \
  template <typename T, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, NPUVIZ_LIST Sources, const npuviz::Tmp& tmp) {                 \
    npuviz::library_call(#Name, tmp, reuses, sized.GetSize(), dst, NPUVIZ_LIST Passed);               \
  }                                                                                                   \
  template <typename T, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, NPUVIZ_LIST Sources) {                                         \
    npuviz::library_call(#Name, npuviz::free_ub(), reuses, sized.GetSize(), dst, NPUVIZ_LIST Passed); \
  }
#define NPUVIZ_OF_ONE(Name) NPUVIZ_ELEMENTWISE_CALL(Name, (const LocalTensor<T>& src), (src), src, false)
#define NPUVIZ_OF_ONE_REUSED(Name) NPUVIZ_ELEMENTWISE_CALL(Name, (const LocalTensor<T>& src), (src), src, isReuseSource)
#define NPUVIZ_OF_TWO(Name) \
  NPUVIZ_ELEMENTWISE_CALL(Name, (const LocalTensor<T>& src0, const LocalTensor<T>& src1), (src0, src1), src0, false)

namespace AscendC {

NPUVIZ_OF_ONE(Ceil) NPUVIZ_OF_ONE(Floor) NPUVIZ_OF_ONE(Round) NPUVIZ_OF_ONE(Trunc) NPUVIZ_OF_ONE(Frac)
NPUVIZ_OF_ONE_REUSED(Sin) NPUVIZ_OF_ONE_REUSED(Cos) NPUVIZ_OF_ONE(Tan)
NPUVIZ_OF_ONE(Asin) NPUVIZ_OF_ONE(Acos) NPUVIZ_OF_ONE(Atan)
NPUVIZ_OF_ONE(Sinh) NPUVIZ_OF_ONE(Cosh) NPUVIZ_OF_ONE(Tanh)
NPUVIZ_OF_ONE(Asinh) NPUVIZ_OF_ONE(Acosh) NPUVIZ_OF_ONE(Atanh)
NPUVIZ_OF_ONE(Log) NPUVIZ_OF_ONE(Log2) NPUVIZ_OF_ONE(Log10)
NPUVIZ_OF_ONE(Erf) NPUVIZ_OF_ONE(Erfc) NPUVIZ_OF_ONE_REUSED(Lgamma) NPUVIZ_OF_ONE_REUSED(Digamma)
NPUVIZ_OF_ONE(Sign)
NPUVIZ_OF_TWO(Fmod) NPUVIZ_OF_TWO(Xor) NPUVIZ_OF_TWO(Power)
NPUVIZ_ELEMENTWISE_CALL(Power, (const LocalTensor<T>& base, const T& exponent), (base, exponent), base, false)
NPUVIZ_ELEMENTWISE_CALL(Power, (const T& base, const LocalTensor<T>& exponent), (base, exponent), exponent, false)

#define NPUVIZ_CLAMP_CALL(Name)                                                                                      \
  template <typename T, bool isReuseSource = false>                                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, T limit, uint32_t count) { \
    npuviz::library_call(#Name, tmp, false, count, dst, src, limit);                                                 \
  }                                                                                                                  \
  template <typename T, bool isReuseSource = false>                                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, T limit, uint32_t count) {                         \
    npuviz::library_call(#Name, npuviz::free_ub(), false, count, dst, src, limit);                                   \
  }
NPUVIZ_CLAMP_CALL(ClampMax)
NPUVIZ_CLAMP_CALL(ClampMin)
#undef NPUVIZ_CLAMP_CALL

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, uint32_t count) {
  npuviz::library_call("Exp", tmp, isReuseSource, count, dst, src, taylorExpandLevel);
}
template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  npuviz::library_call("Exp", npuviz::free_ub(), isReuseSource, count, dst, src, taylorExpandLevel);
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalar, const npuviz::Tmp& tmp, uint32_t count) {
  npuviz::library_call("Axpy", tmp, count, dst, src, scalar);
}

}  // namespace AscendC

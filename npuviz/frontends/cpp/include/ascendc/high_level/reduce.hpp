// High-level reductions of a matrix.
#pragma once

#include "library.hpp"

namespace AscendC {

// Each letter is an axis: R is reduced, and A is kept.
namespace Pattern::Reduce {
struct AR {
  static constexpr bool npuviz_along_rows = true;
};
struct RA {
  static constexpr bool npuviz_along_rows = false;
};
}  // namespace Pattern::Reduce

#define NPUVIZ_PATTERN_CALL(Name)                                                                                 \
  template <class T, class pattern, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, const uint32_t shape[], \
            bool srcInnerPad) {                                                                                   \
    npuviz::library_call(#Name, tmp, pattern::npuviz_along_rows, isReuseSource, srcInnerPad, shape[0],            \
                         shape[1], dst, src);                                                                     \
  }                                                                                                               \
  template <class T, class pattern, bool isReuseSource = false>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], bool srcInnerPad) {     \
    Name<T, pattern, isReuseSource>(dst, src, npuviz::free_ub(), shape, srcInnerPad);                             \
  }
NPUVIZ_PATTERN_CALL(ReduceSum) NPUVIZ_PATTERN_CALL(ReduceMean) NPUVIZ_PATTERN_CALL(ReduceProd)
NPUVIZ_PATTERN_CALL(ReduceMax) NPUVIZ_PATTERN_CALL(ReduceMin)
NPUVIZ_PATTERN_CALL(ReduceAny) NPUVIZ_PATTERN_CALL(ReduceAll)
#undef NPUVIZ_PATTERN_CALL

struct SumParams {
  uint32_t outter = 1, inner, n;
};
struct MeanParams {
  uint32_t outter = 1, inner, n;
};

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, const SumParams& params) {
  npuviz::library_call("Sum", tmp, params.outter, params.inner, params.n, false, dst, src);
  // After rows of several repeats, the vendor's leaves its last count in the mask register.
  constexpr uint32_t lanes = 256 / sizeof(T);
  for (uint32_t count = params.n; count > lanes;) {
    count = (count + lanes - 1) / lanes;
    npuviz_mask_register = {0, count};
  }
}
template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& params) {
  Sum(dst, src, npuviz::free_ub(), params);
}

template <typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, const MeanParams& params) {
  constexpr bool widens = sizeof(accType) > sizeof(T);
  npuviz::library_call("Mean", tmp, params.outter, params.inner, params.n, widens, dst, src);
  if (!widens && params.n * sizeof(T) > 256) npuviz_mask_register = {0, params.outter};  // as for Sum
}
template <typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& params) {
  Mean<T, accType>(dst, src, npuviz::free_ub(), params);
}

template <typename T, bool isReuseSource = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  const npuviz::Tmp& tmp, uint32_t count) {
  const npuviz::CallingThroughScalarUnit as("ReduceXorSum");
  npuviz::library_call("ReduceXorSum", tmp, isReuseSource, count, dst, src0, src1);
}
template <typename T, bool isReuseSource = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint32_t count) {
  ReduceXorSum<T, isReuseSource>(dst, src0, src1, npuviz::free_ub(), count);
}

}  // namespace AscendC

// Softmax over whole rows, and its gradient. With halves, the sums and maxima (of type S) may be floats.
#pragma once

#include "softmax_shapes.hpp"

namespace AscendC {

template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}) {
  const auto rows = npuviz::softmax_rows(shape, src.npuviz_shape, tiling.srcM, false, false, config);
  npuviz::library_call("SoftMax", tmp, rows, dst, src);
}
template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}) {
  SoftMax<T, isReuseSource, isBasicBlock, config>(dst, src, npuviz::free_ub(), tiling, shape);
}

// SoftMax writes the sums and maxima, and SimpleSoftMax reads them.
#define NPUVIZ_SOFTMAX_CALL(Name)                                                                               \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false,     \
            const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, typename S>                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,                    \
            const LocalTensor<T>& src, const npuviz::Tmp& tmp, const SoftMaxTiling& tiling,                     \
            const SoftMaxShapeInfo& shape = {}) {                                                               \
    const auto rows =                                                                                           \
        npuviz::softmax_rows(shape, src.npuviz_shape, tiling.srcM, isDataFormatNZ, isBasicBlock, config);       \
    npuviz::library_call(#Name, tmp, rows, dst, src, sum, max);                                                 \
  }                                                                                                             \
  template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false,     \
            const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, typename S>                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,                    \
            const LocalTensor<T>& src, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {       \
    Name<T, false, isBasicBlock, isDataFormatNZ, config>(dst, sum, max, src, npuviz::free_ub(), tiling, shape); \
  }
NPUVIZ_SOFTMAX_CALL(SoftMax)
NPUVIZ_SOFTMAX_CALL(SimpleSoftMax)
#undef NPUVIZ_SOFTMAX_CALL

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, const npuviz::Tmp& tmp, const LogSoftMaxTiling& tiling,
                const SoftMaxShapeInfo& shape = {}) {
  const auto rows = npuviz::softmax_rows(shape, src.npuviz_shape, tiling.srcM, isDataFormatNZ);
  npuviz::library_call("LogSoftMax", tmp, rows, dst, src, sum, max);
}

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 const npuviz::Tmp& tmp, const SoftMaxTiling& tiling, bool isFront = false,
                 const SoftMaxShapeInfo& shape = {}) {
  const auto rows = npuviz::softmax_rows(shape, src.npuviz_shape, tiling.srcM, isDataFormatNZ);
  npuviz::library_call("SoftmaxGrad", tmp, rows, dst, grad, src, isFront);
}
template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& shape = {}) {
  SoftmaxGrad<T, isReuseSource, isDataFormatNZ>(dst, grad, src, npuviz::free_ub(), tiling, isFront, shape);
}

template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                      const npuviz::Tmp& tmp, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {
  const npuviz::CallingOurOwn as("SoftmaxGradFront");
  SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, tmp, tiling, true, shape);
}
template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                      const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {
  SoftmaxGradFront<T, isBasicBlock, isDataFormatNZ>(dst, grad, src, npuviz::free_ub(), tiling, shape);
}

// Fills with `to` each row whose maximum has the bits `from`, and says whether there was one.
template <typename T1, typename T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T1>& result, const LocalTensor<T2>& max, uint32_t from, T1 to,
                      const SoftMaxShapeInfo& shape) {
  if (npuviz_is_cube()) return false;
  using Bits = std::conditional_t<sizeof(T2) == 2, uint16_t, uint32_t>;
  const npuviz::CallingThroughScalarUnit as("AdjustSoftMaxRes");
  const npuviz::SoftmaxRows rows{shape.srcM, shape.srcK, shape.srcK, isDataFormatNZ ? shape.srcM : 0};
  const uint32_t pitch = stepSizeMode && !isDataFormatNZ ? 1 : 32 / sizeof(T2);
  bool found = false;
  for (uint32_t row = 0; row < shape.srcM; ++row) {
    if (__builtin_bit_cast(Bits, max.GetValue(row * pitch)) != Bits(from)) continue;
    npuviz::library_call("AdjustSoftMaxRes", npuviz::free_ub(), rows, result, row, to);
    found = true;
  }
  npuviz_mask_register = {};
  return found;
}

}  // namespace AscendC

// The running softmax of flash attention, over one block of columns at a time. S is the type of the sums and maxima.
#pragma once

#include "softmax_shapes.hpp"

namespace npuviz {

// SoftmaxFlashV2 also works on the rows of padding, and may be told to trust its tiling.
inline SoftmaxRows flash_rows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& own,
                              const SoftMaxTiling& tiling, bool is_nz, const AscendC::SoftmaxConfig& config) {
  SoftmaxRows rows = softmax_rows(given, own, softmax_shape(given, own).srcM, is_nz, false, config);
  rows.has_bare_statistics = !is_nz && config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
  rows.lacks_tiling = !is_nz && !config.isCheckTiling && !tiling.srcM;
  return rows;
}

}  // namespace npuviz

namespace AscendC {

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename S>
void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                  const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<S>& inSum,
                  const LocalTensor<S>& inMax, const npuviz::Tmp& tmp, const SoftMaxTiling& tiling,
                  bool isUpdate = false, const SoftMaxShapeInfo& shape = {}) {
  const auto rows = npuviz::softmax_rows(shape, src.npuviz_shape, tiling.srcM, false);
  if (isUpdate) npuviz::library_call("SoftmaxFlash", tmp, rows, dst, src, sum, max, expMax, inSum, inMax);
  else npuviz::library_call("SoftmaxFlash", tmp, rows, dst, src, sum, max);
}
template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename S>
void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                  const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<S>& inSum,
                  const LocalTensor<S>& inMax, const SoftMaxTiling& tiling, bool isUpdate = false,
                  const SoftMaxShapeInfo& shape = {}) {
  SoftmaxFlash(dst, sum, max, src, expMax, inSum, inMax, npuviz::free_ub(), tiling, isUpdate, shape);
}

#define NPUVIZ_FLASH_OPTIONS                                                                                 \
  bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, \
       const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG

template <typename T, NPUVIZ_FLASH_OPTIONS, typename S>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<S>& inSum,
                    const LocalTensor<S>& inMax, const npuviz::Tmp& tmp, const SoftMaxTiling& tiling,
                    const SoftMaxShapeInfo& shape = {}) {
  const auto rows = npuviz::flash_rows(shape, src.npuviz_shape, tiling, isDataFormatNZ, config);
  if constexpr (isUpdate) npuviz::library_call("SoftmaxFlashV2", tmp, rows, dst, src, sum, max, expMax, inSum, inMax);
  else npuviz::library_call("SoftmaxFlashV2", tmp, rows, dst, src, sum, max);
}
template <typename T, NPUVIZ_FLASH_OPTIONS, typename S>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<S>& inSum,
                    const LocalTensor<S>& inMax, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {
  SoftmaxFlashV2<T, isUpdate, false, false, isDataFormatNZ, config>(dst, sum, max, src, expMax, inSum, inMax,
                                                                    npuviz::free_ub(), tiling, shape);
}

// These two also give the maxima of this block alone. In any mode but the one, the vendor's do nothing.
template <typename T, NPUVIZ_FLASH_OPTIONS>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& ownMax, const LocalTensor<T>& sum,
                    const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<T>& inSum, const LocalTensor<T>& inMax, const npuviz::Tmp& tmp,
                    const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {
  if constexpr (config.mode != SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC) return;
  auto rows = npuviz::flash_rows(shape, src.npuviz_shape, tiling, false, config);
  rows.lacks_tiling = !tiling.srcM;
  if (isUpdate) npuviz::library_call("SoftmaxFlashV2", tmp, rows, dst, src, sum, max, expMax, inSum, inMax, ownMax);
  else npuviz::library_call("SoftmaxFlashV2", tmp, rows, dst, src, sum, max);
}
template <typename T, NPUVIZ_FLASH_OPTIONS>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& ownMax, const LocalTensor<T>& sum,
                    const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<T>& inSum, const LocalTensor<T>& inMax, const SoftMaxTiling& tiling,
                    const SoftMaxShapeInfo& shape = {}) {
  SoftmaxFlashV2<T, isUpdate, false, false, false, config>(dst, ownMax, sum, max, src, expMax, inSum, inMax,
                                                           npuviz::free_ub(), tiling, shape);
}

template <typename T, typename S, NPUVIZ_FLASH_OPTIONS>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<S>& mean, const LocalTensor<S>& sum,
                    const LocalTensor<S>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<S>& inMean, const LocalTensor<S>& inSum, const LocalTensor<S>& inMax,
                    const npuviz::Tmp& tmp, const SoftMaxTiling& tiling, const SoftMaxParams& params) {
  const SoftMaxShapeInfo shape{params.srcM, params.srcK, params.oriSrcM, params.oriSrcK};
  const auto rows = npuviz::softmax_rows(shape, src.npuviz_shape, tiling.srcM, false);
  const auto issue = [&](const auto&... update) {
    npuviz::library_call("SoftmaxFlashV3", tmp, rows, params.loopCnt, params.splitMeanCnt, params.alpha, dst, src, mean,
                         sum, max, update...);
  };
  if constexpr (isUpdate) issue(expMax, inMean, inSum, inMax);
  else issue();
}
template <typename T, typename S, NPUVIZ_FLASH_OPTIONS>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<S>& mean, const LocalTensor<S>& sum,
                    const LocalTensor<S>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<S>& inMean, const LocalTensor<S>& inSum, const LocalTensor<S>& inMax,
                    const SoftMaxTiling& tiling, const SoftMaxParams& params) {
  SoftmaxFlashV3<T, S, isUpdate>(dst, mean, sum, max, src, expMax, inMean, inSum, inMax, npuviz::free_ub(), tiling,
                                 params);
}

#undef NPUVIZ_FLASH_OPTIONS

}  // namespace AscendC

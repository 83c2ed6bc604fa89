// Arithmetic progressions and running sums.
#pragma once

#include "library.hpp"

namespace AscendC {

// The scalar unit writes the first block, and V the rest.
template <typename T>
void Arange(const LocalTensor<T>& dst, T first, T difference, int32_t count) {
  if (npuviz_is_cube()) return;
  const npuviz::CallingOurOwn as("Arange");
  const npuviz::MaskRegister mask = npuviz_mask_register;
  const bool is_one_block = count <= int32_t(32 / sizeof(T));
  if (is_one_block) npuviz::hand_over(HardEvent::V_S);
  npuviz::library_call("ArangeFirstBlock", npuviz::free_ub(), dst, first, difference, count);
  npuviz::hand_over(HardEvent::S_V);
  if (is_one_block) npuviz_mask_register = mask;
  else npuviz::library_call("ArangeRest", npuviz::free_ub(), dst, first, difference, count);
}
template <typename T>
void ArithProgression(const LocalTensor<T>& dst, T first, T difference, int32_t count) {
  const npuviz::CallingOurOwn as("ArithProgression");
  Arange(dst, first, difference, count);
}

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
constexpr CumSumConfig defaultCumSumConfig{.outputLastRow = true};

struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, const npuviz::Tmp& tmp,
            const CumSumInfo& info) {
  if constexpr (config.outputLastRow)
    npuviz::library_call("CumSum", tmp, config.isLastAxis, info.outter, info.inner, dst, src, lastRow);
  else npuviz::library_call("CumSum", tmp, config.isLastAxis, info.outter, info.inner, dst, src);
}
template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            const CumSumInfo& info) {
  CumSum<T, config>(dst, lastRow, src, npuviz::free_ub(), info);
}

}  // namespace AscendC

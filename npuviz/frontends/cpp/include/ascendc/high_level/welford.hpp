// Welford's running mean and variance, for rows that are too long for one LayerNorm.
#pragma once

#include "library.hpp"

namespace AscendC {

struct WelfordUpdateConfig {
  bool isInplace = false;
};
constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};

struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec;

  void npuviz_put() const {
    const uint32_t counts[] = {rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength};
    for (const uint32_t count : counts) npuviz::put(count);
    npuviz::put(abRec);
    npuviz::put(rRec);
  }
};

template <typename T, typename U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& variance, const LocalTensor<U>& inMean,
                   const LocalTensor<U>& inVariance, const LocalTensor<T>& x, const npuviz::Tmp& tmp,
                   const WelfordUpdateParam& para) {
  npuviz::library_call("WelfordUpdate", tmp, para.abLength, para.abComputeLength, para.nRec, config.isInplace, mean,
                       variance, inMean, inVariance, x);
}
template <typename T, typename U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& variance, const LocalTensor<U>& inMean,
                   const LocalTensor<U>& inVariance, const LocalTensor<T>& x, const WelfordUpdateParam& para) {
  WelfordUpdate<T, U, isReuseSource, config>(mean, variance, inMean, inVariance, x, npuviz::free_ub(), para);
}

#define NPUVIZ_WELFORD_TENSORS                                                                          \
  const LocalTensor<float>& mean, const LocalTensor<float>& variance, const LocalTensor<float>& inMean, \
      const LocalTensor<float>& inVariance

template <bool isReuseSource = false>
void WelfordFinalize(NPUVIZ_WELFORD_TENSORS, const npuviz::Tmp& tmp, const WelfordFinalizePara& para) {
  npuviz::library_call("WelfordFinalize", tmp, para, mean, variance, inMean, inVariance);
}
template <bool isReuseSource = false>
void WelfordFinalize(NPUVIZ_WELFORD_TENSORS, const WelfordFinalizePara& para) {
  npuviz::library_call("WelfordFinalize", npuviz::free_ub(), para, mean, variance, inMean, inVariance);
}
template <bool isReuseSource = false>
void WelfordFinalize(NPUVIZ_WELFORD_TENSORS, const LocalTensor<int32_t>& counts, const npuviz::Tmp& tmp,
                     const WelfordFinalizePara& para) {
  npuviz::library_call("WelfordFinalize", tmp, para, mean, variance, inMean, inVariance, counts);
}
template <bool isReuseSource = false>
void WelfordFinalize(NPUVIZ_WELFORD_TENSORS, const LocalTensor<int32_t>& counts, const WelfordFinalizePara& para) {
  npuviz::library_call("WelfordFinalize", npuviz::free_ub(), para, mean, variance, inMean, inVariance, counts);
}

#undef NPUVIZ_WELFORD_TENSORS

}  // namespace AscendC

// The normalisations, and the gradients of LayerNorm. Most learn their shape only from their tiling.
#pragma once

#include "library.hpp"
#include "tilings.hpp"

namespace npuviz {

// The shape [B, S, H], which several tilings have under the same names.
template <typename Tiling>
struct TiledShape {
  const Tiling& tiling;

  void npuviz_put() const {
    const Word fields[] = {tiling.bLength, tiling.sLength, tiling.hLength, tiling.originalHLength};
    for (const Word field : fields) npuviz_number(SIGNED, field);
  }
};
template <typename Tiling>
TiledShape(const Tiling&) -> TiledShape<Tiling>;

}  // namespace npuviz

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
constexpr LayerNormConfig LNCFG_NORM;

struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

enum class ReducePattern : uint32_t { AR, RA };

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA{.isNoBeta = true}, NLCFG_NOGAMMA{.isNoGamma = true},
    NLCFG_NOOPT{.isNoBeta = true, .isNoGamma = true};

struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

template <typename T, bool isReuseSource = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, const npuviz::Tmp& tmp,
               T epsilon, const LayerNormTiling& tiling) {
  const npuviz::CallingThroughScalarUnit as("LayerNorm");
  npuviz::library_call("LayerNorm", tmp, npuviz::TiledShape{tiling}, isReuseSource, epsilon, dst, mean, variance, x,
                       gamma, beta);
}
template <typename T, bool isReuseSource = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, T epsilon,
               const LayerNormTiling& tiling) {
  LayerNorm<T, isReuseSource>(dst, mean, variance, x, gamma, beta, npuviz::free_ub(), epsilon, tiling);
}

template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
               const LocalTensor<T>& x, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const npuviz::Tmp& tmp, const LayerNormPara& para, const LayerNormSeparateTiling&) {
  if constexpr (config.isOnlyOutput || !config.isOutputRstd) npuviz_refuse("LayerNorm without its rstd");
  const npuviz::CallingThroughScalarUnit as("LayerNorm");
  npuviz::library_call("LayerNormWithRstd", tmp, para.aLength, para.rLength, para.rLengthWithPadding, epsilon,
                       npuviz::TensorIf<U>{!config.isNoGamma, gamma, 1}, npuviz::TensorIf<U>{!config.isNoBeta, beta},
                       dst, mean, rstd, x);
}
template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
               const LocalTensor<T>& x, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const LayerNormPara& para, const LayerNormSeparateTiling& tiling) {
  LayerNorm<U, T, isReuseSource, config>(dst, mean, rstd, x, gamma, beta, epsilon, npuviz::free_ub(), para, tiling);
}

template <typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
               const LocalTensor<float>& variance, const LocalTensor<T>& x, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, const npuviz::Tmp& tmp, float epsilon, const NormalizePara& para) {
  if constexpr (config.isOnlyOutput) npuviz_refuse("Normalize without its rstd");
  if constexpr (config.reducePattern != ReducePattern::AR) npuviz_refuse("Normalize down columns");
  const npuviz::CallingThroughScalarUnit as("Normalize");
  npuviz::hand_over(HardEvent::S_V);
  npuviz::library_call("Normalize", tmp, para.aLength, para.rLength, para.rLengthWithPadding, epsilon,
                       npuviz::TensorIf<U>{!config.isNoGamma, gamma, 1}, npuviz::TensorIf<U>{!config.isNoBeta, beta},
                       dst, rstd, mean, variance, x);
}
template <typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
               const LocalTensor<float>& variance, const LocalTensor<T>& x, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, float epsilon, const NormalizePara& para) {
  Normalize<U, T, isReuseSource, config>(dst, rstd, mean, variance, x, gamma, beta, npuviz::free_ub(), epsilon, para);
}

template <typename T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& x, const LocalTensor<T>& gamma, const npuviz::Tmp& tmp,
             T epsilon, const RmsNormTiling& tiling) {
  const npuviz::CallingThroughScalarUnit as("RmsNorm");
  npuviz::library_call("RmsNorm", tmp, npuviz::TiledShape{tiling}, epsilon, dst, x, gamma);
}
template <typename T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& x, const LocalTensor<T>& gamma, T epsilon,
             const RmsNormTiling& tiling) {
  RmsNorm(dst, x, gamma, npuviz::free_ub(), epsilon, tiling);
}

// Unlike the others, this takes beta before gamma.
template <typename T, bool isReuseSrc = false, bool isBasicBlock = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& rstd,
              const LocalTensor<T>& x, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, const npuviz::Tmp& tmp, T alpha, T epsilon, const DeepNormTiling& tiling) {
  const npuviz::CallingThroughScalarUnit as("DeepNorm");
  npuviz::library_call("DeepNorm", tmp, npuviz::TiledShape{tiling}, isReuseSrc, alpha, epsilon, dst, mean, rstd, x, gx,
                       gamma, beta);
}
template <typename T, bool isReuseSrc = false, bool isBasicBlock = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& rstd,
              const LocalTensor<T>& x, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, T alpha, T epsilon, const DeepNormTiling& tiling) {
  DeepNorm<T, isReuseSrc>(dst, mean, rstd, x, gx, beta, gamma, npuviz::free_ub(), alpha, epsilon, tiling);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void BatchNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, const npuviz::Tmp& tmp,
               T epsilon, const BatchNormTiling& tiling) {
  const npuviz::CallingThroughScalarUnit as("BatchNorm");
  npuviz::library_call("BatchNorm", tmp, tiling.originalBLength, tiling.meanVarSize, epsilon, dst, mean, variance, x,
                       gamma, beta);
}
template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void BatchNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, T epsilon,
               const BatchNormTiling& tiling) {
  BatchNorm(dst, mean, variance, x, gamma, beta, npuviz::free_ub(), epsilon, tiling);
}

template <typename T, bool isReuseSource = false>
void GroupNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, const npuviz::Tmp& tmp,
               T epsilon, const GroupNormTiling& tiling) {
  const npuviz::CallingThroughScalarUnit as("GroupNorm");
  npuviz::library_call("GroupNorm", tmp, tiling.n, tiling.c, tiling.g, tiling.hw, isReuseSource, epsilon, dst, mean,
                       variance, x, gamma, beta);
}
template <typename T, bool isReuseSource = false>
void GroupNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, T epsilon,
               const GroupNormTiling& tiling) {
  GroupNorm<T, isReuseSource>(dst, mean, variance, x, gamma, beta, npuviz::free_ub(), epsilon, tiling);
}

template <typename T, bool isReuseSource = false>
void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                   const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma, const npuviz::Tmp& tmp, T epsilon, const LayerNormGradTiling& tiling,
                   const LayerNormGradShapeInfo& shape = {}) {
  if (shape.dataFormat != DataFormat::ND) npuviz_refuse("LayerNormGrad in a format other than ND");
  const npuviz::CallingThroughScalarUnit as("LayerNormGrad");
  npuviz::library_call("LayerNormGrad", tmp, npuviz::TiledShape{tiling}, epsilon, dx, normalised, dy, x, variance, mean,
                       gamma);
}
template <typename T, bool isReuseSource = false>
void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                   const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma, T epsilon, const LayerNormGradTiling& tiling,
                   const LayerNormGradShapeInfo& shape = {}) {
  LayerNormGrad(dx, normalised, dy, x, variance, mean, gamma, npuviz::free_ub(), epsilon, tiling, shape);
}

template <typename T, bool isReuseSource = false>
void LayerNormGradBeta(const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta, const LocalTensor<T>& normalised,
                       const LocalTensor<T>& dy, const npuviz::Tmp& tmp, const LayerNormGradBetaTiling& tiling) {
  npuviz::library_call("LayerNormGradBeta", tmp, npuviz::TiledShape{tiling}, dGamma, dBeta, normalised, dy);
}
template <typename T, bool isReuseSource = false>
void LayerNormGradBeta(const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta, const LocalTensor<T>& normalised,
                       const LocalTensor<T>& dy, const LayerNormGradBetaTiling& tiling) {
  LayerNormGradBeta(dGamma, dBeta, normalised, dy, npuviz::free_ub(), tiling);
}

}  // namespace AscendC

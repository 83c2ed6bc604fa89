// High-level conversions between reals and small integers. A scale or an offset is a number, or a tensor by channel.
#pragma once

#include "library.hpp"

namespace AscendC {

// A count that is not 0 here overrides the call's argument.
struct AscendQuantConfig {
  uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};
constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

}  // namespace AscendC

namespace npuviz {

// With no channels, the source is one row.
template <typename... Operands>
void quantize(const AscendC::AscendQuantConfig& config, const Tmp& tmp, uint32_t count, uint32_t channels,
              const Operands&... operands) {
  if (config.calcCount) count = config.calcCount;
  if (config.scaleCount && channels) channels = config.scaleCount;
  if (count) library_call("AscendQuant", tmp, count, channels ? channels : count, operands...);
}

// How many scales there are along k: given, or else in the scales' own shape, or else by their number.
inline uint32_t groups_along_k(uint32_t given, const AscendC::ShapeInfo& own, int axis, uint32_t by_size) {
  return given ? given : own.shapeDim > axis ? own.shape[axis] : by_size;
}

}  // namespace npuviz

namespace AscendC {

// `Factors` and `Counts` are lists of parameters, in parentheses. The forms with no counts take the tensors' sizes.
#define NPUVIZ_QUANT_FORM(Parameters, tmp, count, channels)                                                     \
  template <typename T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG> \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, NPUVIZ_LIST Parameters) {         \
    npuviz::quantize(config, tmp, count, channels, dst, src, scale, offset);                                    \
  }
#define NPUVIZ_QUANT_CALL(Factors, Counts, channels, all_channels)                                           \
  NPUVIZ_QUANT_FORM((const npuviz::Tmp& tmp, NPUVIZ_LIST Factors, NPUVIZ_LIST Counts), tmp, count, channels) \
  NPUVIZ_QUANT_FORM((NPUVIZ_LIST Factors, NPUVIZ_LIST Counts), npuviz::free_ub(), count, channels)           \
  NPUVIZ_QUANT_FORM((const npuviz::Tmp& tmp, NPUVIZ_LIST Factors), tmp, src.GetSize(), all_channels)         \
  NPUVIZ_QUANT_FORM(Factors, npuviz::free_ub(), src.GetSize(), all_channels)
NPUVIZ_QUANT_CALL((float scale, float offset), (uint32_t count), 0, 0)
NPUVIZ_QUANT_CALL((const LocalTensor<T>& scale, T offset), (uint32_t scaleCount, uint32_t count), scaleCount,
                  scale.GetSize())
NPUVIZ_QUANT_CALL((const LocalTensor<T>& scale, const LocalTensor<T>& offset),
                  (uint32_t scaleCount, uint32_t offsetCount, uint32_t count), scaleCount, scale.GetSize())
#undef NPUVIZ_QUANT_CALL
#undef NPUVIZ_QUANT_FORM

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
  uint32_t m, n, calCount;
};

#define NPUVIZ_DEQUANT_TEMPLATE \
  template <typename dstT, typename scaleT, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
#define NPUVIZ_DEQUANT_CALL(Scale)                                                                               \
  NPUVIZ_DEQUANT_TEMPLATE                                                                                        \
  void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, Scale scale,                 \
                     const npuviz::Tmp& tmp, DequantParams params) {                                             \
    npuviz::library_call("AscendDequant", tmp, mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW, params.m, params.n, \
                         params.calCount, dst, src, scale);                                                      \
  }                                                                                                              \
  NPUVIZ_DEQUANT_TEMPLATE                                                                                        \
  void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, Scale scale,                 \
                     DequantParams params) {                                                                     \
    AscendDequant<dstT, scaleT, mode>(dst, src, scale, npuviz::free_ub(), params);                               \
  }
NPUVIZ_DEQUANT_CALL(const LocalTensor<scaleT>&)
NPUVIZ_DEQUANT_CALL(scaleT)

// With no DequantParams, a row is as long as the scales, and the count may end inside one.
NPUVIZ_DEQUANT_TEMPLATE
void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, const LocalTensor<scaleT>& scale,
                   const npuviz::Tmp& tmp, uint32_t count) {
  const uint32_t cols = scale.GetSize(), rows = cols ? count / cols : 0, rest = count - rows * cols;
  const uint32_t block = 32 / sizeof(dstT), pitch = (cols + block - 1) / block * block;
  if (rows) npuviz::library_call("AscendDequant", tmp, false, rows, cols, cols, dst, src, scale);
  if (!rest) return;
  npuviz::library_call("AscendDequant", tmp, false, 1u, cols, rest, dst[rows * pitch], src[rows * cols], scale);
}
NPUVIZ_DEQUANT_TEMPLATE
void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, const LocalTensor<scaleT>& scale,
                   uint32_t count) {
  AscendDequant(dst, src, scale, npuviz::free_ub(), count);
}
NPUVIZ_DEQUANT_TEMPLATE
void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, const LocalTensor<scaleT>& scale,
                   const npuviz::Tmp& tmp = npuviz::free_ub()) {
  AscendDequant(dst, src, scale, tmp, src.GetSize());
}
#undef NPUVIZ_DEQUANT_CALL
#undef NPUVIZ_DEQUANT_TEMPLATE

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

template <typename From, typename To, bool isTranspose>
void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, const LocalTensor<To>& offset,
                     const LocalTensor<To>& scale, const npuviz::Tmp& tmp, uint32_t k,
                     const AntiQuantShapeInfo& shape = {}) {
  const uint32_t given = isTranspose ? shape.scaleWidth : shape.scaleHeight;
  const uint32_t by_size = src.GetSize() ? uint64_t(scale.GetSize()) * k / src.GetSize() : 0;
  const uint32_t groups = npuviz::groups_along_k(given, scale.npuviz_shape, isTranspose, by_size);
  npuviz::library_call("AscendAntiQuant", tmp, isTranspose, src.GetSize(), k, groups, dst, src, offset, scale);
}
template <typename From, typename To, bool isTranspose>
void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, const LocalTensor<To>& offset,
                     const LocalTensor<To>& scale, uint32_t k, const AntiQuantShapeInfo& shape = {}) {
  AscendAntiQuant<From, To, isTranspose>(dst, src, offset, scale, npuviz::free_ub(), k, shape);
}
template <typename From, typename To, bool isTranspose>
void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, To offset, To scale,
                     const npuviz::Tmp& tmp, uint32_t k, const AntiQuantShapeInfo& shape = {}) {
  npuviz::library_call("AscendAntiQuant", tmp, false, src.GetSize(), 1, 1, dst, src, offset, scale);
}
template <typename From, typename To, bool isTranspose>
void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, To offset, To scale, uint32_t k,
                     const AntiQuantShapeInfo& shape = {}) {
  AscendAntiQuant<From, To, isTranspose>(dst, src, offset, scale, npuviz::free_ub(), k, shape);
}

}  // namespace AscendC

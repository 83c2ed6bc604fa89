// High-level changes of layout.
#pragma once

#include "../layout.hpp"
#include "../vector.hpp"
#include "library.hpp"
#include "tilings.hpp"

namespace AscendC {

#define NPUVIZ_TRANSPOSE_CALL(Name)                                                                              \
  template <typename T>                                                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp, TransposeType kind,    \
            const ConfusionTransposeTiling& tiling) {                                                            \
    const npuviz::CallingOurOwn as(#Name);                                                                       \
    npuviz::library_call("ConfusionTranspose", tmp, kind, dst, src, tiling.param0, tiling.param1, tiling.param2, \
                         tiling.param3, tiling.param4, tiling.param5, tiling.param6, tiling.param7);             \
  }                                                                                                              \
  template <typename T>                                                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TransposeType kind,                            \
            const ConfusionTransposeTiling& tiling) {                                                            \
    Name(dst, src, npuviz::free_ub(), kind, tiling);                                                             \
  }
NPUVIZ_TRANSPOSE_CALL(Transpose)
NPUVIZ_TRANSPOSE_CALL(ConfusionTranspose)
#undef NPUVIZ_TRANSPOSE_CALL

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};

template <typename Source, typename Destination>
struct TransDataParams {
  Source srcLayout;
  Destination dstLayout;
};

// One side is NCDHW, and its shape decides the other's.
template <const TransDataConfig& config, typename T, typename Source, typename Destination>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npuviz::Tmp& tmp,
               const TransDataParams<Source, Destination>& params) {
  using enum DataFormat;
  constexpr bool is_packing = config.srcFormat == NCDHW;
  constexpr DataFormat packed = is_packing ? config.dstFormat : config.srcFormat;
  static_assert((is_packing || config.dstFormat == NCDHW) && (packed == NDC1HWC0 || packed == FRACTAL_Z_3D),
                "TransData goes between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");
  const auto [n, c, d, h, w] = std::get<is_packing ? 0 : 1>(std::tie(params.srcLayout, params.dstLayout)).GetShape();
  npuviz::library_call("TransData", tmp, packed == FRACTAL_Z_3D, is_packing, dst, src, n, c, d, h, w);
}
template <const TransDataConfig& config, typename T, typename Source, typename Destination>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const TransDataParams<Source, Destination>& params) {
  TransData<config>(dst, src, npuviz::free_ub(), params);
}

}  // namespace AscendC

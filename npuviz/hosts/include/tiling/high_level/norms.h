// The tilings and the temporary space of the normalisations. npuviz takes only shapes from a tiling.
#pragma once

#include "room.h"

namespace npuviz::rooms {

// Copies of a row as floats, or at most of every row, and some numbers about each row.
inline Room of_rows(uint32_t count, uint32_t width, uint32_t copies, uint32_t statistics = 0) {
  const uint32_t row_bytes = copies * padded(width, 16) * FLOAT, fixed_bytes = statistics * padded(count * FLOAT, BLOCK);
  return {row_bytes + fixed_bytes, row_bytes * count + fixed_bytes};
}

// The shape is [B, S, H], and may go on with the original H.
inline Room of_bsh(Shape shape, uint32_t copies, uint32_t statistics = 0) {
  return of_rows(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), copies, statistics);
}

template <typename Tiling>
bool tile_bsh(Shape shape, uint32_t original_h, Tiling& tiling) {
  tiling.bLength = shape.GetDim(0), tiling.sLength = shape.GetDim(1), tiling.hLength = shape.GetDim(2);
  tiling.originalHLength = original_h;
  return shape.GetDimNum() >= 3;
}

}  // namespace npuviz::rooms

namespace AscendC {

#define NPUVIZ_NORM(Name, copies, statistics)                                                                    \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, uint32_t& maxValue,            \
                                       uint32_t& minValue) {                                                     \
    npuviz::rooms::of_bsh(srcShape, copies, statistics).tell(maxValue, minValue);                                \
  }                                                                                                              \
  inline void Get##Name##NDTilingInfo(const ge::Shape& srcShape, uint32_t, uint32_t, bool, Name##Tiling& tiling) { \
    npuviz::rooms::tile_bsh(srcShape, npuviz::rooms::cols(srcShape), tiling);                                    \
  }
NPUVIZ_NORM(LayerNorm, 3, 2)
NPUVIZ_NORM(LayerNormGrad, 4, 0)
NPUVIZ_NORM(LayerNormGradBeta, 4, 0)
#undef NPUVIZ_NORM

inline void GetLayerNormNDTillingInfo(const ge::Shape& srcShape, uint32_t room, uint32_t typeSize, bool isReuseSource,
                                      LayerNormTiling& tiling) {
  GetLayerNormNDTilingInfo(srcShape, room, typeSize, isReuseSource, tiling);
}

// The form that gives rstd takes the shape [A, R].
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, bool, bool, uint32_t& maxValue,
                                      uint32_t& minValue) {
  npuviz::rooms::of_rows(srcShape.GetDim(0), srcShape.GetDim(1), 2, 1).tell(maxValue, minValue);
}
inline void GetLayerNormNDTilingInfo(const ge::Shape& srcShape, uint32_t, uint32_t, bool, bool,
                                     LayerNormSeparateTiling& tiling) {
  tiling.aLength = srcShape.GetDim(0), tiling.rLength = srcShape.GetDim(1);
}
inline void GetNormalizeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, bool, bool, bool,
                                      uint32_t& maxValue, uint32_t& minValue) {
  npuviz::rooms::of_rows(srcShape.GetDim(0), srcShape.GetDim(1), 2, 1).tell(maxValue, minValue);
}

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t& maxValue, uint32_t& minValue,
                                    bool = false) {
  return npuviz::rooms::of_bsh(srcShape, 2, 1).tell(maxValue, minValue);
}
inline bool GetRmsNormTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape, uint32_t, uint32_t,
                                 RmsNormTiling& tiling, bool = false) {
  return npuviz::rooms::tile_bsh(srcShape, originSrcShape.GetDim(2), tiling);
}

inline bool GetDeepNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, bool, uint32_t& maxValue,
                                     uint32_t& minValue) {
  return npuviz::rooms::of_bsh(srcShape, 3, 2).tell(maxValue, minValue);
}
inline bool GetDeepNormTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape, uint32_t, uint32_t, bool,
                                  bool, DeepNormTiling& tiling) {
  return npuviz::rooms::tile_bsh(srcShape, originSrcShape.GetDim(2), tiling);
}

inline bool GetBatchNormMaxMinTmpSize(const ge::Shape& srcShape, const ge::Shape& originSrcShape, uint32_t, bool,
                                      uint32_t& maxValue, uint32_t& minValue, bool = false) {
  NPUVIZ_USING_ROOMS;
  const uint32_t copies = 3 * originSrcShape.GetDim(0);
  return Room(copies * BLOCK, copies * srcShape.GetDim(1) * srcShape.GetDim(2) * FLOAT).tell(maxValue, minValue);
}
inline bool GetBatchNormNDTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape, uint32_t, uint32_t, bool,
                                     BatchNormTiling& tiling, bool = false) {
  tiling.originalBLength = originSrcShape.GetDim(0), tiling.meanVarSize = srcShape.GetDim(1) * srcShape.GetDim(2);
  return srcShape.GetDimNum() == 3;
}

// The shape is [N, C, H, W].
inline void GetGroupNormNDTilingInfo(const ge::Shape& srcShape, uint32_t, uint32_t, bool, uint32_t groupNum,
                                     GroupNormTiling& tiling) {
  tiling.n = srcShape.GetDim(0), tiling.c = srcShape.GetDim(1), tiling.hw = srcShape.GetDim(2) * srcShape.GetDim(3);
  tiling.g = groupNum, tiling.d = groupNum ? tiling.c / groupNum : 0;
}
inline void GetGroupNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isReuseSource,
                                      uint32_t groupNum, uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  GroupNormTiling shape;
  GetGroupNormNDTilingInfo(srcShape, 0, typeSize, isReuseSource, groupNum, shape);
  npuviz::rooms::of_rows(shape.n * shape.g, shape.d * padded(shape.hw, 16), 3, 2).tell(maxValue, minValue);
}

inline void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, bool, bool, uint32_t& maxValue,
                                          uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  Room(3 * REPEAT, 3 * FLOAT * elements(srcShape)).tell(maxValue, minValue);
}
inline void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, uint32_t& maxValue,
                                            uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  Room(4 * REPEAT, 2 * FLOAT * elements(srcShape)).tell(maxValue, minValue);
}

}  // namespace AscendC

// The tilings and the temporary space of the calls that change a layout.
#pragma once

#include "room.h"

namespace AscendC {

// Bytes are widened to halves and back, each element is spread over a block, and a ragged row is built in whole blocks.
inline void GetBroadCastMaxMinTmpSize(npuviz::rooms::Platform, const ge::Shape& srcShape, const ge::Shape& dstShape,
                                      uint32_t typeSize, bool, uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  const uint32_t cast_bytes = typeSize == 1 ? 2 * (padded(elements(srcShape), 16) + padded(elements(dstShape), 16)) : 0;
  const uint32_t element_bytes = std::max(typeSize, 2u), width_bytes = cols(dstShape) * element_bytes;
  const uint32_t row_bytes = BLOCK + (width_bytes % BLOCK ? padded(width_bytes, BLOCK) : 0);
  const uint32_t least_rows = BLOCK / element_bytes, most_rows = padded(rows(dstShape), 8);
  if (cols(srcShape) == cols(dstShape)) Room(cast_bytes + BLOCK).tell(maxValue, minValue);
  else Room(cast_bytes + least_rows * row_bytes, cast_bytes + most_rows * row_bytes).tell(maxValue, minValue);
}

inline void GetPadMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  const uint32_t strip_bytes = 2 * 16 * padded(cols(srcShape) * typeSize, BLOCK);
  Room(strip_bytes, strip_bytes * padded(rows(srcShape), 16) / 16).tell(maxValue, minValue);
}
inline void GetUnPadMaxMinTmpSize(npuviz::rooms::Platform, const ge::Shape&, uint32_t, uint32_t& maxValue,
                                  uint32_t& minValue) {
  maxValue = minValue = 0;
}
inline void PadTilingFunc(const ge::Shape& srcShape, const ge::Shape& oriSrcShape, uint32_t, uint32_t, PadTiling& tiling) {
  tiling.srcHeight = srcShape.GetDim(0), tiling.srcWidth = srcShape.GetDim(1);
  tiling.srcOriWidth = oriSrcShape.GetDim(1);
}
inline void UnPadTilingFunc(const ge::Shape& srcShape, uint32_t, uint32_t, UnPadTiling& tiling) {
  tiling.srcHeight = srcShape.GetDim(0), tiling.srcWidth = srcShape.GetDim(1);
}

inline void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& srcShape, uint32_t, uint32_t typeSize,
                                                ConfusionTransposeTiling& tiling) {
  tiling.param0 = npuviz::rooms::BLOCK / typeSize, tiling.param1 = srcShape.GetDim(0), tiling.param2 = srcShape.GetDim(1);
}

// `kind` is a TransposeType. isa/ascendc/transpose.py says which field each kind takes its length from.
inline void GetTransposeTilingInfo(const ge::Shape& srcShape, uint32_t room, uint32_t typeSize, uint32_t kind,
                                   ConfusionTransposeTiling& tiling) {
  using npuviz::rooms::padded;
  constexpr uint32_t NZ2NZ_0213 = 2, NZ2NZ_012_WITH_N = 3, ND2ND_ONLY = 7;
  GetConfusionTransposeOnlyTilingInfo(srcShape, room, typeSize, tiling);
  if (kind == ND2ND_ONLY) return;
  const uint32_t length = padded(srcShape.GetDim(2), 16);
  tiling.param3 = srcShape.GetDim(3);
  if (kind <= NZ2NZ_0213) tiling.param3 = padded(tiling.param3, 16), tiling.param4 = length;
  else if (kind == NZ2NZ_012_WITH_N) tiling.param7 = length / 16;
  else tiling.param6 = length / 16;
}
inline void GetTransposeMaxMinTmpSize(const ge::Shape&, uint32_t typeSize, uint32_t, uint32_t& maxValue,
                                      uint32_t& minValue) {
  npuviz::rooms::Room(2 * 16 * 16 * typeSize).tell(maxValue, minValue);
}
inline constexpr auto GetConfusionTransposeTilingInfo = GetTransposeTilingInfo;
inline constexpr auto GetConfusionTransposeMaxMinTmpSize = GetTransposeMaxMinTmpSize;

}  // namespace AscendC

// The tilings and the temporary space of the softmax calls.
#pragma once

#include "room.h"

namespace npuviz::rooms {

// A row needs a repeat and two blocks for its reductions, and a copy as floats.
inline uint32_t softmax_row_bytes(Shape shape) { return REPEAT + 2 * BLOCK + FLOAT * cols(shape); }
inline Room softmax(Shape shape) { return {softmax_row_bytes(shape), softmax_row_bytes(shape) * rows(shape)}; }

// Cuts the matrix into bands of as many rows as the temporary space holds.
template <typename Tiling>
void tile_softmax(Shape shape, uint32_t statistic_bytes, uint32_t room_bytes, Tiling& tiling) {
  const uint32_t height = rows(shape), width = cols(shape), block = BLOCK / std::max(statistic_bytes, 1u);
  const uint32_t fitting = std::max(room_bytes / softmax_row_bytes(shape), 1u);
  const uint32_t band = fitting >= height ? std::max(height, 1u) : fitting > 8 ? fitting / 8 * 8 : fitting;
  tiling.srcM = tiling.outMaxM = height, tiling.srcK = tiling.splitK = width, tiling.srcSize = height * width;
  tiling.outMaxK = tiling.reduceK = block, tiling.outMaxSize = height * block;
  tiling.splitM = tiling.reduceM = band, tiling.splitSize = band * width, tiling.reduceSize = band * block;
  tiling.rangeM = height / band, tiling.tailM = height % band;
  tiling.tailSplitSize = tiling.tailM * width, tiling.tailReduceSize = tiling.tailM * block;
}

}  // namespace npuviz::rooms

namespace AscendC {

#define NPUVIZ_SOFTMAX_ROOM(Name, ...)                                                \
  inline uint32_t Get##Name##MinTmpSize(const ge::Shape& srcShape, __VA_ARGS__) {     \
    return npuviz::rooms::softmax(srcShape).least;                                    \
  }                                                                                   \
  inline uint32_t Get##Name##MaxTmpSize(const ge::Shape& srcShape, __VA_ARGS__) {     \
    return npuviz::rooms::softmax(srcShape).most;                                     \
  }
NPUVIZ_SOFTMAX_ROOM(SoftMax, uint32_t, bool)
NPUVIZ_SOFTMAX_ROOM(LogSoftMax, uint32_t, bool)
NPUVIZ_SOFTMAX_ROOM(SoftMaxGrad, uint32_t, bool, bool)
NPUVIZ_SOFTMAX_ROOM(SoftMaxFlash, uint32_t, bool, bool)
NPUVIZ_SOFTMAX_ROOM(SoftMaxFlashV2, uint32_t, uint32_t, bool, bool = false, bool = false)
#undef NPUVIZ_SOFTMAX_ROOM

inline void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, uint32_t& maxValue,
                                           uint32_t& minValue, bool, bool = false) {
  npuviz::rooms::softmax(srcShape).tell(maxValue, minValue);
}

#define NPUVIZ_SOFTMAX_TILING(Name, Tiling)                                                                      \
  inline void Name(const ge::Shape& srcShape, uint32_t dataTypeSize, uint32_t localWorkSpaceSize, Tiling& tiling, \
                   bool = false) {                                                                               \
    npuviz::rooms::tile_softmax(srcShape, dataTypeSize, localWorkSpaceSize, tiling);                             \
  }
NPUVIZ_SOFTMAX_TILING(SoftMaxTilingFunc, SoftMaxTiling)
NPUVIZ_SOFTMAX_TILING(LogSoftMaxTilingFunc, LogSoftMaxTiling)
NPUVIZ_SOFTMAX_TILING(SoftMaxGradTilingFunc, SoftMaxTiling)
NPUVIZ_SOFTMAX_TILING(SoftMaxFlashTilingFunc, SoftMaxTiling)
#undef NPUVIZ_SOFTMAX_TILING

inline void SoftMaxFlashV2TilingFunc(const ge::Shape& srcShape, uint32_t, uint32_t dataTypeSize2,
                                     uint32_t localWorkSpaceSize, SoftMaxTiling& tiling, bool, bool = false,
                                     bool = false) {
  npuviz::rooms::tile_softmax(srcShape, dataTypeSize2, localWorkSpaceSize, tiling);
}
inline void SoftMaxFlashV3TilingFunc(const ge::Shape& srcShape, uint32_t, uint32_t dataTypeSize2,
                                     uint32_t localWorkSpaceSize, SoftMaxTiling& tiling, bool, bool = false) {
  npuviz::rooms::tile_softmax(srcShape, dataTypeSize2, localWorkSpaceSize, tiling);
}

inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t = 2) {
  return tiling.splitM % 8 == 0 && !tiling.tailM && tiling.srcK % 64 == 0 && tiling.srcK < 2048;
}

}  // namespace AscendC

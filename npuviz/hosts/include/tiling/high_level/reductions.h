// The temporary space of the calls that reduce or sort.
#pragma once

#include "room.h"

namespace AscendC {

// The host half of a file with kernels has the kernels' own.
#ifndef TILING_KEY_IS
enum class ReducePattern : uint32_t { AR, RA };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
#endif

// The source's size is enough for any of the ways in which a reduction folds its rows.
#define NPUVIZ_REDUCTION(Name)                                                                                      \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& srcShape, ge::DataType dataType, ReducePattern, bool,       \
                                       bool isReuseSource, uint32_t& maxValue, uint32_t& minValue) {                \
    NPUVIZ_USING_ROOMS;                                                                                             \
    const uint32_t row_bytes = padded(cols(srcShape) * ge::GetSizeByDataType(dataType), BLOCK);                     \
    Room(isReuseSource ? 0 : rows(srcShape) * row_bytes).tell(maxValue, minValue);                                  \
  }
NPUVIZ_REDUCTION(ReduceSum) NPUVIZ_REDUCTION(ReduceMean) NPUVIZ_REDUCTION(ReduceProd) NPUVIZ_REDUCTION(ReduceMax)
NPUVIZ_REDUCTION(ReduceMin) NPUVIZ_REDUCTION(ReduceAny) NPUVIZ_REDUCTION(ReduceAll)
#undef NPUVIZ_REDUCTION

// There is an element for each repeat of a row.
inline void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool, uint32_t& maxSize, uint32_t& minSize) {
  NPUVIZ_USING_ROOMS;
  Room(padded(n * typeSize, REPEAT) / REPEAT * typeSize).tell(maxSize, minSize);
}
inline void GetMeanMaxMinTmpSize(uint32_t n, uint32_t srcTypeSize, uint32_t accTypeSize, bool isReuseSource,
                                 uint32_t& maxSize, uint32_t& minSize) {
  NPUVIZ_USING_ROOMS;
  GetSumMaxMinTmpSize(n, accTypeSize, isReuseSource, maxSize, minSize);
  if (accTypeSize > srcTypeSize) Room(minSize + padded(n, 16) * FLOAT).tell(maxSize, minSize);
}
inline void GetReduceXorSumMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isReuseSource,
                                         uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  Room((isReuseSource ? 2 : 3) * padded(elements(srcShape), 32) * typeSize).tell(maxValue, minValue);
}
inline void GetCumSumMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isLastAxis, bool,
                                   uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  const uint32_t strip_bytes = 16 * cols(srcShape) * (typeSize == 2 ? 6 : 8);
  if (isLastAxis) Room(strip_bytes, strip_bytes * padded(rows(srcShape), 16) / 16).tell(maxValue, minValue);
  else Room(typeSize == 2 ? FLOAT * elements(srcShape) : 0).tell(maxValue, minValue);
}

// A score and its index take 8 bytes. On A2A3, `Concat` has nothing to do.
inline uint32_t GetSortTmpSize(npuviz::rooms::Platform, uint32_t elemCount, uint32_t) { return 8 * elemCount; }
inline uint32_t GetConcatTmpSize(npuviz::rooms::Platform, uint32_t, uint32_t) { return 0; }

inline bool GetTopKMaxMinTmpSize(npuviz::rooms::Platform, int32_t inner, int32_t outter, bool, bool isInitIndex,
                                 TopKMode mode, bool, uint32_t, uint32_t& maxValue, uint32_t& minValue) {
  const uint32_t lists = mode == TopKMode::TOPK_NSMALL ? outter : 2;
  return npuviz::rooms::Room(inner * (8 * lists + (isInitIndex ? 0 : 4))).tell(maxValue, minValue);
}
inline bool TopKTilingFunc(npuviz::rooms::Platform platform, int32_t inner, int32_t outter, int32_t k,
                           uint32_t dataTypeSize, bool isInitIndex, TopKMode mode, bool isLargest, TopkTiling& tiling) {
  if (k < 1 || k > inner || (dataTypeSize != 2 && dataTypeSize != 4)) return false;
  uint32_t most, least;
  GetTopKMaxMinTmpSize(platform, inner, outter, false, isInitIndex, mode, isLargest, dataTypeSize, most, least);
  tiling.tmpLocalSize = least / dataTypeSize, tiling.allDataSize = inner * outter;
  return true;
}

}  // namespace AscendC

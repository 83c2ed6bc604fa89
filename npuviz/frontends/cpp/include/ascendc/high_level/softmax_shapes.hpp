// The shapes, configurations and kernel-side tiling functions of the softmax calls.
#pragma once

#include "library.hpp"
#include "tilings.hpp"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  constexpr SoftmaxConfig(bool checks, uint32_t rows = 0, uint32_t cols = 0,
                          SoftmaxMode outputs = SoftmaxMode::SOFTMAX_NORMAL)
      : isCheckTiling(checks), oriSrcM(rows), oriSrcK(cols), mode(outputs) {}
  bool isCheckTiling;
  uint32_t oriSrcM, oriSrcK;
  SoftmaxMode mode;
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{true};

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375;
};

}  // namespace AscendC

namespace npuviz {

// The matrix of one call. _Rows in isa/ascendc/softmax.py says what the fields mean.
struct SoftmaxRows {
  Word count, width, cols, nz_rows;
  bool has_bare_statistics = false, is_basic_block = false, lacks_tiling = false;

  void npuviz_put() const {
    const Word fields[] = {count, width, cols, nz_rows, has_bare_statistics, is_basic_block, lacks_tiling};
    for (const Word field : fields) npuviz_number(SIGNED, field);
  }
};

// A call that is given no shape takes its source's, whose last axis is the columns.
inline AscendC::SoftMaxShapeInfo softmax_shape(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& own) {
  if ((given.srcM && given.srcK) || !own.shapeDim || !own.originalShapeDim) return given;
  AscendC::SoftMaxShapeInfo shape{1, own.shape[own.shapeDim - 1], 1, own.originalShape[own.originalShapeDim - 1]};
  for (int axis = 0; axis + 1 < own.shapeDim; ++axis) shape.srcM *= own.shape[axis];
  for (int axis = 0; axis + 1 < own.originalShapeDim; ++axis) shape.oriSrcM *= own.originalShape[axis];
  return shape;
}

// A call redoes a tiling that was made for another shape, or is empty, and then leaves the rows of padding alone.
inline SoftmaxRows softmax_rows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& own, Word tiled_rows,
                                bool is_nz, bool is_basic_block = false,
                                const AscendC::SoftmaxConfig& config = AscendC::SOFTMAX_DEFAULT_CFG) {
  const AscendC::SoftMaxShapeInfo shape = softmax_shape(given, own);
  const bool is_constant = config.oriSrcM && config.oriSrcK;
  return {.count = tiled_rows == shape.srcM ? shape.srcM : shape.oriSrcM,
          .width = shape.srcK,
          .cols = is_constant ? config.oriSrcK : shape.oriSrcK,
          .nz_rows = is_nz ? shape.srcM : 0,
          .is_basic_block = is_basic_block && !is_constant && !is_nz};
}

// Cuts a matrix into bands of rows, each of whose rows needs so many of the floats of temporary space.
constexpr SoftMaxTiling softmax_tiling(uint32_t rows, uint32_t width, uint32_t element_bytes, uint32_t statistic_bytes,
                                       uint32_t floats) {
  const uint32_t block = 32 / statistic_bytes;
  const uint32_t fit = floats / (64 + block + (element_bytes == 2 ? width + block : 0));
  const uint32_t band = fit >= rows ? rows : fit > 8 ? fit / 8 * 8 : fit;
  const uint32_t bands = band ? rows / band : 0, rest = rows - bands * band;
  return {.srcM = rows, .srcK = width, .srcSize = rows * width,
          .outMaxM = rows, .outMaxK = block, .outMaxSize = rows * block,
          .splitM = band, .splitK = width, .splitSize = band * width,
          .reduceM = band, .reduceK = block, .reduceSize = band * block,
          .rangeM = bands, .tailM = rest, .tailSplitSize = rest * width, .tailReduceSize = rest * block};
}

}  // namespace npuviz

namespace AscendC {

// These two give a consistent tiling, though not always the bands that the vendor's would choose.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shapeInfo, uint32_t dataTypeSize1,
                                                 uint32_t dataTypeSize2, uint32_t localWorkSpaceSize,
                                                 bool isUpdate = false, bool isBasicBlock = false,
                                                 bool isDataFormatNZ = false, bool isFlashOutputBrc = false) {
  return npuviz::softmax_tiling(shapeInfo.srcM, shapeInfo.srcK, dataTypeSize1, dataTypeSize2, localWorkSpaceSize / 4);
}

inline bool SoftMaxTilingFunc(uint32_t workLocalSize, const SoftMaxShapeInfo& shapeInfo, SoftMaxTiling& tiling,
                              uint32_t dataTypeSize1, uint32_t dataTypeSize2, bool isBasicBlock = false,
                              bool isDataFormatNZ = false) {
  tiling = npuviz::softmax_tiling(shapeInfo.srcM, shapeInfo.srcK, dataTypeSize1, dataTypeSize2, workLocalSize);
  return true;
}

}  // namespace AscendC

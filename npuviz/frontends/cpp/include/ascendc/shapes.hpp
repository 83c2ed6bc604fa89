// The shape that a tensor can carry. No instruction reads it; some high-level calls do.
#pragma once

#include <cstdint>

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

constexpr int K_MAX_DIM = 8;

struct ShapeInfo {
  ShapeInfo() {}
  ShapeInfo(uint8_t dims, const uint32_t extents[], uint8_t originalDims, const uint32_t originalExtents[],
            DataFormat format)
      : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format) {
    for (int i = 0; i < dims && i < K_MAX_DIM; ++i) shape[i] = extents[i];
    for (int i = 0; i < originalDims && i < K_MAX_DIM; ++i) originalShape[i] = originalExtents[i];
  }
  ShapeInfo(uint8_t dims, const uint32_t extents[], DataFormat format = DataFormat::ND)
      : ShapeInfo(dims, extents, dims, extents, format) {}

  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM], originalShape[K_MAX_DIM];
  DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
  uint64_t size = 1;
  for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
  return size;
}

}  // namespace AscendC

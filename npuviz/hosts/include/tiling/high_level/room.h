// What the functions for temporary space share. Their sizes suffice for npuviz's model of each call, whose needs are
// the `Room`s in isa/ascendc. They need not equal the vendor's.
#pragma once

#include <algorithm>
#include <cstdint>

#include "../../graph/tensor.h"
#include "../../graph/types.h"
#include "../platform/platform_ascendc.h"
#include "../tiling_structs.h"

namespace AscendC {
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
}  // namespace AscendC

namespace npuviz::rooms {

using Shape = const ge::Shape&;
using Platform = const platform_ascendc::PlatformAscendC&;

constexpr uint32_t BLOCK = 32, REPEAT = 256, FLOAT = 4;  // in bytes

constexpr uint32_t padded(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit * unit; }

inline uint32_t elements(Shape shape) {
  uint32_t count = 1;
  for (const int64_t extent : shape.GetDims()) count *= extent;
  return count;
}
inline uint32_t cols(Shape shape) { return shape.GetDim(shape.GetDimNum() - 1); }
inline uint32_t rows(Shape shape) { return cols(shape) ? elements(shape) / cols(shape) : 0; }

struct Room {
  Room(uint32_t least_bytes, uint32_t most_bytes)
      : least(padded(least_bytes, BLOCK)), most(std::max(least, padded(most_bytes, BLOCK))) {}
  explicit Room(uint32_t bytes) : Room(bytes, bytes) {}

  bool tell(uint32_t& maxValue, uint32_t& minValue) const {
    maxValue = most, minValue = least;
    return true;
  }
  uint32_t least, most;
};

}  // namespace npuviz::rooms

// Unlike `using namespace`, this hides a host's own names, such as the FLOAT of the samples' data_utils.h.
#define NPUVIZ_USING_ROOMS                                                                                \
  using npuviz::rooms::BLOCK, npuviz::rooms::REPEAT, npuviz::rooms::FLOAT, npuviz::rooms::Room,           \
      npuviz::rooms::padded, npuviz::rooms::elements, npuviz::rooms::rows, npuviz::rooms::cols

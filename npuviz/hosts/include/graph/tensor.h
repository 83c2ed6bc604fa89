// The shape that the library's tiling functions take. An operator's own functions get a gert::Shape.
#pragma once

#include <cstddef>
#include <vector>

#include "types.h"

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t idx) const { return idx < dims_.size() ? dims_[idx] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  graphStatus SetDim(size_t idx, int64_t value) {
    if (idx >= dims_.size()) return GRAPH_FAILED;
    dims_[idx] = value;
    return GRAPH_SUCCESS;
  }
  int64_t GetShapeSize() const {
    int64_t size = !dims_.empty();
    for (const int64_t extent : dims_) size *= extent;
    return size;
  }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge

// A shape with its strides, as tuples.
#pragma once

#include <tuple>

namespace AscendC {

template <typename... Extents>
using Shape = std::tuple<Extents...>;
template <typename... Steps>
using Stride = std::tuple<Steps...>;

template <typename... Extents>
constexpr Shape<Extents...> MakeShape(const Extents&... extents) {
  return {extents...};
}
template <typename... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps) {
  return {steps...};
}

template <typename ShapeType, typename StrideType>
class Layout {
 public:
  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}
  constexpr const ShapeType& GetShape() const { return shape_; }
  constexpr const StrideType& GetStride() const { return stride_; }

 private:
  ShapeType shape_;
  StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return {shape, stride};
}

}  // namespace AscendC

// The helpers that the vendor's own operators share. Projects define such names too, so these are not in the prelude.
#pragma once

#include "prelude.hpp"

namespace Ops::Base {

template <typename T>
T FloorDiv(T x, T y) {
  return y == 0 ? x : x / y;
}
template <typename T>
T CeilDiv(T x, T y) {
  if (y == 0) return x;
  return x / y + (x % y != 0 && (x < 0) == (y < 0));
}
template <typename T>
T FloorAlign(T x, T align) {
  return align == 0 ? 0 : x / align * align;
}
template <typename T>
T CeilAlign(T x, T align) {
  return CeilDiv(x, align) * align;
}

template <typename Context>
uint32_t GetUbBlockSize(Context*) {
  return 32;
}
template <typename Context>
uint32_t GetAivCoreNum(Context*) {
  return npuvizFigure("vector cores");
}
template <typename Context>
uint32_t GetAicCoreNum(Context*) {
  return npuvizFigure("cube cores");
}
template <typename Context>
bool IsRegbaseSocVersion(Context*) {
  return npuvizFigure("architecture") == uint32_t(NpuArch::DAV_3510);
}

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one_element = {1};
  return shape.IsScalar() ? one_element : shape;
}

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
  return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM) > 0;
}
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetDimNum(rank);
  std::fill_n(&shape[0], rank, ge::UNKNOWN_DIM);
}

// NumPy's rule.
inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* output) {
  if (first->GetDimNum() < second->GetDimNum()) std::swap(first, second);
  gert::Shape result = *first;
  for (size_t axis = 0; axis < second->GetDimNum(); ++axis) {
    int64_t& extent = result[result.GetDimNum() - second->GetDimNum() + axis];
    if (extent == 1) extent = (*second)[axis];
    if (extent != (*second)[axis] && (*second)[axis] != 1) return false;
  }
  *output = result;
  return true;
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index)
    *context->GetOutputShape(index) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  gert::Shape* output = context->GetOutputShape(0);
  output->SetScalar();
  for (size_t index = 0; index < inputs; ++index)
    if (!BroadcastShape(output, context->GetInputShape(index), output)) return ge::GRAPH_FAILED;
  return ge::GRAPH_SUCCESS;
}
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }

}  // namespace Ops::Base

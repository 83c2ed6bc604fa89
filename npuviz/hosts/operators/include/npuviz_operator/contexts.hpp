// What an operator's host functions are given. Each context is a view of the one launch that is being prepared.
#pragma once

#include <cstring>

#include "platform_info.hpp"
#include "register/tilingdata_base.h"
#include "tensors.hpp"

namespace gert {

class TilingData {
 public:
  void* GetData() { return bytes_; }
  const void* GetData() const { return bytes_; }
  size_t GetCapacity() const { return sizeof bytes_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }

  template <typename T>
  ge::graphStatus Append(const T* data, size_t append_num) {
    if (size_ + sizeof(T) * append_num > sizeof bytes_) return ge::GRAPH_FAILED;
    std::memcpy(bytes_ + size_, data, sizeof(T) * append_num);
    size_ += sizeof(T) * append_num;
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& data) {
    return Append(&data, 1);
  }

 private:
  alignas(64) char bytes_[1 << 20] = {};
  size_t size_ = 0;
};

// Where the tensors of one of the OpDef's operands lie among all the tensors.
struct AnchorInstanceInfo {
  size_t start, count;

  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }
};

}  // namespace gert

namespace npuviz {

// An operand that is left out has no tensor, and a list has several. Plain indices count the tensors.
struct Operands {
  std::vector<gert::Tensor> tensors;
  std::vector<gert::AnchorInstanceInfo> places;

  gert::Tensor* at(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }
  gert::AnchorInstanceInfo* place(size_t operand) { return operand < places.size() ? &places[operand] : nullptr; }
  gert::Tensor* of(size_t operand, size_t item = 0) {
    return place(operand) && item < places[operand].count ? at(places[operand].start + item) : nullptr;
  }
};

struct Node {
  std::string name;
  Operands inputs, outputs;
  gert::RuntimeAttrs attrs;
  fe::PlatFormInfos platform;
  void* compile_info = nullptr;

  gert::TilingData tiling;
  uint64_t tiling_key = 0;
  uint32_t block_dim = 0;
  bool needs_atomic = false;
  size_t workspace_bytes[16] = {};
  size_t workspace_count = 0;
};

inline Node& node() {
  static Node& the_node = *new Node;
  return the_node;
}

inline gert::StorageShape* shapes_of(gert::Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
inline gert::Shape* shape_of(gert::Tensor* tensor) { return tensor ? &tensor->shape.MutableOriginShape() : nullptr; }
inline ge::DataType type_of(gert::Tensor* tensor) { return tensor ? tensor->type : ge::DT_UNDEFINED; }

// Gives a text that ends in "T = " and the type's name.
template <typename T>
const char* naming() {
  return __PRETTY_FUNCTION__;
}

}  // namespace npuviz

namespace gert {

class ComputeNodeInfo {
 public:
  const char* GetNodeName() const { return node().name.c_str(); }
  const char* GetNodeType() const { return node().name.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &node().attrs; }
  size_t GetInputsNum() const { return inputs().tensors.size(); }
  size_t GetOutputsNum() const { return outputs().tensors.size(); }
  size_t GetIrInputsNum() const { return inputs().places.size(); }
  size_t GetIrOutputsNum() const { return outputs().places.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t ir_index) const { return inputs().place(ir_index); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t ir_index) const { return outputs().place(ir_index); }

 protected:
  static npuviz::Node& node() { return npuviz::node(); }
  static npuviz::Operands& inputs() { return node().inputs; }
  static npuviz::Operands& outputs() { return node().outputs; }
};

class ExtendedKernelContext : public ComputeNodeInfo {
  using Desc = const CompileTimeTensorDesc*;

 public:
  const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
  size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t ir_index) const { return inputs().place(ir_index); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t ir_index) const { return outputs().place(ir_index); }

  Desc GetInputDesc(size_t index) const { return inputs().at(index); }
  Desc GetOutputDesc(size_t index) const { return outputs().at(index); }
  Desc GetRequiredInputDesc(size_t ir_index) const { return inputs().of(ir_index); }
  Desc GetOptionalInputDesc(size_t ir_index) const { return inputs().of(ir_index); }
  Desc GetDynamicInputDesc(size_t ir_index, size_t item) const { return inputs().of(ir_index, item); }

  const Tensor* GetInputTensor(size_t index) const { return inputs().at(index); }
  const Tensor* GetRequiredInputTensor(size_t ir_index) const { return inputs().of(ir_index); }
  const Tensor* GetOptionalInputTensor(size_t ir_index) const { return inputs().of(ir_index); }
  const Tensor* GetDynamicInputTensor(size_t ir_index, size_t item) const { return inputs().of(ir_index, item); }
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  const Shape* GetInputShape(size_t index) const { return npuviz::shape_of(inputs().at(index)); }
  const Shape* GetRequiredInputShape(size_t ir_index) const { return GetDynamicInputShape(ir_index, 0); }
  const Shape* GetOptionalInputShape(size_t ir_index) const { return GetDynamicInputShape(ir_index, 0); }
  const Shape* GetDynamicInputShape(size_t ir_index, size_t item) const {
    return npuviz::shape_of(inputs().of(ir_index, item));
  }
  Shape* GetOutputShape(size_t index) { return npuviz::shape_of(outputs().at(index)); }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  ge::DataType GetInputDataType(size_t index) const { return npuviz::type_of(inputs().at(index)); }
  ge::DataType GetRequiredInputDataType(size_t ir_index) const { return GetDynamicInputDataType(ir_index, 0); }
  ge::DataType GetOptionalInputDataType(size_t ir_index) const { return GetDynamicInputDataType(ir_index, 0); }
  ge::DataType GetDynamicInputDataType(size_t ir_index, size_t item) const {
    return npuviz::type_of(inputs().of(ir_index, item));
  }
  ge::DataType GetOutputDataType(size_t index) const { return npuviz::type_of(outputs().at(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType datatype) {
    if (!outputs().at(index)) return ge::GRAPH_FAILED;
    outputs().at(index)->type = datatype;
    return ge::GRAPH_SUCCESS;
  }
};

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
  const Range<Shape>* GetOptionalInputShapeRange(size_t) const { return nullptr; }
  const Range<Shape>* GetDynamicInputShapeRange(size_t, size_t) const { return nullptr; }
  Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  fe::PlatFormInfos* GetPlatformInfo() const { return &node().platform; }
  template <typename T>
  T* GetCompiledInfo() {
    return static_cast<T*>(node().compile_info);
  }
};

class TilingContext : public ExtendedKernelContext {
 public:
  const StorageShape* GetInputShape(size_t index) const { return npuviz::shapes_of(inputs().at(index)); }
  const StorageShape* GetOutputShape(size_t index) const { return npuviz::shapes_of(outputs().at(index)); }
  const StorageShape* GetRequiredInputShape(size_t ir_index) const { return GetDynamicInputShape(ir_index, 0); }
  const StorageShape* GetOptionalInputShape(size_t ir_index) const { return GetDynamicInputShape(ir_index, 0); }
  const StorageShape* GetDynamicInputShape(size_t ir_index, size_t item) const {
    return npuviz::shapes_of(inputs().of(ir_index, item));
  }

  fe::PlatFormInfos* GetPlatformInfo() const { return &node().platform; }
  template <typename T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(node().compile_info);
  }
  int32_t GetDeterministic() const { return 0; }  // the vendor's default

  ge::graphStatus SetTilingKey(uint64_t tiling_key) { return stored(node().tiling_key, tiling_key); }
  uint64_t GetTilingKey() const { return node().tiling_key; }
  ge::graphStatus SetBlockDim(uint32_t block_dim) { return stored(node().block_dim, block_dim); }
  uint32_t GetBlockDim() const { return node().block_dim; }
  ge::graphStatus SetSimdNumBlocks(uint32_t num_blocks) { return SetBlockDim(num_blocks); }
  uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
  ge::graphStatus SetNeedAtomic(bool atomic) { return stored(node().needs_atomic, atomic); }
  bool NeedAtomic() const { return node().needs_atomic; }
  // This orders a launch among those of other streams, and there are none here.
  ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }

  size_t GetWorkspaceNum() const { return node().workspace_count; }
  size_t* GetWorkspaceSizes(size_t workspace_count) {
    if (workspace_count > std::size(node().workspace_bytes)) return nullptr;
    node().workspace_count = workspace_count;
    return node().workspace_bytes;
  }

  TilingData* GetRawTilingData() { return &node().tiling; }
  template <typename T>
  T* GetTilingData() {
    if (sizeof(T) > node().tiling.GetCapacity()) return nullptr;
    npuviz::last_tiling_struct = npuviz::naming<T>();
    node().tiling.SetDataSize(sizeof(T));
    return static_cast<T*>(node().tiling.GetData());
  }

 private:
  template <typename T>
  static ge::graphStatus stored(T& place, T value) {
    place = value;
    return ge::GRAPH_SUCCESS;
  }
};

}  // namespace gert

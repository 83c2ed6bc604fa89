// The host functions of each operator, whether its OpDef names them or IMPL_OP_OPTILING and IMPL_OP_INFERSHAPE do.
#pragma once

#include <map>
#include <set>

#include "contexts.hpp"

namespace npuviz {

template <typename Context>
using HostFunction = ge::graphStatus (*)(Context*);

struct HostFunctions {
  HostFunction<gert::InferShapeContext> infer_shape = nullptr;
  HostFunction<gert::InferDataTypeContext> infer_type = nullptr;
  HostFunction<gert::TilingContext> tiling = nullptr;
  HostFunction<gert::TilingParseContext> parse = nullptr;
  void* (*new_compile_info)() = nullptr;
  std::set<int32_t> inputs_read;  // the inputs whose values they need
};

inline HostFunctions& functions_of(const std::string& name) {
  static std::map<std::string, HostFunctions> by_name;
  return by_name[name];
}

}  // namespace npuviz

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
  using Self = OpImplRegisterV2&;

 public:
  explicit OpImplRegisterV2(const char* op_type) : functions_(&npuviz::functions_of(op_type)) {}

  Self InferShape(npuviz::HostFunction<InferShapeContext> function) {
    functions_->infer_shape = function;
    return *this;
  }
  Self InferDataType(npuviz::HostFunction<InferDataTypeContext> function) {
    functions_->infer_type = function;
    return *this;
  }
  Self Tiling(npuviz::HostFunction<TilingContext> function, size_t = 0) {
    functions_->tiling = function;
    return *this;
  }
  template <typename CompileInfo>
  Self TilingParse(npuviz::HostFunction<TilingParseContext> function) {
    functions_->parse = function;
    functions_->new_compile_info = []() -> void* { return new CompileInfo(); };
    return *this;
  }
  Self InputsDataDependency(std::initializer_list<int32_t> inputs) {
    functions_->inputs_read.insert(inputs);
    return *this;
  }
  Self TilingInputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<TilingPlacement> = {}) {
    return InputsDataDependency(inputs);
  }
  Self InferShapeRange(npuviz::HostFunction<InferShapeRangeContext>) { return *this; }

 private:
  npuviz::HostFunctions* functions_;
};

}  // namespace gert

#define NPUVIZ_JOINED(first, second) first##second
#define NPUVIZ_NUMBERED(name, number) NPUVIZ_JOINED(name, number)
#define IMPL_OP(Operator) \
  static ::gert::OpImplRegisterV2 NPUVIZ_NUMBERED(npuviz_registered_, __COUNTER__) = ::gert::OpImplRegisterV2(#Operator)
#define IMPL_OP_OPTILING(Operator) IMPL_OP(Operator)
#define IMPL_OP_INFERSHAPE(Operator) IMPL_OP(Operator)
// Such a function may run on the device's CPU. Here it runs on the host.
#define DEVICE_IMPL_OP_OPTILING(Operator) IMPL_OP(Operator)
#define ASCENDC_EXTERN_C

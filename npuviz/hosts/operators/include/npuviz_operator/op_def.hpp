// An operator's definition. What only a graph compiler would use is taken, and dropped.
#pragma once

#include <deque>

#include "registry.hpp"

#define NPUVIZ_DROPPED(Name, ...) \
  auto& Name(__VA_ARGS__) { return *this; }
#define NPUVIZ_KEPT(Name, parameters, ...) \
  auto& Name parameters {                  \
    __VA_ARGS__;                           \
    return *this;                          \
  }

namespace npuviz {

// A definition is asked for by name, and made the first time.
template <typename T>
T& named(std::deque<T>& items, const char* name) {
  for (T& item : items)
    if (item.name == name) return item;
  items.emplace_back().name = name;
  return items.back();
}

inline std::string as_json(const char* text) {
  std::string result = "\"";
  for (char escaped[8]; *text; ++text) {
    std::snprintf(escaped, sizeof escaped, uint8_t(*text) < ' ' || *text == '"' || *text == '\\' ? "\\u%04x" : "%c", *text);
    result += escaped;
  }
  return result + '"';
}
inline std::string as_json(const std::string& text) { return as_json(text.c_str()); }
inline std::string as_json(bool value) { return value ? "true" : "false"; }
inline std::string as_json(int64_t value) { return std::to_string(value); }
inline std::string as_json(uint64_t value) { return std::to_string(value); }
inline std::string as_json(float value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.8e", value);
  return digits;
}
template <typename T>
std::string as_json(const std::vector<T>& items) {
  std::string result;
  for (const T& item : items) result += (result.empty() ? "" : ",") + as_json(item);
  return "[" + result + "]";
}

}  // namespace npuviz

namespace ge {
class Operator;
class AscendString;
}  // namespace ge

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class FormatCheckOption { DEFAULT, STRICT };

struct OpParamDef {
  std::string name;
  Option option = REQUIRED;
  std::vector<ge::DataType> types;
  std::vector<ge::Format> formats;
  bool any_type = false, any_format = false;  // each of the list goes with every row
  std::string follows_type, follows_format, follows_shape;
  bool is_read_by_host = false, starts_as_zero = false, has_computed_shape = false;

  NPUVIZ_KEPT(ParamType, (Option param_type), option = param_type)
  NPUVIZ_KEPT(DataType, (std::vector<ge::DataType> list), types = list)
  NPUVIZ_KEPT(DataTypeList, (std::vector<ge::DataType> list), types = list, any_type = true)
  NPUVIZ_KEPT(Format, (std::vector<ge::Format> list), formats = list)
  NPUVIZ_KEPT(FormatList, (std::vector<ge::Format> list), formats = list, any_format = true)
  NPUVIZ_KEPT(ValueDepend, (Option how, DependScope = DependScope::ALL), is_read_by_host = how != IGNORE)
  NPUVIZ_KEPT(InitValue, (uint64_t), starts_as_zero = true)  // the vendor takes only 0
  NPUVIZ_KEPT(OutputShapeDependOnCompute, (), has_computed_shape = true)
  OpParamDef& Follow(const char* paramName, FollowType ftype = FollowType::ALL) {
    if (ftype == FollowType::ALL || ftype == FollowType::DTYPE) follows_type = paramName;
    if (ftype == FollowType::ALL || ftype == FollowType::FORMAT) follows_format = paramName;
    if (ftype == FollowType::ALL || ftype == FollowType::SHAPE) follows_shape = paramName;
    return *this;
  }

  NPUVIZ_DROPPED(UnknownShapeFormat, std::vector<ge::Format>)
  NPUVIZ_DROPPED(DataTypeForBinQuery, std::vector<ge::DataType>)
  NPUVIZ_DROPPED(FormatForBinQuery, std::vector<ge::Format>)
  NPUVIZ_DROPPED(AutoContiguous)
  NPUVIZ_DROPPED(IgnoreContiguous)
  NPUVIZ_DROPPED(Scalar)
  NPUVIZ_DROPPED(ScalarList)
  NPUVIZ_DROPPED(To, ge::DataType)
  NPUVIZ_DROPPED(To, const char*)
  NPUVIZ_DROPPED(Version, uint32_t)
  NPUVIZ_DROPPED(Comment, const char*)
};

#define NPUVIZ_ATTRIBUTE(Kind, ...)   \
  NPUVIZ_KEPT(Kind, (), kind = #Kind) \
  NPUVIZ_KEPT(Kind, (__VA_ARGS__ value), kind = #Kind, default_json = npuviz::as_json(value))

struct OpAttrDef {
  std::string name, kind, default_json = "null";
  Option option = REQUIRED;

  NPUVIZ_KEPT(AttrType, (Option attr_type), option = attr_type)
  NPUVIZ_ATTRIBUTE(Bool, bool)
  NPUVIZ_ATTRIBUTE(Int, int64_t)
  NPUVIZ_ATTRIBUTE(Float, float)
  NPUVIZ_ATTRIBUTE(String, const char*)
  NPUVIZ_ATTRIBUTE(ListBool, std::vector<bool>)
  NPUVIZ_ATTRIBUTE(ListInt, std::vector<int64_t>)
  NPUVIZ_ATTRIBUTE(ListFloat, std::vector<float>)
  NPUVIZ_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>)
  NPUVIZ_DROPPED(Version, uint32_t)
  NPUVIZ_DROPPED(Comment, const char*)
};

// One chip's settings. Its operands replace the OpDef's of the same name.
struct OpAICoreConfig {
  std::deque<OpParamDef> inputs, outputs;
  std::map<std::string, std::string> settings;

  OpAICoreConfig(const char* = nullptr) {}
  OpParamDef& Input(const char* name) { return npuviz::named(inputs, name); }
  OpParamDef& Output(const char* name) { return npuviz::named(outputs, name); }
  NPUVIZ_KEPT(ExtendCfgInfo, (const char* key, const char* value), settings[key] = value)
  NPUVIZ_DROPPED(DynamicCompileStaticFlag, bool)
  NPUVIZ_DROPPED(DynamicFormatFlag, bool)
  NPUVIZ_DROPPED(DynamicRankSupportFlag, bool)
  NPUVIZ_DROPPED(DynamicShapeSupportFlag, bool)
  NPUVIZ_DROPPED(NeedCheckSupportFlag, bool)
  NPUVIZ_DROPPED(PrecisionReduceFlag, bool)
};

struct OpAICoreDef {
  using GraphFunction = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

  npuviz::HostFunctions* functions;
  std::map<std::string, OpAICoreConfig> configs;

  NPUVIZ_KEPT(SetTiling, (npuviz::HostFunction<gert::TilingContext> function), functions->tiling = function)
  NPUVIZ_KEPT(AddConfig, (const char* soc, const OpAICoreConfig& config = {}), configs[soc] = config)
  NPUVIZ_DROPPED(SetCheckSupport, GraphFunction)
  NPUVIZ_DROPPED(SetOpSelectFormat, GraphFunction)
  NPUVIZ_DROPPED(LaunchWithZeroEleOutputTensors, bool = true)
};

class OpDef {
 public:
  struct Parts {
    std::deque<OpParamDef> inputs, outputs;
    std::deque<OpAttrDef> attrs;
    OpAICoreDef core;
  } npuviz_parts;

  explicit OpDef(const char* type) { AICore().functions = &npuviz::functions_of(type); }
  OpParamDef& Input(const char* name) { return npuviz::named(npuviz_parts.inputs, name); }
  OpParamDef& Output(const char* name) { return npuviz::named(npuviz_parts.outputs, name); }
  OpAttrDef& Attr(const char* name) { return npuviz::named(npuviz_parts.attrs, name); }
  OpAICoreDef& AICore() { return npuviz_parts.core; }

  NPUVIZ_KEPT(SetInferShape, (npuviz::HostFunction<gert::InferShapeContext> function),
              AICore().functions->infer_shape = function)
  NPUVIZ_KEPT(SetInferDataType, (npuviz::HostFunction<gert::InferDataTypeContext> function),
              AICore().functions->infer_type = function)
  NPUVIZ_DROPPED(SetInferShapeRange, npuviz::HostFunction<gert::InferShapeRangeContext>)
  NPUVIZ_DROPPED(FormatMatchMode, FormatCheckOption)
  NPUVIZ_DROPPED(EnableFallBack)
};

}  // namespace ops

#undef NPUVIZ_ATTRIBUTE
#undef NPUVIZ_KEPT
#undef NPUVIZ_DROPPED

namespace npuviz {

// A definition is made only once the program has started, when every constant that it uses has its value.
inline std::map<std::string, ops::OpDef* (*)()>& operators() {
  static std::map<std::string, ops::OpDef* (*)()> by_name;
  return by_name;
}

}  // namespace npuviz

#define OP_ADD(Operator, ...)                   \
  static const auto npuviz_added_##Operator =   \
      ::npuviz::operators()[#Operator] = []() -> ::ops::OpDef* { return new Operator(#Operator); }

// The operators' definitions as JSON, which ../definition.py reads.
#pragma once

#include "npuviz_operator/prelude.hpp"

namespace npuviz {

class Object {
 public:
  template <typename T>
  Object& add(const std::string& key, const T& value) {
    return add_json(key, as_json(value));
  }
  Object& add_json(const std::string& key, const std::string& json) {
    members_ += (members_.empty() ? "" : ",") + as_json(key) + ":" + json;
    return *this;
  }
  std::string text() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

inline std::string as_json(const Object& object) { return object.text(); }

inline std::string as_json(const KeyPart& part) {
  return Object().add("name", part.name).add("kind", part.kind).add("bits", part.bits).add("values", part.values).text();
}

inline std::vector<Object> describe(const std::deque<ops::OpParamDef>& operands) {
  std::vector<Object> described;
  for (const ops::OpParamDef& operand : operands) {
    described.emplace_back()
        .add("name", operand.name)
        .add("is_optional", operand.option == ops::OPTIONAL)
        .add("is_list", operand.option == ops::DYNAMIC)
        .add("types", std::vector<uint64_t>(operand.types.begin(), operand.types.end()))
        .add("formats", std::vector<uint64_t>(operand.formats.begin(), operand.formats.end()))
        .add("any_type", operand.any_type)
        .add("any_format", operand.any_format)
        .add("follows_type", operand.follows_type)
        .add("follows_format", operand.follows_format)
        .add("follows_shape", operand.follows_shape)
        .add("is_read_by_host", operand.is_read_by_host)
        .add("starts_as_zero", operand.starts_as_zero)
        .add("has_computed_shape", operand.has_computed_shape);
  }
  return described;
}

inline std::vector<Object> describe(const std::deque<ops::OpAttrDef>& attrs) {
  std::vector<Object> described;
  for (const ops::OpAttrDef& attr : attrs) {
    described.emplace_back()
        .add("name", attr.name)
        .add("kind", attr.kind)
        .add("is_optional", attr.option == ops::OPTIONAL)
        .add_json("default", attr.default_json);
  }
  return described;
}

inline Object describe(const std::map<std::string, ops::OpAICoreConfig>& configs) {
  Object by_chip;
  for (const auto& [chip, config] : configs) {
    Object described;
    described.add("inputs", describe(config.inputs)).add("outputs", describe(config.outputs));
    for (const auto& [key, value] : config.settings) described.add(key, value);
    by_chip.add(chip, described);
  }
  return by_chip;
}

inline std::string describe_all() {
  Object definitions, keys;
  for (const auto& [name, make] : operators()) {
    const ops::OpDef::Parts& parts = make()->npuviz_parts;
    const HostFunctions& functions = functions_of(name);
    Object described;
    described.add("inputs", describe(parts.inputs))
        .add("outputs", describe(parts.outputs))
        .add("attrs", describe(parts.attrs))
        .add("configs", describe(parts.core.configs))
        .add("inputs_read", std::vector<int64_t>(functions.inputs_read.begin(), functions.inputs_read.end()))
        .add("infers_types", functions.infer_type != nullptr)
        .add("infers_shapes", functions.infer_shape != nullptr)
        .add("has_tiling", functions.tiling != nullptr);
    definitions.add(name, described);
  }
  for (const auto& [name, parts] : template_keys())
    keys.add(name, Object().add("declared", parts.declared).add("selected", parts.selected));
  return Object().add("operators", definitions).add("template_keys", keys).text();
}

}  // namespace npuviz

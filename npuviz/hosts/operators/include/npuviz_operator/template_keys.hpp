// Tiling keys that stand for a kernel's template arguments. ../../template_keys.py turns a key back into those.
#pragma once

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "graph/types.h"

// These are no macros, so that their names show in the text of a declaration.
#define NPUVIZ_ITEM(name, number) C_DT_##name = number,
enum C_DataType { NPUVIZ_DATA_TYPES(NPUVIZ_ITEM) };
#undef NPUVIZ_ITEM
#define NPUVIZ_ITEM(name, number) C_FORMAT_##name = number,
enum C_Format { NPUVIZ_FORMATS(NPUVIZ_ITEM) };
#undef NPUVIZ_ITEM
#define ASCENDC_TPL_INPUT(index) C_DT_UNDEFINED
#define ASCENDC_TPL_OUTPUT(index) C_DT_UNDEFINED

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

namespace npuviz {

struct KeyPart {
  std::string name, kind;  // "type", "number", "cores", "struct", or "listed" for a number that is kept as its index
  uint64_t bits;
  std::vector<uint64_t> values;
};
using KeyParts = std::vector<KeyPart>;

struct TemplateKeys {
  KeyParts declared;
  std::vector<KeyParts> selected;
};

inline std::map<std::string, TemplateKeys>& template_keys() {
  static std::map<std::string, TemplateKeys> by_name;
  return by_name;
}

// After the form come single values; or a count of ranges, their ends, and then any single values.
inline std::vector<uint64_t> listed_values(std::vector<uint64_t> words) {
  const bool has_ranges = words.at(0) != ASCENDC_TPL_UI_LIST;
  const size_t singles = has_ranges ? 2 + 2 * words.at(1) : 1;
  std::vector<uint64_t> values;
  for (size_t at = 2; at < singles; at += 2)
    for (uint64_t value = words.at(at); value <= words.at(at + 1); ++value) values.push_back(value);
  values.insert(values.end(), words.begin() + singles, words.end());
  return values;
}

inline const char* kind_of_types(const std::string& text) { return text.find("C_DT_") == text.npos ? "number" : "type"; }

inline uint64_t template_key(const KeyParts& parts, std::vector<uint64_t> arguments) {
  uint64_t key = 0, shift = 0;
  for (size_t at = 0; at < std::min(parts.size(), arguments.size()); shift += parts[at++].bits) {
    const auto& values = parts[at].values;
    const auto found = std::find(values.begin(), values.end(), arguments[at]);
    if (parts[at].kind == "listed" && found == values.end()) {
      std::printf("ASCENDC_TPL_UINT_DECL does not list %lu for %s\n", arguments[at], parts[at].name.c_str());
      return ~0ULL;
    }
    key |= (parts[at].kind == "listed" ? found - values.begin() : arguments[at]) << shift;
  }
  return key;
}

}  // namespace npuviz

#define NPUVIZ_TEXT(...) #__VA_ARGS__
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, ::npuviz::kind_of_types(NPUVIZ_TEXT(__VA_ARGS__)), 8, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, "number", 8, {__VA_ARGS__}}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, "number", 8, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, "number", 1, {__VA_ARGS__}}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {#name, "listed", bits, ::npuviz::listed_values({__VA_ARGS__})}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, "cores", 8, {__VA_ARGS__}}
#define ASCENDC_TPL_ARGS_DECL(Operator, ...)                                                \
  static ::npuviz::TemplateKeys& npuviz_keys = ::npuviz::template_keys()[#Operator];        \
  static const ::npuviz::KeyParts npuviz_key_parts = npuviz_keys.declared = ::npuviz::KeyParts{__VA_ARGS__}

#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) ASCENDC_TPL_UINT_DECL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) {"", "cores", 0, {__VA_ARGS__}}
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) {"", "number", 0, {__VA_ARGS__}}
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) {#__VA_ARGS__, "struct", 0, {}}
#define ASCENDC_TPL_ARGS_SEL(...) ::npuviz::KeyParts{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) \
  static const auto& npuviz_selected = npuviz_keys.selected = std::vector<::npuviz::KeyParts>{__VA_ARGS__}

#define GET_TPL_TILING_KEY(...) ::npuviz::template_key(npuviz_key_parts, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

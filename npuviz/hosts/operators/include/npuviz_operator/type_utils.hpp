// The names and sizes of element types and layouts.
#pragma once

#include <string>

#include "graph/types.h"

namespace ge {

class AscendString {
 public:
  AscendString(const char* name = "") : text_(name) {}
  const char* GetString() const { return text_.c_str(); }

 private:
  std::string text_;
};

struct TypeUtils {
  static std::string DataTypeToSerialString(DataType data_type) {
#define NPUVIZ_ITEM(name, number) if (data_type == number) return "DT_" #name;
    NPUVIZ_DATA_TYPES(NPUVIZ_ITEM)
#undef NPUVIZ_ITEM
    return "DT_UNDEFINED";
  }
  static std::string FormatToSerialString(Format format) {
#define NPUVIZ_ITEM(name, number) if (format == number) return #name;
    NPUVIZ_FORMATS(NPUVIZ_ITEM)
#undef NPUVIZ_ITEM
    return "RESERVED";
  }
  static AscendString DataTypeToAscendString(DataType data_type) { return DataTypeToSerialString(data_type).c_str(); }
  static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }

  static bool GetDataTypeLength(DataType data_type, uint32_t& length) {
    const int size = GetSizeByDataType(data_type);
    if (size > 0) length = size;
    return size > 0;
  }
};

}  // namespace ge

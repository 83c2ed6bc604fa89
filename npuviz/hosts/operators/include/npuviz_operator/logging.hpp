// The vendor's macros for logs and checks. Errors and warnings are printed, and the rest is dropped.
#pragma once

#include "utilities.hpp"

namespace npuviz {

template <typename... Values>
void log(const char* level, const char* format, Values... values) {
  std::fprintf(stderr, "[%s] ", level);
  std::fprintf(stderr, format, values...);
  std::fputc('\n', stderr);
}

template <typename... Values>
void log_invalid(const Values&... values) {
  std::cerr << "[ERROR] invalid";
  ((std::cerr << ": " << values), ...) << std::endl;
}

}  // namespace npuviz

#define OP_LOGD(...) ((void)0)
#define OP_LOGI(...) ((void)0)
#define OP_LOGW(who, ...) ::npuviz::log("WARNING", __VA_ARGS__)
#define OP_LOGE(who, ...) ::npuviz::log("ERROR", __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE

#define NPUVIZ_INVALID(who, ...) ::npuviz::log_invalid(__VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_DTYPE NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPE NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIM NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZE NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_FORMAT NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON NPUVIZ_INVALID
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON NPUVIZ_INVALID

#define OP_CHECK_IF(condition, log, way_out) \
  do {                                       \
    if (condition) {                         \
      log;                                   \
      way_out;                               \
    }                                        \
  } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is nullptr!", #pointer), return ge::GRAPH_FAILED)

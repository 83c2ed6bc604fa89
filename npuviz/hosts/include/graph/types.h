// The vendor's numbers for element types and layouts. frontends/cpp/operator_project.py has the same, for kernels.
#pragma once

#include <cstdint>

namespace ge {

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
using char_t = char;
using float32_t = float;
using float64_t = double;

#define NPUVIZ_DATA_TYPES(X)                                                                                          \
  X(FLOAT, 0) X(FLOAT16, 1) X(INT8, 2) X(INT32, 3) X(UINT8, 4) X(INT16, 6) X(UINT16, 7) X(UINT32, 8) X(INT64, 9)      \
  X(UINT64, 10) X(DOUBLE, 11) X(BOOL, 12) X(STRING, 13) X(DUAL_SUB_INT8, 14) X(DUAL_SUB_UINT8, 15) X(COMPLEX64, 16)   \
  X(COMPLEX128, 17) X(QINT8, 18) X(QINT16, 19) X(QINT32, 20) X(QUINT8, 21) X(QUINT16, 22) X(RESOURCE, 23)             \
  X(STRING_REF, 24) X(DUAL, 25) X(VARIANT, 26) X(BF16, 27) X(UNDEFINED, 28) X(INT4, 29) X(UINT1, 30) X(INT2, 31)      \
  X(UINT2, 32) X(COMPLEX32, 33) X(HIFLOAT8, 34) X(FLOAT8_E5M2, 35) X(FLOAT8_E4M3FN, 36) X(FLOAT8_E8M0, 37)            \
  X(FLOAT6_E3M2, 38) X(FLOAT6_E2M3, 39) X(FLOAT4_E2M1, 40) X(FLOAT4_E1M2, 41) X(MAX, 42)

#define NPUVIZ_FORMATS(X)                                                                                             \
  X(NCHW, 0) X(NHWC, 1) X(ND, 2) X(NC1HWC0, 3) X(FRACTAL_Z, 4) X(NC1C0HWPAD, 5) X(NHWC1C0, 6) X(NC1HWC0_C04, 12)      \
  X(FRACTAL_Z_C04, 13) X(CHWN, 14) X(HWCN, 16) X(C1HWNCoC0, 25) X(MD, 26) X(NDHWC, 27) X(FRACTAL_ZZ, 28)              \
  X(FRACTAL_NZ, 29) X(NCDHW, 30) X(DHWCN, 31) X(NDC1HWC0, 32) X(FRACTAL_Z_3D, 33) X(CN, 34) X(NC, 35) X(DHWNC, 36)    \
  X(FRACTAL_ZN_LSTM, 38) X(FRACTAL_Z_G, 39) X(RESERVED, 40) X(ALL, 41) X(ND_RNN_BIAS, 43) X(FRACTAL_ZN_RNN, 44)       \
  X(NCL, 47)

#define NPUVIZ_ITEM(name, number) DT_##name = number,
enum DataType { NPUVIZ_DATA_TYPES(NPUVIZ_ITEM) };
#undef NPUVIZ_ITEM
#define NPUVIZ_ITEM(name, number) FORMAT_##name = number,
enum Format { NPUVIZ_FORMATS(NPUVIZ_ITEM) };
#undef NPUVIZ_ITEM

constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
// A type of less than a byte has this, plus its bits, as its size.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

inline int GetSizeByDataType(DataType data_type) {
  switch (data_type) {
    case DT_INT8: case DT_UINT8: case DT_BOOL: case DT_QINT8: case DT_QUINT8: case DT_HIFLOAT8:
    case DT_FLOAT8_E5M2: case DT_FLOAT8_E4M3FN: case DT_FLOAT8_E8M0: return 1;
    case DT_FLOAT16: case DT_BF16: case DT_INT16: case DT_UINT16: case DT_QINT16: case DT_QUINT16: return 2;
    case DT_FLOAT: case DT_INT32: case DT_UINT32: case DT_QINT32: case DT_COMPLEX32: return 4;
    case DT_DOUBLE: case DT_INT64: case DT_UINT64: case DT_COMPLEX64: return 8;
    case DT_COMPLEX128: return 16;
    case DT_INT4: case DT_FLOAT4_E2M1: case DT_FLOAT4_E1M2: return kDataTypeSizeBitOffset + 4;
    default: return -1;
  }
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

}  // namespace ge

// The temporary space of the calls that work element by element.
#pragma once

#include "room.h"

namespace npuviz::rooms {

// So many copies of the data, or at least of a repeat.
inline Room copies(uint32_t count, Shape shape, uint32_t type_bytes) {
  return {count * REPEAT, count * elements(shape) * type_bytes};
}

inline Room by_mask(Shape shape) { return {2 * REPEAT, 2 * padded(elements(shape), REPEAT)}; }

inline Room anti_quant(Shape shape, ge::DataType output) {
  return output == ge::DT_BF16 ? Room(3 * REPEAT, 3 * FLOAT * elements(shape)) : Room(0);
}

}  // namespace npuviz::rooms

namespace AscendC {

#define NPUVIZ_FACTORS(Name, halves, floats)                                                                     \
  inline void Get##Name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& maxLiveNodeCount, uint32_t& extraBuf) { \
    maxLiveNodeCount = typeSize == 2 ? halves : floats, extraBuf = 0;                                            \
  }
#define NPUVIZ_ROOM(Name, halves, floats)                                                                       \
  NPUVIZ_FACTORS(Name, halves, floats)                                                                          \
  inline bool Get##Name##MaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool, uint32_t& maxValue,  \
                                       uint32_t& minValue) {                                                    \
    return npuviz::rooms::copies(typeSize == 2 ? halves : floats, srcShape, typeSize).tell(maxValue, minValue); \
  }
NPUVIZ_ROOM(Ceil, 2, 0) NPUVIZ_ROOM(Floor, 2, 0) NPUVIZ_ROOM(Trunc, 2, 0) NPUVIZ_ROOM(Frac, 4, 0)
NPUVIZ_ROOM(Sign, 3, 3) NPUVIZ_ROOM(Fmod, 6, 0) NPUVIZ_ROOM(Clamp, 0, 0) NPUVIZ_ROOM(Xor, 1, 1)
NPUVIZ_ROOM(Sin, 8, 3) NPUVIZ_ROOM(Cos, 8, 3) NPUVIZ_ROOM(Tan, 10, 4)
NPUVIZ_ROOM(Asin, 6, 2) NPUVIZ_ROOM(Acos, 6, 2) NPUVIZ_ROOM(Atan, 12, 5)
NPUVIZ_ROOM(Sinh, 4, 1) NPUVIZ_ROOM(Cosh, 6, 2) NPUVIZ_ROOM(Tanh, 4, 1)
NPUVIZ_ROOM(Asinh, 3, 3) NPUVIZ_ROOM(Acosh, 2, 1) NPUVIZ_ROOM(Atanh, 4, 1)
NPUVIZ_ROOM(Exp, 4, 3) NPUVIZ_ROOM(Log, 0, 0) NPUVIZ_ROOM(Log2, 1, 0) NPUVIZ_ROOM(Log10, 0, 0)
NPUVIZ_ROOM(Erf, 8, 3) NPUVIZ_ROOM(Erfc, 16, 7) NPUVIZ_ROOM(Lgamma, 26, 8) NPUVIZ_ROOM(Digamma, 16, 7)
NPUVIZ_ROOM(Axpy, 4, 0) NPUVIZ_ROOM(Sigmoid, 1, 1) NPUVIZ_ROOM(GeGLU, 4, 0) NPUVIZ_ROOM(ReGlu, 6, 0)
NPUVIZ_FACTORS(SwiGLU, 6, 0)
#undef NPUVIZ_ROOM
#undef NPUVIZ_FACTORS

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, uint32_t& maxValue, uint32_t& minValue,
                                   bool) {
  npuviz::rooms::copies(typeSize == 2 ? 6 : 0, srcShape, typeSize).tell(maxValue, minValue);
}
inline void GetRoundMaxMinTmpSize(npuviz::rooms::Platform, const ge::Shape& srcShape, uint32_t typeSize, bool,
                                  uint32_t& maxValue, uint32_t& minValue) {
  npuviz::rooms::copies(typeSize == 2 ? 1 : 0, srcShape, typeSize).tell(maxValue, minValue);
}
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool typeIsInt, uint32_t typeSize,
                                  bool, uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  const ge::Shape& larger = elements(base) > elements(exponent) ? base : exponent;
  npuviz::rooms::copies(typeIsInt ? 6 : typeSize == 2 ? 8 : 5, larger, typeSize).tell(maxValue, minValue);
}
inline void GetSiluTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& maxValue, uint32_t& minValue) {
  maxValue = minValue = 0;
}
inline void GetSwishTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& maxValue, uint32_t& minValue) {
  maxValue = minValue = 0;
}
inline void GetArangeMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue) { maxValue = minValue = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue) { maxValue = minValue = 0; }

inline void GetAscendQuantMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t& maxValue, uint32_t& minValue) {
  npuviz::rooms::copies(2, srcShape, 1).tell(maxValue, minValue);
}
inline void GetAscendDequantMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t& maxValue, uint32_t& minValue) {
  NPUVIZ_USING_ROOMS;
  const uint32_t row_bytes = padded(FLOAT * cols(srcShape), BLOCK);
  Room(2 * row_bytes, (rows(srcShape) + 1) * row_bytes).tell(maxValue, minValue);
}

// These have a function for each of the two sizes as well.
#define NPUVIZ_LISTED(...) __VA_ARGS__
#define NPUVIZ_THREE_WAYS(Name, parameters, room)                                                          \
  inline uint32_t Get##Name##MinTmpSize parameters { return npuviz::rooms::room.least; }                   \
  inline uint32_t Get##Name##MaxTmpSize parameters { return npuviz::rooms::room.most; }                    \
  inline void Get##Name##MaxMinTmpSize(NPUVIZ_LISTED parameters, uint32_t& maxValue, uint32_t& minValue) { \
    npuviz::rooms::room.tell(maxValue, minValue);                                                          \
  }
NPUVIZ_THREE_WAYS(Gelu, (const ge::Shape& shape, uint32_t typeSize), copies(3, shape, typeSize))
NPUVIZ_THREE_WAYS(DropOut, (const ge::Shape& shape, uint32_t, bool), by_mask(shape))
NPUVIZ_THREE_WAYS(Select, (const ge::Shape&, const ge::Shape&, uint32_t, const ge::Shape& mask, uint32_t, bool),
                  by_mask(mask))
NPUVIZ_THREE_WAYS(SelectWithBytesMask,
                  (const ge::Shape&, const ge::Shape&, uint32_t, const ge::Shape& mask, uint32_t, bool), by_mask(mask))
NPUVIZ_THREE_WAYS(AscendAntiQuant, (const ge::Shape& shape, const ge::Shape&, bool, ge::DataType, ge::DataType output),
                  anti_quant(shape, output))
#undef NPUVIZ_THREE_WAYS
#undef NPUVIZ_LISTED

}  // namespace AscendC

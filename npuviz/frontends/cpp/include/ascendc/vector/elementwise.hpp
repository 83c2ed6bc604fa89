// Arithmetic and logic, element by element.
#pragma once

#include "forms.hpp"

namespace AscendC {

NPUVIZ_BINARY_CALL(Add, ONE_TYPE, T, "vadd")
NPUVIZ_BINARY_CALL(Sub, ONE_TYPE, T, "vsub")
NPUVIZ_BINARY_CALL(Mul, ONE_TYPE, T, "vmul")
NPUVIZ_BINARY_CALL(Div, ONE_TYPE, T, "vdiv")
NPUVIZ_BINARY_CALL(Max, ONE_TYPE, T, "vmax")
NPUVIZ_BINARY_CALL(Min, ONE_TYPE, T, "vmin")
NPUVIZ_BINARY_CALL(And, ONE_TYPE, T, "vand")
NPUVIZ_BINARY_CALL(Or, ONE_TYPE, T, "vor")
NPUVIZ_BINARY_CALL(AddRelu, ONE_TYPE, T, "vaddrelu")
NPUVIZ_BINARY_CALL(SubRelu, ONE_TYPE, T, "vsubrelu")
NPUVIZ_BINARY_CALL(FusedMulAdd, ONE_TYPE, T, "vmadd")
NPUVIZ_BINARY_CALL(FusedMulAddRelu, ONE_TYPE, T, "vmaddrelu")
NPUVIZ_BINARY_CALL(MulAddRelu, ONE_TYPE, T, "vmaddrelu")
NPUVIZ_BINARY_CALL(MulAddDst, TWO_TYPES, U, "vmla")

#define NPUVIZ_UNARY_CALL(Name, intrinsic)                                                                   \
  template <typename T>                                                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                    \
    const npuviz::CountedCall as(#Name, count);                                                              \
    npuviz::issue(intrinsic, npuviz::packed(dst, src));                                                      \
  }                                                                                                          \
  template <typename T, bool isSetMask = true>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuviz::LaneMask mask, int64_t repeatTime, \
            const UnaryRepeatParams& repeatParams) {                                                         \
    const npuviz::MaskedCall as(#Name, mask, isSetMask);                                                     \
    npuviz::issue(intrinsic, npuviz::strided(dst, src, repeatTime, repeatParams));                           \
  }
NPUVIZ_UNARY_CALL(Exp, "vexp")
NPUVIZ_UNARY_CALL(Ln, "vln")
NPUVIZ_UNARY_CALL(Abs, "vabs")
NPUVIZ_UNARY_CALL(Reciprocal, "vrec")
NPUVIZ_UNARY_CALL(Sqrt, "vsqrt")
NPUVIZ_UNARY_CALL(Rsqrt, "vrsqrt")
NPUVIZ_UNARY_CALL(Relu, "vrelu")
NPUVIZ_UNARY_CALL(Not, "vnot")
#undef NPUVIZ_UNARY_CALL

#define NPUVIZ_SCALAR_CALL(Name, Types, Src, intrinsic)                                                           \
  template <NPUVIZ_##Types, bool isSetMask = true>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Src>& src, const std::type_identity_t<Src>& scalarValue, \
            const int32_t& count) {                                                                               \
    const npuviz::CountedCall as(#Name, count, isSetMask);                                                        \
    npuviz::issue(intrinsic, npuviz::packed(dst, src), double(scalarValue));                                      \
  }                                                                                                               \
  template <NPUVIZ_##Types, bool isSetMask = true>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Src>& src, const std::type_identity_t<Src>& scalarValue, \
            npuviz::LaneMask mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) {                   \
    const npuviz::MaskedCall as(#Name, mask, isSetMask);                                                          \
    npuviz::issue(intrinsic, npuviz::strided(dst, src, repeatTime, repeatParams), double(scalarValue));           \
  }
NPUVIZ_SCALAR_CALL(Adds, ONE_TYPE, T, "vadds")
NPUVIZ_SCALAR_CALL(Muls, ONE_TYPE, T, "vmuls")
NPUVIZ_SCALAR_CALL(Maxs, ONE_TYPE, T, "vmaxs")
NPUVIZ_SCALAR_CALL(Mins, ONE_TYPE, T, "vmins")
NPUVIZ_SCALAR_CALL(LeakyRelu, ONE_TYPE, T, "vlrelu")
NPUVIZ_SCALAR_CALL(ShiftLeft, ONE_TYPE, T, "vshl")
NPUVIZ_SCALAR_CALL(Axpy, TWO_TYPES, U, "vaxpy")
#undef NPUVIZ_SCALAR_CALL

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const std::type_identity_t<T>& scalarValue,
                const int32_t& count) {
  const npuviz::CountedCall as("ShiftRight", count, isSetMask);
  npuviz::issue("vshr", npuviz::packed(dst, src), double(scalarValue), false);
}
template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const std::type_identity_t<T>& scalarValue,
                npuviz::LaneMask mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams,
                bool roundEn = false) {
  const npuviz::MaskedCall as("ShiftRight", mask, isSetMask);
  npuviz::issue("vshr", npuviz::strided(dst, src, repeatTime, repeatParams), double(scalarValue), roundEn);
}

// "Stride" is from block to block here, and "size" from repeat to repeat.
struct CopyRepeatParams {
  CopyRepeatParams() {}
  CopyRepeatParams(int64_t dstBlk, int64_t srcBlk, int64_t dstRep, int64_t srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

  int32_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuviz::LaneMask mask, int64_t repeatTime,
          const CopyRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Copy", mask, isSetMask);
  vcopy(dst, src, repeatTime, repeatParams.dstStride, repeatParams.srcStride, repeatParams.dstRepeatSize,
        repeatParams.srcRepeatSize);
}

}  // namespace AscendC

// Comparisons, and selection by their bits.
#pragma once

#include "forms.hpp"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
}  // namespace AscendC

namespace npuviz {

enum Comparison { OF_TENSORS, WITH_SCALAR, INTO_REGISTER };

inline const char* comparison(Comparison form, AscendC::CMPMODE mode) {
#define NPUVIZ_TESTS(stem) {stem "lt", stem "gt", stem "eq", stem "le", stem "ge", stem "ne"}
  static constexpr char names[3][6][10] = {NPUVIZ_TESTS("vcmpv_"), NPUVIZ_TESTS("vcmpvs_"), NPUVIZ_TESTS("vcmp_")};
#undef NPUVIZ_TESTS
  if (mode > AscendC::CMPMODE::NE) npuviz_refuse("a comparison whose mode is no CMPMODE");
  return names[form][Word(mode)];
}

// A comparison with a count takes whole repeats of it, and leaves the mask register as it was.
template <typename... Scalar>
void compare_counted(const char* intrinsic, const Repeated& operands, Word count, Scalar... scalar) {
  const MaskRegister before = npuviz_mask_register;
  npuviz_mask_register = {0, count, true};
  issue(intrinsic, operands, scalar..., Keyword{"counted", true});
  npuviz_mask_register = before;
}

// Select loads the compare mask first, and has a barrier after that.
inline void select(const Repeated& operands, const InUb& bits, AscendC::SELMODE mode, double scalar) {
  const bool uses_same_bits = mode == AscendC::SELMODE::VSEL_CMPMASK_SPR && operands.operands[2].start.element_bits;
  if (uses_same_bits) set_cmpmask(bits);
  AscendC::PipeBarrier<PIPE_V>();
  if (uses_same_bits) issue("vsel", operands, Word(mode));
  else issue("select by tensor", operands, Word(mode), bits, scalar);
}

}  // namespace npuviz

namespace AscendC {

// The device ignores the mask of a comparison whose result is a tensor.
template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             npuviz::LaneMask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) {
  const npuviz::Calling as("Compare");
  const char* intrinsic = npuviz::comparison(npuviz::OF_TENSORS, cmpMode);
  npuviz::issue(intrinsic, npuviz::strided(dst, src0, src1, repeatTime, repeatParams));
}
template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             int64_t count) {
  const npuviz::Calling as("Compare");
  const char* intrinsic = npuviz::comparison(npuviz::OF_TENSORS, cmpMode);
  npuviz::compare_counted(intrinsic, npuviz::strided(dst, src0, src1, 1, {}), count);
}
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode, npuviz::LaneMask mask,
             const BinaryRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Compare", mask, isSetMask);
  npuviz::issue(npuviz::comparison(npuviz::INTO_REGISTER, cmpMode), npuviz::strided(src0, src0, src1, 1, repeatParams));
}

#define NPUVIZ_SCALAR_COMPARISON(Name)                                                                      \
  template <typename T, typename U, bool isSetMask = true>                                                  \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, std::type_identity_t<T> src1Scalar,      \
            CMPMODE cmpMode, npuviz::LaneMask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) { \
    const npuviz::Calling as(#Name);                                                                        \
    const char* intrinsic = npuviz::comparison(npuviz::WITH_SCALAR, cmpMode);                               \
    npuviz::issue(intrinsic, npuviz::strided(dst, src0, repeatTime, repeatParams), double(src1Scalar));     \
  }                                                                                                         \
  template <typename T, typename U>                                                                         \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, std::type_identity_t<T> src1Scalar,      \
            CMPMODE cmpMode, int64_t count) {                                                               \
    const npuviz::Calling as(#Name);                                                                        \
    const char* intrinsic = npuviz::comparison(npuviz::WITH_SCALAR, cmpMode);                               \
    npuviz::compare_counted(intrinsic, npuviz::strided(dst, src0, 1, {}), count, double(src1Scalar));       \
  }
NPUVIZ_SCALAR_COMPARISON(CompareScalar)
NPUVIZ_SCALAR_COMPARISON(Compares)
#undef NPUVIZ_SCALAR_COMPARISON

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst) {
  const npuviz::Calling as("GetCmpMask");
  get_cmpmask(dst);
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src) {
  const npuviz::Calling as("SetCmpMask");
  set_cmpmask(src);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, int64_t count) {
  const npuviz::CountedCall as("Select", count);
  npuviz::select(npuviz::packed(dst, src0, src1), selMask, selMode, 0);
  PipeBarrier<PIPE_V>();
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            std::type_identity_t<T> src1, SELMODE selMode, int64_t count) {
  const npuviz::CountedCall as("Select", count);
  npuviz::select(npuviz::packed(dst, src0), selMask, selMode, src1);
}

// These two set the mask whatever `isSetMask` says.
template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, npuviz::LaneMask mask, int64_t repeatTime,
            const BinaryRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Select", mask);
  npuviz::select(npuviz::strided(dst, src0, src1, repeatTime, repeatParams), selMask, selMode, 0);
}
template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            std::type_identity_t<T> src1, SELMODE selMode, npuviz::LaneMask mask, int64_t repeatTime,
            const BinaryRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Select", mask);
  npuviz::select(npuviz::strided(dst, src0, {}, repeatTime, repeatParams), selMask, selMode, src1);
}

// These two take the mask and the compare mask as they are.
template <typename T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeatTime,
            const BinaryRepeatParams& repeatParams) {
  const npuviz::Calling as("Select");
  npuviz::issue("vsel", npuviz::strided(dst, src0, src1, repeatTime, repeatParams), int64_t(selMode));
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, int64_t repeatTime,
            const BinaryRepeatParams& repeatParams) {
  const npuviz::Calling as("Select");
  const npuviz::Repeated operands = npuviz::strided(dst, src0, selMask, repeatTime, repeatParams);
  npuviz::issue("vsel", operands, int64_t(SELMODE::VSEL_TENSOR_SCALAR_MODE));
}

}  // namespace AscendC

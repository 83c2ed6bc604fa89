// Calls that change the element type.
#pragma once

#include "constants.hpp"
#include "forms.hpp"

namespace npuviz {

constexpr uint64_t deq_setting(float scale, int16_t offset, bool is_signed) {
  return __builtin_bit_cast(uint32_t, scale) | uint64_t(offset & 0x1FF) << 37 | uint64_t(is_signed) << 46;
}

constexpr const char* deq_intrinsic(Word source_bytes, bool has_table, bool upper_half) {
  if (source_bytes == 4) return "vconv_deq";
  if (has_table) return upper_half ? "vconv_vdeqs162b8h" : "vconv_vdeqs162b8l";
  return upper_half ? "vconv_deqs162b8h" : "vconv_deqs162b8l";
}

// Bytes fill only half of each block, so they take as many blocks as their sources.
inline Repeated packed_for_deq(const InUb& dst, const InUb& src) {
  return src.element_bits == 32 ? packed(dst, src) : strided(dst, src, 1, {});
}

}  // namespace npuviz

namespace AscendC {

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, uint32_t count) {
  const npuviz::CountedCall as("Cast", count);
  npuviz::issue("any conversion", npuviz::packed(dst, src), int64_t(roundMode), npuviz::deq_scale);
}
template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, npuviz::LaneMask mask,
          int64_t repeatTime, const UnaryRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Cast", mask, isSetMask);
  const npuviz::Repeated operands = npuviz::strided(dst, src, repeatTime, repeatParams);
  npuviz::issue("any conversion", operands, int64_t(roundMode), npuviz::deq_scale);
}

NPUVIZ_BINARY_CALL(AddReluCast, TWO_TYPES, U, "any vaddreluconv")
NPUVIZ_BINARY_CALL(SubReluCast, TWO_TYPES, U, "any vsubreluconv")
NPUVIZ_BINARY_CALL(MulCast, TWO_TYPES, U, "any vmulconv")

struct VdeqInfo {
  VdeqInfo() {}
  VdeqInfo(const float scales[], const int16_t offsets[], const bool signModes[]) {
    __builtin_memcpy(vdeqScale, scales, sizeof vdeqScale);
    __builtin_memcpy(vdeqOffset, offsets, sizeof vdeqOffset);
    __builtin_memcpy(vdeqSignMode, signModes, sizeof vdeqSignMode);
  }

  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

inline void SetDeqScale(half scale) { set_deqscale(scale); }
inline void SetDeqScale(float scale, int16_t offset, bool signMode) {
  npuviz::deq_scale = npuviz::deq_setting(scale, offset, signMode);
}
template <typename T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& vdeqInfo) {
  const npuviz::Calling as("SetDeqScale");
  for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i)
    vdeq.SetValue(i, npuviz::deq_setting(vdeqInfo.vdeqScale[i], vdeqInfo.vdeqOffset[i], vdeqInfo.vdeqSignMode[i]));
  npuviz::deq_scale = vdeq.npuviz_place.address / ONE_BLK_SIZE;
}

#define NPUVIZ_DEQ_CALL(Name)                                                                                \
  template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true>                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count) {                           \
    const npuviz::CountedCall as(#Name, count);                                                              \
    const char* intrinsic = npuviz::deq_intrinsic(sizeof(U), isVecDeq, halfBlock);                           \
    npuviz::issue(intrinsic, npuviz::packed_for_deq(dst, src), npuviz::deq_scale);                           \
  }                                                                                                          \
  template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuviz::LaneMask mask, int64_t repeatTime, \
            const UnaryRepeatParams& repeatParams) {                                                         \
    const npuviz::MaskedCall as(#Name, mask, isSetMask);                                                     \
    const char* intrinsic = npuviz::deq_intrinsic(sizeof(U), isVecDeq, halfBlock);                           \
    npuviz::issue(intrinsic, npuviz::strided(dst, src, repeatTime, repeatParams), npuviz::deq_scale);        \
  }
NPUVIZ_DEQ_CALL(CastDeq)
NPUVIZ_DEQ_CALL(CastDequant)
#undef NPUVIZ_DEQ_CALL

template <typename T = half, typename U = int32_t>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count) {
  const npuviz::CallingOurOwn as("AddDeqRelu");
  const npuviz::Counting mask(count);
  npuviz::issue("add, scale and relu", npuviz::packed(dst, src0, src1), npuviz::deq_scale);
}
template <bool isSetMask = true>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                npuviz::LaneMask mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) {
  const npuviz::CallingOurOwn as("AddDeqRelu");
  if (isSetMask) mask.set();
  npuviz::issue("add, scale and relu", npuviz::strided(dst, src0, src1, repeatTime, repeatParams), npuviz::deq_scale);
}
template <typename T, typename U, bool isSetMask = true>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                npuviz::LaneMask mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) {
  AddDeqRelu<isSetMask>(dst, src0, src1, mask, repeatTime, repeatParams);
}

}  // namespace AscendC

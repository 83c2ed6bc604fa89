// Sums and extremes.
#pragma once

#include "forms.hpp"

namespace AscendC {
enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
}  // namespace AscendC

namespace npuviz {

// The scalar unit ends most whole reductions, between flags of the call's own.
inline void store_result(const InUb& dst, AscendC::ReduceType type, bool with_index) {
  hand_over(AscendC::HardEvent::V_S);
  issue("store result", dst, type == AscendC::ReduceType::SUM, with_index);
  hand_over(AscendC::HardEvent::S_V);
  hand_over(AscendC::HardEvent::S_MTE3);
}

// Reduces all the repeats that the mask register selects. One repeat with its index needs only one instruction.
inline void reduce_all(AscendC::ReduceType type, const InUb& dst, const InUb& src, const InUb& work, Word repeats,
                       Word src_repeat, bool with_index) {
  const MaskRegister& mask = npuviz_mask_register;
  if (!repeats || !(mask.high | mask.low)) return;
  if (repeats == 1 && with_index)
    return type == AscendC::ReduceType::MAX ? vcmax(dst, src, 1, 1, 1, 8) : vcmin(dst, src, 1, 1, 1, 8);
  issue("reduce in rounds", reducing(work, src, repeats, 1, 1, src_repeat), Word(type), with_index);
  store_result(dst, type, with_index);
}

inline void reduce_counted(AscendC::ReduceType type, const InUb& dst, const InUb& src, const InUb& work, Word count,
                           bool with_index) {
  const Counting mask(count);
  reduce_all(type, dst, src, work, count * src.element_bits <= 2048 ? 1 : 2, 8, with_index);
}

template <typename T>
T element_from(int64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace npuviz

namespace AscendC {

#define NPUVIZ_REDUCTION_STRIDES int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride
#define NPUVIZ_REDUCTION_ARGUMENTS dst, src, repeatTime, dstRepStride, srcBlkStride, srcRepStride

// The older names of these take the number of repeats before the mask.
#define NPUVIZ_GROUP_REDUCTION(Name, intrinsic)                                                              \
  template <typename T, bool isSetMask = true>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, npuviz::LaneMask mask, \
            NPUVIZ_REDUCTION_STRIDES) {                                                                      \
    const npuviz::MaskedCall as(#Name, mask, isSetMask);                                                     \
    intrinsic(NPUVIZ_REDUCTION_ARGUMENTS);                                                                   \
  }
NPUVIZ_GROUP_REDUCTION(BlockReduceSum, vcgadd)
NPUVIZ_GROUP_REDUCTION(BlockReduceMax, vcgmax)
NPUVIZ_GROUP_REDUCTION(BlockReduceMin, vcgmin)
NPUVIZ_GROUP_REDUCTION(PairReduceSum, vcpadd)
#undef NPUVIZ_GROUP_REDUCTION

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuviz::LaneMask mask, int64_t repeatTime,
                     NPUVIZ_REDUCTION_STRIDES) {
  static_assert(reduceType != ReduceType::NONE, "ReduceDataBlock takes SUM, MAX or MIN");
  const npuviz::MaskedCall as("ReduceDataBlock", mask, isSetMask);
  if constexpr (reduceType == ReduceType::SUM) vcgadd(NPUVIZ_REDUCTION_ARGUMENTS);
  else if constexpr (reduceType == ReduceType::MAX) vcgmax(NPUVIZ_REDUCTION_ARGUMENTS);
  else vcgmin(NPUVIZ_REDUCTION_ARGUMENTS);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuviz::LaneMask mask, int64_t repeatTime,
                    NPUVIZ_REDUCTION_STRIDES) {
  static_assert(reduceType == ReduceType::SUM, "ReducePairElem takes only SUM");
  const npuviz::MaskedCall as("ReducePairElem", mask, isSetMask);
  vcpadd(NPUVIZ_REDUCTION_ARGUMENTS);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuviz::LaneMask mask, int64_t repeatTime,
                  NPUVIZ_REDUCTION_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  static_assert(reduceType != ReduceType::NONE, "ReduceRepeat takes SUM, MAX or MIN");
  const npuviz::MaskedCall as("ReduceRepeat", mask, isSetMask);
  if constexpr (reduceType == ReduceType::SUM) vcadd(NPUVIZ_REDUCTION_ARGUMENTS);
  else if constexpr (reduceType == ReduceType::MAX) vcmax(NPUVIZ_REDUCTION_ARGUMENTS, int64_t(order));
  else vcmin(NPUVIZ_REDUCTION_ARGUMENTS, int64_t(order));
}

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuviz::LaneMask mask, int64_t repeatTime,
                    NPUVIZ_REDUCTION_STRIDES) {
  const npuviz::MaskedCall as("WholeReduceSum", mask, isSetMask);
  vcadd(NPUVIZ_REDUCTION_ARGUMENTS);
}

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, npuviz::LaneMask mask,
                     int64_t /* dstBlkStride */, int64_t srcBlkStride, int64_t dstRepStride, int64_t srcRepStride) {
  const npuviz::MaskedCall as("RepeatReduceSum", mask, isSetMask);
  vcadd(NPUVIZ_REDUCTION_ARGUMENTS);
}

#define NPUVIZ_EXTREME_CALLS(Extreme, Type, intrinsic)                                                              \
  template <typename T, bool isSetMask = true>                                                                      \
  void WholeReduce##Extreme(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuviz::LaneMask mask,            \
                            int64_t repeatTime, NPUVIZ_REDUCTION_STRIDES,                                           \
                            ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                                   \
    const npuviz::MaskedCall as("WholeReduce" #Extreme, mask, isSetMask);                                           \
    intrinsic(NPUVIZ_REDUCTION_ARGUMENTS, int64_t(order));                                                          \
  }                                                                                                                 \
  template <typename T>                                                                                             \
  void Reduce##Extreme(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer, \
                       int64_t count, bool calIndex = false) {                                                      \
    const npuviz::CallingOurOwn as("Reduce" #Extreme);                                                              \
    npuviz::reduce_counted(ReduceType::Type, dst, src, sharedTmpBuffer, count, calIndex);                           \
  }                                                                                                                 \
  template <typename T>                                                                                             \
  void Reduce##Extreme(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer, \
                       npuviz::LaneMask mask, int64_t repeatTime, int64_t srcRepStride, bool calIndex = false) {    \
    const npuviz::CallingOurOwn as("Reduce" #Extreme);                                                              \
    mask.set();                                                                                                     \
    npuviz::reduce_all(ReduceType::Type, dst, src, sharedTmpBuffer, repeatTime, srcRepStride, calIndex);            \
  }
NPUVIZ_EXTREME_CALLS(Max, MAX, vcmax)
NPUVIZ_EXTREME_CALLS(Min, MIN, vcmin)
#undef NPUVIZ_EXTREME_CALLS
#undef NPUVIZ_REDUCTION_STRIDES
#undef NPUVIZ_REDUCTION_ARGUMENTS

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&, int64_t count) {
  if (!count) return;
  const npuviz::CountedCall as("ReduceSum", count, isSetMask);
  vcadd(dst, src, 1, 1, 1, 8, 1);
  npuviz::store_result(dst, ReduceType::SUM, false);
}
template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               npuviz::LaneMask mask, int64_t repeatTime, int64_t srcRepStride) {
  const npuviz::CallingOurOwn as("ReduceSum");
  mask.set();
  npuviz::reduce_all(ReduceType::SUM, dst, src, sharedTmpBuffer, repeatTime, srcRepStride, false);
}

// With no type, these give the register's bits.
#define NPUVIZ_SUM_READER(Name)                    \
  template <typename T = int64_t>                  \
  T Name() {                                       \
    const npuviz::Calling as(#Name);               \
    return npuviz::element_from<T>(get_acc_val()); \
  }
NPUVIZ_SUM_READER(GetAccVal)
NPUVIZ_SUM_READER(GetReduceRepeatSumSpr)
#undef NPUVIZ_SUM_READER

// The index is an integer's bits. An older form takes both as uint32_t, whatever T is.
#define NPUVIZ_EXTREME_READER(Name)                         \
  template <typename T = void, typename Result>             \
  void Name(Result& maxMinValue, Result& maxMinIndex) {     \
    const npuviz::Calling as(#Name);                        \
    const int64_t bits = get_max_min_cnt();                 \
    maxMinValue = npuviz::element_from<Result>(bits);       \
    maxMinIndex = npuviz::element_from<Result>(bits >> 32); \
  }
NPUVIZ_EXTREME_READER(GetReduceMaxMinCount)
NPUVIZ_EXTREME_READER(GetReduceRepeatMaxMinSpr)
#undef NPUVIZ_EXTREME_READER

}  // namespace AscendC

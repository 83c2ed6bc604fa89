// Gathers by offsets, and by patterns of bits.
#pragma once

#include "forms.hpp"

namespace AscendC {

struct GatherRepeatParams {
  GatherRepeatParams() {}
  GatherRepeatParams(int64_t dstBlk, int64_t dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

  int32_t dstBlkStride = 1, dstRepStride = 8;
  // The device ignores the rest.
  uint32_t blockNumber = 8;
  uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

struct GatherMaskParams {
  GatherMaskParams() {}
  GatherMaskParams(int64_t src0Blk, int64_t repeats, int64_t src0Rep, int64_t src1Rep)
      : src0BlockStride(src0Blk), repeatTimes(repeats), src0RepeatStride(src0Rep), src1RepeatStride(src1Rep) {}

  int32_t src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

}  // namespace AscendC

namespace npuviz {

inline void gather(const InUb& dst, const InUb& src, const InUb& offsets, const LaneMask& mask, Word repeats,
                   Word dst_repeat) {
  mask.set();
  issue("vgather", CurrentMask{}, dst, offsets, src, dst_repeat, repeats);
}

// Whole repeats first, and then the rest.
inline void gather_counted(const InUb& dst, const InUb& src, const InUb& offsets, Word count) {
  const Word lanes = dst.element_bits == 16 ? 128 : 64, repeats = count / lanes;
  if (repeats) gather(dst, src, offsets, lanes, repeats, 8);
  if (count % lanes) gather(dst.after(repeats * 256), src, offsets.after(repeats * lanes * 4), count % lanes, 1, 8);
}

// The vendor reads this register with no flag, so the scalar unit is taken to wait for it.
inline int64_t kept_count() {
  const CallingWithSync as("GetRsvdCnt");
  hand_over(AscendC::HardEvent::V_S);
  return get_rsvd_cnt();
}

// Gives the number of elements kept. For a fixed pattern that is known without waiting for the vector unit.
inline uint64_t gather_by_pattern(const InUb& dst, const InUb& src, const InUb& bits, Word pattern, bool is_counter,
                                  uint32_t mask, const AscendC::GatherMaskParams& params) {
  npuviz_mask_register = {0, mask, is_counter};
  vreducev2(dst, src, bits, params.repeatTimes, params.src0BlockStride, pattern, params.src0RepeatStride,
            params.src1RepeatStride);
  set_mask_norm();
  if (!pattern) return kept_count();
  const Word lanes = is_counter ? mask : 2048 / src.element_bits;
  const Word period = pattern <= 2 ? 2 : pattern <= 6 ? 4 : 1, first = pattern <= 2 ? pattern - 1 : (pattern - 3) % 4;
  return uint16_t(params.repeatTimes) * ((lanes - first + period - 1) / period);
}

}  // namespace npuviz

namespace AscendC {

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseOffset, uint32_t count) {
  const npuviz::Calling as("Gather");
  npuviz::gather_counted(dst, npuviz::InUb(src).after(srcBaseOffset), srcOffset, count);
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseOffset, npuviz::LaneMask mask, int64_t repeatTime, int64_t dstRepStride) {
  const npuviz::Calling as("Gather");
  npuviz::gather(dst, npuviz::InUb(src).after(srcBaseOffset), srcOffset, mask, repeatTime, dstRepStride);
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
             int64_t repeatTime, const GatherRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Gatherb", 128);
  npuviz::issue("vgatherb", npuviz::InUb(dst), npuviz::InUb(offset), npuviz::InUb(src), repeatParams.dstRepStride,
                repeatParams.dstBlkStride, repeatTime);
}

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1Pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& gatherMaskParams, uint64_t& rsvdCnt) {
  const npuviz::Calling as("GatherMask");
  rsvdCnt = npuviz::gather_by_pattern(dst, src0, src1Pattern, 0, reduceMode, mask, gatherMaskParams);
}
template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t src1Pattern, bool reduceMode,
                uint32_t mask, const GatherMaskParams& gatherMaskParams, uint64_t& rsvdCnt) {
  const npuviz::Calling as("GatherMask");
  // Pattern 0 would take its bits from no tensor. As -1 it is reported.
  rsvdCnt = npuviz::gather_by_pattern(dst, src0, src0, src1Pattern ?: -1, reduceMode, mask, gatherMaskParams);
}

inline int64_t GetGatherMaskRemainCount() {
  const npuviz::Calling as("GetGatherMaskRemainCount");
  return get_rsvd_cnt();
}

}  // namespace AscendC

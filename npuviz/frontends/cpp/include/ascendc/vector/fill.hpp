// Calls that fill a tensor.
#pragma once

#include "forms.hpp"

namespace AscendC {

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const std::type_identity_t<T>& scalarValue, const int32_t& count) {
  const npuviz::CountedCall as("Duplicate", count);
  npuviz::issue("vector_dup", npuviz::packed(dst), npuviz::bits_of(scalarValue));
}
template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, std::type_identity_t<T> scalarValue, npuviz::LaneMask mask,
               int64_t repeatTime, int64_t dstBlockStride, int64_t dstRepeatStride) {
  const npuviz::MaskedCall as("Duplicate", mask, isSetMask);
  const npuviz::Repeated operands{repeatTime, 8, {{dst, dstBlockStride, dstRepeatStride}}};
  npuviz::issue("vector_dup", operands, npuviz::bits_of(scalarValue));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, std::type_identity_t<T> firstValue, int64_t count) {
  const npuviz::CallingOurOwn as("CreateVecIndex");
  const npuviz::Counting mask(count);
  npuviz::issue("count up", npuviz::packed(dst), double(firstValue));
}
template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, std::type_identity_t<T> firstValue, npuviz::LaneMask mask,
                    int64_t repeatTime, int64_t dstBlkStride, int64_t dstRepStride) {
  const npuviz::CallingOurOwn as("CreateVecIndex");
  mask.set();
  npuviz::issue("count up", npuviz::Repeated{repeatTime, 8, {{dst, dstBlkStride, dstRepStride}}}, double(firstValue));
  PipeBarrier<PIPE_V>();
}

struct BrcbRepeatParams {
  BrcbRepeatParams() {}
  BrcbRepeatParams(int64_t dstBlk, int64_t dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

  int32_t dstBlkStride = 1, dstRepStride = 8;
  // The device ignores the rest.
  uint32_t blockNumber = 8;
  uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
          const BrcbRepeatParams& repeatParams) {
  const npuviz::MaskedCall as("Brcb", 128);
  vbrcb(dst, src, repeatParams.dstBlkStride, repeatParams.dstRepStride, repeatTime);
}

}  // namespace AscendC

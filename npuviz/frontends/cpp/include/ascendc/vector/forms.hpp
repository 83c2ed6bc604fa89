// The forms of a vector call: with a count, or with a mask, a number of repeats and strides.
#pragma once

#include "../events.hpp"
#include "../tensors.hpp"

namespace AscendC {

// The strides have 8 or 16 bits on the device. Here they are wide, so that one which does not fit can be reported.
struct BinaryRepeatParams {
  BinaryRepeatParams() {}
  BinaryRepeatParams(int64_t dstBlk, int64_t src0Blk, int64_t src1Blk, int64_t dstRep, int64_t src0Rep, int64_t src1Rep)
      : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk),
        dstRepStride(dstRep), src0RepStride(src0Rep), src1RepStride(src1Rep) {}

  uint32_t blockNumber = 8;
  int32_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  int32_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

struct UnaryRepeatParams {
  UnaryRepeatParams() {}
  UnaryRepeatParams(int64_t dstBlk, int64_t srcBlk, int64_t dstRep, int64_t srcRep, bool upperHalf = false)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(upperHalf) {}

  uint32_t blockNumber = 8;
  int32_t dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

}  // namespace AscendC

namespace npuviz {

// A call's mask: a number of lanes, or an array of two words of bits, the low one first.
struct LaneMask {
  Word lanes = 0;
  const uint64_t* bits = nullptr;

  LaneMask(Word count) : lanes(int32_t(count)) {}
  template <typename Bits>
  LaneMask(const Bits* words) : bits((const uint64_t*)words) {}

  void set() const {
    if (bits) set_vector_mask(bits[1], bits[0]);
    else mask_first_lanes(lanes);
  }
};

// The form of a call that takes a count runs in counter mode, and leaves a full mask in normal mode.
struct Counting {
  bool sets_mask;

  explicit Counting(Word count, bool isSetMask = true) : sets_mask(isSetMask) {
    if (sets_mask) npuviz_mask_register = {0, count, true};
    else npuviz_rely_on_mask();
  }
  ~Counting() {
    if (sets_mask) npuviz_mask_register = {};
  }
};

struct CountedCall : Calling, Counting {
  CountedCall(const char* name, Word count, bool isSetMask = true) : Calling(name), Counting(count, isSetMask) {}
};

// The form that takes a mask leaves it set, and leaves the mode as it is.
struct MaskedCall : Calling {
  MaskedCall(const char* name, const LaneMask& mask, bool isSetMask = true) : Calling(name) {
    if (isSetMask) mask.set();
    else npuviz_rely_on_mask();
  }
};

// Operands with no gaps. A repeat takes fewer than 8 blocks of one that is narrower than the others.
inline Repeated packed(const InUb& dst, const InUb& a = {}, const InUb& b = {}) {
  const Word widest = dst.element_bits > a.element_bits ? dst.element_bits : a.element_bits;
  Repeated all{1, 8, {{dst}, {a}, {b}}};
  for (Strided& operand : all.operands) operand.repeat_stride = 8 * operand.start.element_bits / widest;
  return all;
}

inline Repeated strided(const InUb& dst, const InUb& a, const InUb& b, Word repeats,
                        const AscendC::BinaryRepeatParams& strides) {
  return {repeats, 8, {{dst, strides.dstBlkStride, strides.dstRepStride},
                       {a, strides.src0BlkStride, strides.src0RepStride},
                       {b, strides.src1BlkStride, strides.src1RepStride}}};
}

inline Repeated strided(const InUb& dst, const InUb& src, Word repeats, const AscendC::UnaryRepeatParams& strides) {
  return {repeats, 8, {{dst, strides.dstBlkStride, strides.dstRepStride},
                       {src, strides.srcBlkStride, strides.srcRepStride}}};
}

}  // namespace npuviz

// Both forms of a call on two tensors. `Types` declares the template's types: `T` is the destination's, and `Src` says
// which is the sources'. Kernels take the address of the form with a count, so its parameters are exactly the vendor's.
#define NPUVIZ_ONE_TYPE typename T
#define NPUVIZ_TWO_TYPES typename T, typename U

#define NPUVIZ_BINARY_CALL(Name, Types, Src, intrinsic)                                            \
  template <NPUVIZ_##Types>                                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Src>& src0, const LocalTensor<Src>& src1, \
            const int32_t& count) {                                                                \
    const npuviz::CountedCall as(#Name, count);                                                    \
    npuviz::issue(intrinsic, npuviz::packed(dst, src0, src1));                                     \
  }                                                                                                \
  template <NPUVIZ_##Types, bool isSetMask = true>                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Src>& src0, const LocalTensor<Src>& src1, \
            npuviz::LaneMask mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) {   \
    const npuviz::MaskedCall as(#Name, mask, isSetMask);                                           \
    npuviz::issue(intrinsic, npuviz::strided(dst, src0, src1, repeatTime, repeatParams));          \
  }

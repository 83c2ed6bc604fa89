// Transpositions.
#pragma once

#include "constants.hpp"
#include "forms.hpp"

namespace AscendC {

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
  bool dstHighHalf = false, srcHighHalf = false;
  int32_t repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;

  constexpr TransDataTo5HDParams() {}
  constexpr TransDataTo5HDParams(bool dstUpper, bool srcUpper, int64_t repeats, int64_t dstRep, int64_t srcRep)
      : dstHighHalf(dstUpper), srcHighHalf(srcUpper), repeatTimes(repeats),
        dstRepStride(dstRep), srcRepStride(srcRep) {}
};

}  // namespace AscendC

namespace npuviz {

inline void transpose_blocks(const InUbList<16>& dst, const InUbList<16>& src,
                             const AscendC::TransDataTo5HDParams& params) {
  const Word bits = src.starts[0].element_bits;
  const char* intrinsic =
      bits == 8 ? "scatter_vnchwconv_b8" : bits == 16 ? "scatter_vnchwconv_b16" : "scatter_vnchwconv_b32";
  issue(intrinsic, dst, src, params.repeatTimes, params.dstRepStride, params.srcRepStride, params.dstHighHalf,
        params.srcHighHalf);
}

inline void transpose(const InUb& dst, const InUb& src, const InUb& work, const AscendC::TransposeParamsExt& params) {
  using enum AscendC::TransposeType;
  const AscendC::TransposeType type = params.transposeType;
  if (type == TRANSPOSE_ND2ND_B16 && params.hSize == 16 && params.wSize == 16) {
    const Calling as("Transpose");
    vtranspose(dst, src);
  } else if (type == TRANSPOSE_NCHW2NHWC || type == TRANSPOSE_NHWC2NCHW) {
    const CallingOurOwn as("Transpose");
    issue("transpose channels", dst, src, work, Word(params.nSize), Word(params.cSize),
          Word(params.hSize) * params.wSize, type == TRANSPOSE_NCHW2NHWC);
  } else if (type != TRANSPOSE_TYPE_NONE) {
    npuviz_refuse("Transpose other than of 16x16 elements or between NCHW and NHWC, which does nothing on the device");
  }
}

// Takes 16 addresses from a tensor, and leaves them in its first 4 elements as the address registers want them.
template <typename Tensor>
void take_addresses(const Tensor& list, uint64_t (&addresses)[16]) {
  uint64_t words[4] = {};
  for (int i = 0; i < 16; ++i) {
    addresses[i] = list.GetValue(i);
    words[i / 4] |= (addresses[i] / 32 & 0x1FFF) << i % 4 * 16;
  }
  for (int i = 0; i < 4; ++i) list.SetValue(i, words[i]);
}

}  // namespace npuviz

namespace AscendC {

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  const npuviz::Calling as("Transpose");
  vtranspose(dst, src);
}
template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer,
               const TransposeParamsExt& transposeParams) {
  npuviz::transpose(dst, src, sharedTmpBuffer, transposeParams);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const TransDataTo5HDParams& nchwconvParams) {
  const npuviz::Calling as("TransDataTo5HD");
  npuviz::InUbList<16> dst, src;
  for (int i = 0; i < 16; ++i) dst.starts[i] = dstList[i], src.starts[i] = srcList[i];
  npuviz::transpose_blocks(dst, src, nchwconvParams);
}
template <typename T>
void TransDataTo5HD(const uint64_t dstList[], const uint64_t srcList[], const TransDataTo5HDParams& nchwconvParams) {
  const npuviz::Calling as("TransDataTo5HD");
  npuviz::transpose_blocks(npuviz::blocks_at<T>(dstList), npuviz::blocks_at<T>(srcList), nchwconvParams);
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& nchwconvParams) {
  const npuviz::Calling as("TransDataTo5HD");
  uint64_t dstList[16], srcList[16];
  npuviz::take_addresses(dst, dstList);
  npuviz::take_addresses(src, srcList);
  npuviz::hand_over(HardEvent::S_V);
  npuviz::transpose_blocks(npuviz::blocks_at<T>(dstList), npuviz::blocks_at<T>(srcList), nchwconvParams);
}

// The vendor's own form for pointers, which its operators also call.
template <typename T>
void TransDataTo5HDImpl(T* dstList[], T* srcList[], const TransDataTo5HDParams& nchwconvParams) {
  TransDataTo5HD<T>((const uint64_t*)dstList, (const uint64_t*)srcList, nchwconvParams);
}

}  // namespace AscendC

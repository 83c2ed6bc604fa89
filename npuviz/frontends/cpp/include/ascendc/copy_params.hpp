// The parameters of DataCopy and DataCopyPad.
#pragma once

#include "call.hpp"

namespace npuviz {
// A field that the vendor gives 8 or 16 bits. It is wider here, so that a value which does not fit can be reported,
// and is an int because that is what the narrow field becomes in arithmetic.
using Narrow = int;
}  // namespace npuviz

namespace AscendC {

struct DataCopyParams {
  DataCopyParams() {}
  DataCopyParams(npuviz::Narrow count, npuviz::Narrow len, npuviz::Narrow srcGapIn, npuviz::Narrow dstGapIn)
      : blockCount(count), blockLen(len), srcGap(srcGapIn), dstGap(dstGapIn) {}

  npuviz::Narrow blockCount = 1, blockLen = 0;
  union {
    npuviz::Narrow srcGap = 0;
    npuviz::Narrow srcStride;
  };
  union {
    npuviz::Narrow dstGap = 0;
    npuviz::Narrow dstStride;
  };

  void npuviz_put() const { npuviz::put_all({blockCount, blockLen, srcGap, dstGap}); }
};

struct DataCopyExtParams {
  DataCopyExtParams() {}
  DataCopyExtParams(npuviz::Narrow count, uint32_t len, uint32_t srcGap, uint32_t dstGap, uint32_t reserved)
      : blockCount(count), blockLen(len), srcStride(srcGap), dstStride(dstGap), rsv(reserved) {}

  npuviz::Narrow blockCount = 1;
  uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;

  void npuviz_put() const { npuviz::put_all({blockCount, blockLen, srcStride, dstStride}); }
};

struct DataCopyPadParams {
  DataCopyPadParams() {}
  DataCopyPadParams(bool pads, npuviz::Narrow left, npuviz::Narrow right, uint64_t bits)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(bits) {}

  bool isPad = false;
  npuviz::Narrow leftPadding = 0, rightPadding = 0;
  uint64_t paddingValue = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() {}
  DataCopyPadExtParams(bool pads, npuviz::Narrow left, npuviz::Narrow right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  npuviz::Narrow leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

struct Nd2NzParams {
  Nd2NzParams() {}
  Nd2NzParams(npuviz::Narrow matrices, npuviz::Narrow rows, npuviz::Narrow cols, npuviz::Narrow srcMatrix,
              npuviz::Narrow srcRow, npuviz::Narrow dstColumn, npuviz::Narrow dstRow, npuviz::Narrow dstMatrix)
      : ndNum(matrices), nValue(rows), dValue(cols), srcNdMatrixStride(srcMatrix), srcDValue(srcRow),
        dstNzC0Stride(dstColumn), dstNzNStride(dstRow), dstNzMatrixStride(dstMatrix) {}

  npuviz::Narrow ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  npuviz::Narrow dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;

  void npuviz_put() const {
    npuviz::put_all(
        {ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride, dstNzMatrixStride});
  }
};

struct Nz2NdParamsFull {
  Nz2NdParamsFull() {}
  Nz2NdParamsFull(npuviz::Narrow matrices, npuviz::Narrow rows, npuviz::Narrow cols, npuviz::Narrow srcMatrix,
                  npuviz::Narrow srcColumn, npuviz::Narrow dstRow, npuviz::Narrow dstMatrix)
      : ndNum(matrices), nValue(rows), dValue(cols), srcNdMatrixStride(srcMatrix), srcNStride(srcColumn),
        dstDStride(dstRow), dstNdMatrixStride(dstMatrix) {}

  npuviz::Narrow ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  npuviz::Narrow dstDStride = 0, dstNdMatrixStride = 1;

  void npuviz_put() const {
    npuviz::put_all({ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride, dstNdMatrixStride});
  }
};

struct SliceInfo {
  SliceInfo() {}
  SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
      : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(extent) {}

  uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
};

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// These serve paths of older chips. A2A3 takes them and ignores them.
struct DataCopyEnhancedParams {
  DataCopyEnhancedParams() {}
  DataCopyEnhancedParams(BlockMode mode, DeqScale scale, uint64_t value, uint8_t storeMode, bool relu, pad_t padding,
                         uint64_t paddingBits)
      : blockMode(mode), deqScale(scale), deqValue(value), sidStoreMode(storeMode), isRelu(relu), padMode(padding),
        padValue(paddingBits) {}

  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0, deqTensorAddr = 0;
};

}  // namespace AscendC

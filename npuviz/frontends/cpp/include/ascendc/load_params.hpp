// The parameters of LoadData and its relatives.
#pragma once

#include "copy_params.hpp"

namespace AscendC {

struct LoadData2DParams {
  LoadData2DParams() {}
  LoadData2DParams(npuviz::Narrow start, npuviz::Narrow repeats, npuviz::Narrow stride, uint8_t id, npuviz::Narrow gap,
                   bool transposes, uint8_t descends)
      : startIndex(start), repeatTimes(repeats), srcStride(stride), dstGap(gap), ifTranspose(transposes), sid(id),
        addrMode(descends) {}

  npuviz::Narrow startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0;
  bool ifTranspose = false;
  uint8_t sid = 0, addrMode = 0;

  void npuviz_put() const { npuviz::put_all({ifTranspose, startIndex, repeatTimes, srcStride, dstGap}); }
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
  LoadData2dTransposeParams() {}
  LoadData2dTransposeParams(npuviz::Narrow start, npuviz::Narrow repeats, npuviz::Narrow stride, npuviz::Narrow gap,
                            npuviz::Narrow fractalGap, uint8_t descends = 0)
      : startIndex(start), repeatTimes(repeats), srcStride(stride), dstGap(gap), dstFracGap(fractalGap),
        addrMode(descends) {}

  npuviz::Narrow startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;

  void npuviz_put() const { npuviz::put_all({dstFracGap, startIndex, repeatTimes, srcStride, dstGap}); }
};

constexpr int32_t PAD_SIZE = 4;

template <typename T>
struct LoadData3DParamsV2 {
  LoadData3DParamsV2() {}
  LoadData3DParamsV2(const uint8_t borders[PAD_SIZE], uint16_t height, uint16_t width, npuviz::Narrow channels,
                     npuviz::Narrow cols, npuviz::Narrow rows, npuviz::Narrow firstCol, npuviz::Narrow firstRow,
                     uint8_t stepW, uint8_t stepH, uint8_t sizeW, uint8_t sizeH, uint8_t spreadW, uint8_t spreadH,
                     bool transposes, bool smallK, T padding, bool isWider = false, bool isTaller = false,
                     bool usesSetB = false)
      : padList{borders[0], borders[1], borders[2], borders[3]}, l1H(height), l1W(width), channelSize(channels),
        kExtension(cols), mExtension(rows), kStartPt(firstCol), mStartPt(firstRow), strideW(stepW), strideH(stepH),
        filterW(sizeW), filterH(sizeH), dilationFilterW(spreadW), dilationFilterH(spreadH), enTranspose(transposes),
        enSmallK(smallK), padValue(padding), filterSizeW(isWider), filterSizeH(isTaller), fMatrixCtrl(usesSetB) {}

  uint8_t padList[PAD_SIZE] = {};
  uint16_t l1H = 0, l1W = 0;
  npuviz::Narrow channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false;
  T padValue{};
  bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;

  void npuviz_put() const {
    const npuviz::Unfolding fields{kExtension, mExtension, kStartPt, mStartPt, strideW, strideH, filterW, filterH,
                                   dilationFilterW, dilationFilterH, filterSizeW, filterSizeH, enTranspose,
                                   fMatrixCtrl, channelSize};
    fields.npuviz_put();
  }
};

struct LoadData3DParamsV2Pro {
  LoadData3DParamsV2Pro() {}
  LoadData3DParamsV2Pro(npuviz::Narrow channels, bool transposes, bool smallK, bool isWider, bool isTaller,
                        bool usesSetB, uint64_t extents, uint64_t filter)
      : channelSize(channels), enTranspose(transposes), enSmallK(smallK), filterSizeW(isWider), filterSizeH(isTaller),
        fMatrixCtrl(usesSetB), extConfig(extents), filterConfig(filter) {}

  npuviz::Narrow channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;

  void npuviz_put() const {
    const auto extent = [&](int index) { return uint16_t(extConfig >> 16 * index); };
    const auto filter = [&](int index) { return uint8_t(filterConfig >> 8 * index); };
    const npuviz::Unfolding fields{extent(0), extent(1), extent(2), extent(3), filter(0), filter(1), filter(2),
                                   filter(3), filter(4), filter(5), filterSizeW, filterSizeH, enTranspose,
                                   fMatrixCtrl, channelSize};
    fields.npuviz_put();
  }
};

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
  LoadDataRepeatParam() {}
  LoadDataRepeatParam(uint16_t stride, uint8_t repeats, uint8_t across)
      : repeatStride(stride), repeatTime(repeats), repeatMode(across) {}

  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0, reserved = 0;
};

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() {}
  InitConstValueParams(npuviz::Narrow repeats, npuviz::Narrow blocks, npuviz::Narrow gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
  InitConstValueParams(npuviz::Narrow repeats, T value) : repeatTimes(repeats), initValue(value) {}

  npuviz::Narrow repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue{};

  void npuviz_put() const {
    const uint32_t pattern = npuviz::bits_of(initValue) * (sizeof(T) == 2 ? 0x10001 : 1);
    npuviz::put_all({pattern, repeatTimes, blockNum, dstGap});
  }
};

}  // namespace AscendC

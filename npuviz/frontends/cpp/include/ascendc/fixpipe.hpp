// Fixpipe, and the form of DataCopy that does the same from registers that the kernel has set.
#pragma once

#include "copy_params.hpp"
#include "tensors.hpp"

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
  constexpr FixpipeConfig(CO2Layout layout, bool = false, bool = false) : format(layout) {}
  CO2Layout format;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
  FixpipeParamsV220() {}
  FixpipeParamsV220(npuviz::Narrow cols, npuviz::Narrow rows, npuviz::Narrow srcPitch, uint32_t dstPitch, bool relu,
                    QuantMode_t mode = NoQuant, int64_t word = 0, npuviz::Narrow matrices = 1,
                    npuviz::Narrow srcMatrix = 0, npuviz::Narrow dstMatrix = 0, uint8_t flag = 0, bool splits = false)
      : nSize(cols), mSize(rows), srcStride(srcPitch), dstStride(dstPitch), quantPre(mode), deqScalar(word),
        ndNum(matrices), srcNdStride(srcMatrix), dstNdStride(dstMatrix), reluEn(relu), unitFlag(flag),
        isChannelSplit(splits) {}

  npuviz::Narrow nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  npuviz::Narrow ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;

  // Sets the registers that the move needs, and gives its fields.
  npuviz::ResultMove npuviz_prepare(bool to_rows) const {
    if (to_rows) npuviz::matrix_series = {ndNum, srcNdStride, dstNdStride};
    if (quantPre == DEQF16 || quantPre == REQ8 || quantPre == QF322B8_PRE) set_quant_pre(deqScalar);
    return {nSize, mSize, dstStride, srcStride, unitFlag, quantPre, reluEn, isChannelSplit, to_rows};
  }
};

struct QuantParams {
  QuantParams(QuantMode_t mode = NoQuant, uint64_t word = 0) : quantPre(mode), deqScalar(word) {}
  QuantMode_t quantPre;
  uint64_t deqScalar;
};

struct Nz2NdParams {
  bool nz2ndEn = false;
  npuviz::Narrow ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};

// The older parameters: a burst is a column of fractals, and its length and the gaps are in blocks or fractals.
template <typename T = int32_t>
struct FixpipeParams {
  FixpipeParams() {}
  FixpipeParams(uint16_t count, uint16_t len, uint16_t srcGap, uint32_t dstGap)
      : cburstNum(count), burstLen(len), srcStride(srcGap), dstStride(dstGap) {}

  uint16_t cburstNum = 1, burstLen = 1, srcStride = 0;
  uint32_t dstStride = 0;
  QuantParams quantParams;
  bool reluEn = false;
  Nz2NdParams nz2ndParams;
  uint8_t unitFlag = 0;

  npuviz::ResultMove npuviz_prepare(uint32_t result_bytes) const {
    const Nz2NdParams& nd = nz2ndParams;
    const int rows = burstLen / 2, src_rows = (rows + 15) / 16 * 16 + srcStride * 16;
    const FixpipeParamsV220 params(nd.nz2ndEn ? nd.originalNSize : cburstNum * 16, rows, src_rows,
                                   dstStride + (nd.nz2ndEn ? 0 : burstLen * result_bytes / 4), reluEn,
                                   quantParams.quantPre, quantParams.deqScalar, nd.ndNum, nd.srcNdStride,
                                   nd.dstNdStride, unitFlag);
    return params.npuviz_prepare(nd.nz2ndEn);
  }
};

struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() {}
  DataCopyCO12DstParams(npuviz::Narrow cols, npuviz::Narrow rows, uint32_t dstPitch, npuviz::Narrow srcPitch,
                        QuantMode_t mode, uint8_t relu, bool splits, bool toRows)
      : nSize(cols), mSize(rows), srcStride(srcPitch), dstStride(dstPitch), quantPre(mode), reluPre(relu),
        channelSplit(splits), nz2ndEn(toRows) {}

  npuviz::Narrow nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0, unitFlag = 0, sid = 0, clipReluPre = 0, eltWiseOp = 0;
  bool channelSplit = false, nz2ndEn = false;

  void npuviz_put() const {
    if (reluPre > 1) npuviz_refuse("a reluPre other than 0 or 1");
    put(npuviz::ResultMove{nSize, mSize, dstStride, srcStride, unitFlag, quantPre, reluPre, channelSplit, nz2ndEn});
  }
};

// A move to L1 stays NZ, whatever the config says.
#define NPUVIZ_FIXPIPE(Dst, intrinsic, can_make_rows)                                                               \
  template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                    \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {                     \
    const npuviz::Calling as("Fixpipe");                                                                            \
    npuviz_cube_work();                                                                                             \
    npuviz::issue(intrinsic, dst, src, params.npuviz_prepare(can_make_rows && config.format != CO2Layout::NZ));     \
  }                                                                                                                 \
  template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t>             \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,                   \
               const FixpipeParamsV220& params) {                                                                   \
    const npuviz::Calling as("Fixpipe");                                                                            \
    npuviz_cube_work();                                                                                             \
    npuviz::issue(intrinsic, dst, src, params.npuviz_prepare(can_make_rows && config.format != CO2Layout::NZ),      \
                  npuviz::Keyword<const LocalTensor<S>&>{"workspace", cbufWorkspace});                              \
  }                                                                                                                 \
  template <typename T, typename U, typename S = U>                                                                 \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParams<S>& params) {                      \
    const npuviz::Calling as("Fixpipe");                                                                            \
    npuviz_cube_work();                                                                                             \
    npuviz::issue(intrinsic, dst, src, params.npuviz_prepare(sizeof(T)));                                           \
  }                                                                                                                 \
  template <typename T, typename U, typename S, typename V = U>                                                     \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,                   \
               const FixpipeParams<V>& params) {                                                                    \
    const npuviz::Calling as("Fixpipe");                                                                            \
    npuviz_cube_work();                                                                                             \
    npuviz::issue(intrinsic, dst, src, params.npuviz_prepare(sizeof(T)),                                            \
                  npuviz::Keyword<const LocalTensor<S>&>{"workspace", cbufWorkspace});                              \
  }                                                                                                                 \
  template <typename T, typename U>                                                                                 \
  void DataCopy(const Dst<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) {                \
    const npuviz::Calling as("DataCopy");                                                                           \
    npuviz_cube_work();                                                                                             \
    npuviz::issue(intrinsic, dst, src, params);                                                                     \
  }
NPUVIZ_FIXPIPE(GlobalTensor, "copy_matrix_cc_to_gm", true)
NPUVIZ_FIXPIPE(LocalTensor, "copy_matrix_cc_to_cbuf", false)
#undef NPUVIZ_FIXPIPE

inline void SetFixpipeNz2ndFlag(npuviz::Narrow ndNum, npuviz::Narrow srcNdStride, npuviz::Narrow dstNdStride) {
  npuviz::matrix_series = {ndNum, srcNdStride, dstNdStride};
}

inline void SetFixpipePreQuantFlag(uint64_t config) { set_quant_pre(config); }

template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false) {
  set_fpc((setRelu ? 0 : preData.npuviz_place.address / 128 << 8) | uint64_t(isUnitFlag) << 63);
}

template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& quantPre, bool isUnitFlag = false) {
  SetFixPipeConfig(quantPre, isUnitFlag);
}

}  // namespace AscendC

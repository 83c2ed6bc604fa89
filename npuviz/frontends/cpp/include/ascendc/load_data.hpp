// LoadData and Fill, which bring the cube's operands into L1, L0A and L0B.
#pragma once

#include "load_params.hpp"
#include "tensors.hpp"

namespace AscendC {

// A2A3 follows addrMode only from global memory to L1.
template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params) {
  const npuviz::Calling as("LoadData");
  npuviz_cube_work();
  npuviz::issue("load_cbuf_to_ca", dst, src, params, false);
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params) {
  const npuviz::Calling as("LoadData");
  npuviz_cube_work();
  npuviz::issue("load_gm_to_cbuf", dst, src, params, params.addrMode && dst.npuviz_place.memory() == npuviz::L1);
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params) {
  const npuviz::Calling as("LoadDataWithTranspose");
  npuviz_cube_work();
  npuviz::issue("load_cbuf_to_cb_transpose", dst, src, params, false);
}

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& idx,
                        const LoadData2DParams& params) {
  static_assert(std::is_same_v<T, int8_t> && std::is_same_v<U, uint8_t>,
                "LoadDataWithSparse takes int8_t, with uint8_t indices");
  const npuviz::Calling as("LoadDataWithSparse");
  npuviz_cube_work();
  npuviz::issue("sparse load", dst, src, idx, params.startIndex, params.repeatTimes);
}

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], const FmatrixMode& fmatrixMode) {
  npuviz::FeatureMapRegisters& map = npuviz::feature_maps[fmatrixMode == FmatrixMode::FMATRIX_RIGHT];
  map.height = l1H, map.width = l1W;
  for (int side = 0; side < PAD_SIZE; ++side) map.borders[side] = padList[side];
}

template <typename T>
void SetLoadDataPaddingValue(const T padValue) {
  set_padding(npuviz::bits_of(padValue));
}

inline void SetLoadDataBoundary(uint32_t boundaryValue) { set_l1_3d_size(boundaryValue); }

inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
  set_l3d_rpt(params.repeatStride | params.repeatTime << 16 | params.repeatMode << 24);
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
  const npuviz::Calling as("LoadData");
  npuviz_cube_work();
  if (config.isSetFMatrix) SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode::FMATRIX_LEFT);
  if (config.isSetPadding) SetLoadDataPaddingValue(params.padValue);
  npuviz::issue("img2colv2_cbuf_to_ca", dst, src, params);
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params) {
  const npuviz::Calling as("LoadData");
  npuviz_cube_work();
  npuviz::issue("img2colv2_cbuf_to_ca", dst, src, params);
}

#define NPUVIZ_FILL(Name)                                                       \
  template <typename T, typename U = T>                                         \
  void Name(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) { \
    const npuviz::Calling as(#Name);                                            \
    npuviz_cube_work();                                                         \
    npuviz::issue("fill blocks", dst, params);                                  \
  }
NPUVIZ_FILL(Fill)
NPUVIZ_FILL(InitConstValue)
#undef NPUVIZ_FILL

}  // namespace AscendC

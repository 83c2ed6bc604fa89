// DataCopy. A tensor's memory is known only when it runs, so the builders in isa/cce/ choose the path.
#pragma once

#include "copy_params.hpp"
#include "tensors.hpp"

namespace npuviz {

// A2A3 has no wire from a vector core to L1. The vendor sends such copies through its Matmul server.
inline void refuse_between_cores(const LocalPlace& dst, const LocalPlace* src = nullptr) {
  using AscendC::TPosition;
  if (dst.position == TPosition::TSCM && !npuviz_is_cube()) npuviz_refuse("a copy by a vector core into TSCM");
  if (!src || dst.position == TPosition::MAX || src->position == TPosition::MAX) return;
  if ((dst.memory() == UB) != (src->memory() == UB)) npuviz_refuse("a copy between UB and a cube core's buffers");
  if (dst.memory() == L0C) npuviz_refuse("a copy into L0C");
}

// A double or a struct is moved as its bytes, so it is counted in them too.
template <typename T>
constexpr Word elements_in = std::is_integral_v<T> || (is_real<T> && sizeof(T) < 8) ? 1 : sizeof(T);

// The slices of both sides. One whose first shapeValue is 0 takes the extents from its tensor's shape.
struct Slices {
  const AscendC::SliceInfo *dst, *src;
  const AscendC::ShapeInfo &dst_shape, &src_shape;
  uint32_t dimensions;

  void npuviz_put() const {
    for (uint32_t i = 0; i < dimensions && dimensions <= AscendC::K_MAX_DIM; ++i) {
      put_one(dst[i], dst_shape.shape[i]);
      put_one(src[i], src_shape.shape[i]);
    }
  }
  void put_one(const AscendC::SliceInfo& slice, uint32_t extent) const {
    put_all({slice.startIndex, slice.endIndex, slice.stride, slice.burstLen,
             src->shapeValue ? slice.shapeValue : extent});
  }
};

}  // namespace npuviz

namespace AscendC {

#define NPUVIZ_DATA_COPY(Dst, Src, Check)                                                                      \
  template <typename T>                                                                                        \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) {                                        \
    const npuviz::Calling as("DataCopy");                                                                      \
    Check;                                                                                                     \
    npuviz::issue("counted copy", dst, src, count * npuviz::elements_in<T>, npuviz::atomic_mode());            \
  }                                                                                                            \
  template <typename T>                                                                                        \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params) {                          \
    const npuviz::Calling as("DataCopy");                                                                      \
    Check;                                                                                                     \
    npuviz::issue("burst copy", dst, src, params, npuviz::atomic_mode());                                      \
  }                                                                                                            \
  template <typename T>                                                                                        \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params,                            \
                const DataCopyEnhancedParams&) {                                                               \
    DataCopy(dst, src, params);                                                                                \
  }
NPUVIZ_DATA_COPY(LocalTensor, GlobalTensor, npuviz::refuse_between_cores(dst.npuviz_place))
NPUVIZ_DATA_COPY(GlobalTensor, LocalTensor, )
NPUVIZ_DATA_COPY(LocalTensor, LocalTensor, npuviz::refuse_between_cores(dst.npuviz_place, &src.npuviz_place))
#undef NPUVIZ_DATA_COPY

template <typename T, typename U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
  const npuviz::Calling as("DataCopy");
  npuviz::refuse_between_cores(dst.npuviz_place, &src.npuviz_place);
  npuviz::issue("burst copy", dst, src, params, 0);
}

template <typename T, typename U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              const DataCopyEnhancedParams&) {
  DataCopy(dst, src, params);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  const npuviz::Calling as("DataCopy");
  npuviz::refuse_between_cores(dst.npuviz_place);
  npuviz::issue("copy to NZ", dst, src, params);
}

template <typename T>
void DataCopy(const LocalTensor<T>&, const LocalTensor<T>&, const Nd2NzParams&) {
  npuviz_refuse("a copy between UB and a cube core's buffers");
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  const npuviz::Calling as("DataCopy");
  npuviz::issue("copy from NZ", dst, src, npuviz::atomic_mode(), params);
}

#define NPUVIZ_SLICE_COPY(Dst, Src)                                                                                \
  template <typename T>                                                                                            \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo dstSliceInfo[],                              \
                const SliceInfo srcSliceInfo[], uint32_t dimValue = 1) {                                           \
    const npuviz::Calling as("DataCopy");                                                                          \
    const npuviz::Slices slices{dstSliceInfo, srcSliceInfo, dst.npuviz_shape, src.npuviz_shape, dimValue};         \
    npuviz::issue("slice copy", dst, src, npuviz::atomic_mode(), slices);                                          \
  }
NPUVIZ_SLICE_COPY(LocalTensor, GlobalTensor)
NPUVIZ_SLICE_COPY(GlobalTensor, LocalTensor)
#undef NPUVIZ_SLICE_COPY

}  // namespace AscendC

// High-level calls that only move elements: broadcasts and padding.
#pragma once

#include "library.hpp"
#include "tilings.hpp"

namespace npuviz {

template <typename T>
void broadcast(const char* name, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, const Tmp& tmp,
               int32_t dim, int32_t axis, const uint32_t to[], const uint32_t from[]) {
  if (dim != 1 && dim != 2) npuviz_refuse("a broadcast of more than two axes");
  const CallingOurOwn as(name);
  const uint32_t rows = dim == 2 ? to[0] : 1, src_rows = dim == 2 ? from[0] : 1;
  // The scalar unit fetches a lone element.
  if (src_rows * from[dim - 1] == 1 && rows * to[dim - 1] > 1) {
    hand_over(AscendC::HardEvent::V_S);
    hand_over(AscendC::HardEvent::S_V);
  }
  library_call("Broadcast", tmp, dim == 2 ? axis : 1, rows, to[dim - 1], src_rows, from[dim - 1], dst, src);
}

}  // namespace npuviz

namespace AscendC {

#define NPUVIZ_BROADCAST_CALL(Name)                                                          \
  template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[], \
            const uint32_t srcShape[], const npuviz::Tmp& tmp = npuviz::free_ub()) {         \
    npuviz::broadcast(#Name, dst, src, tmp, dim, axis, dstShape, srcShape);                  \
  }
NPUVIZ_BROADCAST_CALL(Broadcast)
NPUVIZ_BROADCAST_CALL(BroadCast)
#undef NPUVIZ_BROADCAST_CALL

struct PadParams {
  PadParams(uint16_t left = 0, uint16_t right = 0, int32_t value = 0)
      : leftPad(left), rightPad(right), padValue(value) {}
  uint16_t leftPad, rightPad;
  int32_t padValue;
};
struct UnPadParams {
  UnPadParams(uint16_t left = 0, uint16_t right = 0) : leftPad(left), rightPad(right) {}
  uint16_t leftPad, rightPad;
};

template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params, const npuviz::Tmp& tmp,
         const PadTiling& tiling) {
  npuviz::library_call("Pad", tmp, tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth, params.leftPad,
                       params.rightPad, params.padValue, dst, src);
}
template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params, const PadTiling& tiling) {
  Pad(dst, src, params, npuviz::free_ub(), tiling);
}

// The vendor's ignores `leftPad`.
template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params, const npuviz::Tmp& tmp,
           const UnPadTiling& tiling) {
  npuviz::library_call("UnPad", tmp, tiling.srcHeight, tiling.srcWidth, params.rightPad, dst, src);
}
template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params, const UnPadTiling& tiling) {
  UnPad(dst, src, params, npuviz::free_ub(), tiling);
}

}  // namespace AscendC

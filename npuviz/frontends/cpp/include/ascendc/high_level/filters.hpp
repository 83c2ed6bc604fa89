// High-level calls that keep or replace elements by a mask.
#pragma once

#include "library.hpp"

namespace AscendC {

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

// A zero in the mask picks the first source. Unlike the basic Select, the mask has an element for each, not a bit.
#define NPUVIZ_SELECT_FORM(Name, First, Second, keeps_where_set)                                          \
  template <typename T, typename U, bool isReuseMask = true>                                              \
  void Name(const LocalTensor<T>& dst, First, Second, const LocalTensor<U>& mask, const npuviz::Tmp& tmp, \
            const SelectWithBytesMaskShapeInfo& info) {                                                   \
    const npuviz::CallingOurOwn as(#Name);                                                                \
    npuviz::library_call("SelectWithBytesMask", tmp, info.firstAxis, info.srcLastAxis, info.maskLastAxis, \
                         isReuseMask, keeps_where_set, other, dst, src, mask);                            \
  }
NPUVIZ_SELECT_FORM(Select, const LocalTensor<T>& src, T other, false)
NPUVIZ_SELECT_FORM(Select, T other, const LocalTensor<T>& src, true)
NPUVIZ_SELECT_FORM(SelectWithBytesMask, const LocalTensor<T>& src, T other, false)
NPUVIZ_SELECT_FORM(SelectWithBytesMask, T other, const LocalTensor<T>& src, true)
#undef NPUVIZ_SELECT_FORM

template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             const npuviz::Tmp& tmp, float keepProb, const DropOutShapeInfo& info) {
  npuviz::library_call("DropOut", tmp, dropOutMode, info.firstAxis, info.srcLastAxis, info.maskLastAxis, keepProb, dst,
                       src, mask);
}
template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask, float keepProb,
             const DropOutShapeInfo& info) {
  DropOut<T, isInitBitMode, dropOutMode>(dst, src, mask, npuviz::free_ub(), keepProb, info);
}

}  // namespace AscendC

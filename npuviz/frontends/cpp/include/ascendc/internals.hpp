// Names that the vendor does not document, and that published kernels use all the same.
#pragma once

#include "system.hpp"
#include "vector.hpp"

#define ASSERT_MSG(...) ascendc_assert(__VA_ARGS__)
#define PRELOAD(length)

namespace AscendC {

using pto::SYNC_AIC_AIV_FLAG;
using pto::SYNC_AIC_FLAG;
using pto::SYNC_AIV_FLAG;
using pto::SYNC_AIV_ONLY_ALL;

struct AscendCUtils {
  template <typename T, bool isSetMask = true, typename... Mask>
  static void SetMask(Mask... mask) {
    if constexpr (isSetMask) SetVectorMask<T>(mask...);
  }
  template <typename T>
  static void SetMaskCount() {
    AscendC::SetMaskCount();
  }
  template <typename T>
  static void SetMaskNorm() {
    AscendC::SetMaskNorm();
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static int64_t GetRsvdCnt() { return npuviz::kept_count(); }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t dtypeSize) { return DEFAULT_C0_SIZE / dtypeSize; }
  static void SetOverflow(uint64_t ctrlValue) { SetCtrlSpr<48, 48>(ctrlValue == 1); }
};

}  // namespace AscendC

// The mask register, for calls that are told not to set it.
#pragma once

#include "gather.hpp"

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { set_vector_mask(-1, -1); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
  set_vector_mask(maskHigh, maskLow);
}

// `mode` says only how to take the number. It does not change the register's mode.
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len) {
  if (mode == MaskMode::COUNTER) set_vector_mask(0, len);
  else npuviz::mask_first_lanes(len);
}

// The vendor's own helpers, which its operators also call.
struct AscendCUtils {
  template <typename T, bool isSetMask = true>
  static void SetMask(uint64_t maskHigh, uint64_t maskLow) {
    if (isSetMask) set_vector_mask(maskHigh, maskLow);
  }
  template <typename T, bool isSetMask = true>
  static void SetMask(int32_t len) {
    if (isSetMask) npuviz::mask_first_lanes(len);
  }
  template <typename T>
  static void SetMaskCount() {
    set_mask_count();
  }
  template <typename T>
  static void SetMaskNorm() {
    set_mask_norm();
  }
  static void ResetMask() { set_vector_mask(-1, -1); }
  static int64_t GetRsvdCnt() { return npuviz::kept_count(); }
  static constexpr int32_t GetC0Size() { return 32; }
  static constexpr int32_t GetC0Count(int32_t elementBytes) { return 32 / elementBytes; }
};

}  // namespace AscendC

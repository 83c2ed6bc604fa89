// The mask register, for calls that are told not to set it.
#pragma once

#include "gather.hpp"

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() {
  set_vector_mask(-1, -1);
  npuviz_choose_mask_bits(false);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
  set_vector_mask(maskHigh, maskLow);
  npuviz_choose_mask_bits(mode == MaskMode::COUNTER);
}

// `mode` says only how to take the number. It does not change the register's mode.
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len) {
  if (mode == MaskMode::COUNTER) set_vector_mask(0, len);
  else npuviz::mask_first_lanes(len);
  npuviz_choose_mask_bits(mode == MaskMode::COUNTER);
}

}  // namespace AscendC

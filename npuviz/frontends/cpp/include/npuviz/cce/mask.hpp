// The vector unit's mask register. Setting it is not a step: each vector instruction's record carries it.
#pragma once

#include "operands.hpp"

namespace npuviz::intrinsics {

inline void set_vector_mask(uint64_t high, uint64_t low) {
  npuviz_mask_register.high = high;
  npuviz_mask_register.low = low;
}
inline void set_mask_norm() { npuviz_mask_register.is_counter = false; }
inline void set_mask_count() { npuviz_mask_register.is_counter = true; }

}  // namespace npuviz::intrinsics

// The vector unit's mask register. Setting it is not a step: each vector instruction's record carries it.
#pragma once

#include "operands.hpp"

namespace npuviz {

// Makes the first lanes of each repeat active.
inline void mask_first_lanes(Word lanes) {
  if (lanes < 0) npuviz_refuse("a mask of a negative number of lanes, whose effect is undefined");
  npuviz_mask_register.low = lanes >= 64 ? -1 : (1ULL << lanes) - 1;
  npuviz_mask_register.high = lanes >= 128 ? -1 : lanes > 64 ? (1ULL << (lanes - 64)) - 1 : 0;
}

}  // namespace npuviz

namespace npuviz::intrinsics {

inline void set_vector_mask(uint64_t high, uint64_t low) {
  npuviz_mask_register.high = high;
  npuviz_mask_register.low = low;
}
inline void set_mask_norm() { npuviz_choose_mask_mode(false); }
inline void set_mask_count() { npuviz_choose_mask_mode(true); }

}  // namespace npuviz::intrinsics

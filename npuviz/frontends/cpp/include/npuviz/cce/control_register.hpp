// The control register, as a view of the modes that have calls of their own. The bits are those of the manual's SetCtrlSpr.
#pragma once

#include "atomics.hpp"
#include "mask.hpp"

namespace npuviz {

enum ControlBit { ATOMIC_ELEMENT_BIT = 6, ATOMIC_OPERATION_BIT = 9, INFINITY_BIT = 48, COUNTING_BIT = 56, WRAPPING_BIT = 59 };

inline bool overflows_to_infinity = true;

inline void choose_overflow(bool to_infinity) {
  if (overflows_to_infinity && !to_infinity) issue("saturation");
  overflows_to_infinity = to_infinity;
}

}  // namespace npuviz

namespace npuviz::intrinsics {

inline int64_t get_ctrl() {
  const Word atomics = atomic_element << ATOMIC_ELEMENT_BIT | (atomic_operation - ATOMIC_ADD) << ATOMIC_OPERATION_BIT;
  return atomics | Word(overflows_to_infinity) << INFINITY_BIT | Word(npuviz_mask_register.is_counter) << COUNTING_BIT;
}

inline void set_ctrl(uint64_t bits) {
  const Word element = bits >> ATOMIC_ELEMENT_BIT & 7, operation = ATOMIC_ADD + (bits >> ATOMIC_OPERATION_BIT & 3);
  if (element > ATOMIC_BF16 || operation > ATOMIC_MIN) npuviz_refuse("`set_ctrl` with a reserved atomic mode");
  if (bits >> WRAPPING_BIT & 1) npuviz_refuse("`set_ctrl` with bit 59, which makes conversions to integers wrap");
  atomic_element = AtomicElement(element);
  atomic_operation = AtomicOperation(operation);
  choose_overflow(bits >> INFINITY_BIT & 1);
  const bool counts = bits >> COUNTING_BIT & 1;
  if (counts != bool(npuviz_mask_register.is_counter)) npuviz_choose_mask_mode(counts);
  if (bits != uint64_t(get_ctrl())) npuviz_refuse("`set_ctrl` with any bit but 6 to 10, 48 and 56");
}

}  // namespace npuviz::intrinsics

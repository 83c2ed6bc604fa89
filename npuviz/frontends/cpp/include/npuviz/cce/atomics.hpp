// The core's atomic mode, which governs its later stores to global memory. isa/atomics.py reads it.
#pragma once

#include "operands.hpp"

namespace npuviz {

enum AtomicOperation : Word { ATOMIC_ADD = 1, ATOMIC_MAX, ATOMIC_MIN };
enum AtomicElement : Word { NOT_ATOMIC, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };

// It is the element type that turns the mode on.
inline AtomicOperation atomic_operation = ATOMIC_ADD;
inline AtomicElement atomic_element = NOT_ATOMIC;

inline Word atomic_mode() { return atomic_element ? atomic_operation | atomic_element << 2 : 0; }

}  // namespace npuviz

namespace npuviz::intrinsics {

inline void set_atomic_add() { atomic_operation = ATOMIC_ADD; }
inline void set_atomic_max() { atomic_operation = ATOMIC_MAX; }
inline void set_atomic_min() { atomic_operation = ATOMIC_MIN; }

inline void set_atomic_none() { atomic_element = NOT_ATOMIC; }
inline void set_atomic_f32() { atomic_element = ATOMIC_F32; }
inline void set_atomic_f16() { atomic_element = ATOMIC_F16; }
inline void set_atomic_bf16() { atomic_element = ATOMIC_BF16; }
inline void set_atomic_s32() { atomic_element = ATOMIC_S32; }
inline void set_atomic_s16() { atomic_element = ATOMIC_S16; }
inline void set_atomic_s8() { atomic_element = ATOMIC_S8; }

}  // namespace npuviz::intrinsics

// The atomic mode of a core's later stores to global memory.
#pragma once

#include "call.hpp"

namespace AscendC {

template <typename T>
void SetAtomicType() {
  if constexpr (std::is_same_v<T, float>) set_atomic_f32();
  else if constexpr (std::is_same_v<T, half>) set_atomic_f16();
  else if constexpr (std::is_same_v<T, bfloat16_t>) set_atomic_bf16();
  else if constexpr (std::is_same_v<T, int32_t>) set_atomic_s32();
  else if constexpr (std::is_same_v<T, int16_t>) set_atomic_s16();
  else if constexpr (std::is_same_v<T, int8_t>) set_atomic_s8();
  else {
    const npuviz::Calling as("SetAtomicType");
    npuviz::issue("no atomic type");
  }
}

#define NPUVIZ_SET_ATOMIC(Name, intrinsic) \
  template <typename T>                    \
  void Name() {                            \
    const npuviz::Calling as(#Name);       \
    intrinsic();                           \
    SetAtomicType<T>();                    \
  }
NPUVIZ_SET_ATOMIC(SetAtomicAdd, set_atomic_add)
NPUVIZ_SET_ATOMIC(SetAtomicMax, set_atomic_max)
NPUVIZ_SET_ATOMIC(SetAtomicMin, set_atomic_min)
#undef NPUVIZ_SET_ATOMIC

inline void SetAtomicNone() { set_atomic_none(); }
inline void DisableDmaAtomic() { set_atomic_none(); }

}  // namespace AscendC

// The extreme values of each element type, as a number or to fill a tensor with.
#pragma once

#include <limits>

#include "tensors.hpp"

// `bits` is the value as a half, which the standard library does not describe.
#define NPUVIZ_LIMIT(Name, bits, standard)                                                \
  static constexpr T Name() {                                                             \
    if constexpr (std::is_same_v<T, half>) return __builtin_bit_cast(T, uint16_t(bits));  \
    else return standard;                                                                 \
  }                                                                                       \
  static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }

namespace AscendC {

template <typename T>
struct NumericLimits {
  using Standard = std::numeric_limits<T>;
  static_assert(std::is_same_v<T, half> || Standard::is_specialized, "A2A3 has no NumericLimits of this type");

  NPUVIZ_LIMIT(Max, 0x7BFF, Standard::max())
  NPUVIZ_LIMIT(Lowest, 0xFBFF, Standard::lowest())
  NPUVIZ_LIMIT(Min, 0x0400, Standard::min())
  NPUVIZ_LIMIT(Infinity, 0x7C00, Standard::infinity())
  NPUVIZ_LIMIT(NegativeInfinity, 0xFC00, -Standard::infinity())
  NPUVIZ_LIMIT(QuietNaN, 0x7E00, Standard::quiet_NaN())
  NPUVIZ_LIMIT(SignalingNaN, 0x7D00, Standard::signaling_NaN())
  NPUVIZ_LIMIT(DeNormMin, 0x0001, Standard::denorm_min())
};

}  // namespace AscendC

#undef NPUVIZ_LIMIT

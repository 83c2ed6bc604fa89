// The extreme values of each element type, as a number or to fill a tensor with.
#pragma once

#include <limits>

#include "tensors.hpp"

#define NPUVIZ_LIMIT(Name, standard)             \
  static constexpr T Name() { return standard; } \
  static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }

namespace AscendC {

template <typename T>
struct NumericLimits {
  using Standard = std::numeric_limits<T>;
  static_assert(!std::is_same_v<T, bfloat16_t> && Standard::is_specialized, "A2A3 has no NumericLimits of this type");

  NPUVIZ_LIMIT(Max, Standard::max())
  NPUVIZ_LIMIT(Lowest, Standard::lowest())
  NPUVIZ_LIMIT(Min, Standard::min())
  NPUVIZ_LIMIT(Infinity, Standard::infinity())
  NPUVIZ_LIMIT(NegativeInfinity, -Standard::infinity())
  NPUVIZ_LIMIT(QuietNaN, Standard::quiet_NaN())
  NPUVIZ_LIMIT(SignalingNaN, Standard::signaling_NaN())
  NPUVIZ_LIMIT(DeNormMin, Standard::denorm_min())
};

}  // namespace AscendC

#undef NPUVIZ_LIMIT

// npuviz's own implementation of PTO's interface: the same names and signatures, recorded instead of executed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../npuviz/builtins.hpp"
#include "../npuviz/matrix.hpp"
#include "../npuviz/vector.hpp"

#define AICORE
#define PTO_INLINE inline
#define PTO_INST inline
#define PTO_INTERNAL inline
// As in a release build. The instructions' own limits are checked by the engine.
#define PTO_ASSERT(...) ((void)0)
#define PTO_STATIC_ASSERT(...) static_assert(__VA_ARGS__)

namespace pto {

constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t event, uint16_t count = 1) {
  return (count & 15) | (mode & 3) << 4 | (event & 15) << 8;
}

}  // namespace pto

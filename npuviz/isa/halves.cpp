// Arithmetic on halves with x86's F16C instructions, eight at a time. halves.py calls these only if `has_f16c`.
#include "native.hpp"

#ifdef __x86_64__

#define WITH_F16C __attribute__((target("avx,f16c")))

namespace {

using Halves = _Float16 __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(32)));
using Tests = int __attribute__((vector_size(32)));
constexpr int TIES_TO_EVEN = 0;

// Arrays are passed as bytes, since they may lie at any address.
WITH_F16C Floats widened(const char* array, Word place) {
  Halves halves;
  __builtin_memcpy(&halves, array + place * sizeof halves, sizeof halves);
  return __builtin_convertvector(halves, Floats);
}

template <typename Vector>
WITH_F16C void put(char* array, Word place, Vector values) {
  __builtin_memcpy(array + place * sizeof values, &values, sizeof values);
}

WITH_F16C bool any(Tests tests) {
  int found = 0;
  for (int lane = 0; lane < 8; ++lane) found |= tests[lane];
  return found;
}

}  // namespace

EXPORT has_f16c() {
  unsigned a = 1, b, c = 0, d;
  __asm__("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
  constexpr unsigned OSXSAVE = 1 << 27, AVX = 1 << 28, F16C = 1 << 29, WANTED = OSXSAVE | AVX | F16C;
  if ((c & WANTED) != WANTED) return false;
  __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  return (a & 6) == 6;  // the system saves the wide registers
}

// These two count in eights. They say whether they met a NaN, whose bits NumPy may choose otherwise.
EXPORT WITH_F16C widen(const char* halves, char* out, Word count) {
  Tests nans = {};
  for (Word i = 0; i < count; ++i) {
    const Floats values = widened(halves, i);
    put(out, i, values);
    nans |= values != values;
  }
  return any(nans);
}

// `operation` is a place in _OPERATIONS of halves.py.
EXPORT WITH_F16C combine(Word operation, const char* left, const char* right, char* out, Word count) {
  Tests nans = {};
  for (Word i = 0; i < count; ++i) {
    const Floats a = widened(left, i), b = widened(right, i);
    const Floats values = operation == 0 ? a + b : operation == 1 ? a - b : a * b;
    nans |= values != values;
    put(out, i, __builtin_ia32_vcvtps2ph256(values, TIES_TO_EVEN));
  }
  return any(nans);
}

#else

EXPORT has_f16c() { return false; }

#endif

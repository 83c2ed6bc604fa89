// The scalar functions that the vendor's compiler provides with no include.
#pragma once

#include <cstdint>
#include <type_traits>

namespace npuviz::scalar {

// With two type parameters, these give way to std::min and to a kernel's own.
template <typename A, typename B>
constexpr std::common_type_t<A, B> min(A a, B b) {
  return b < a ? b : a;
}
template <typename A, typename B>
constexpr std::common_type_t<A, B> max(A a, B b) {
  return a < b ? b : a;
}

constexpr uint64_t sbitset0(uint64_t word, int bit) { return word & ~(1ULL << bit); }
constexpr uint64_t sbitset1(uint64_t word, int bit) { return word | 1ULL << bit; }
constexpr int64_t bcnt0(uint64_t word) { return __builtin_popcountl(~word); }
constexpr int64_t bcnt1(uint64_t word) { return __builtin_popcountl(word); }
constexpr int64_t sff0(uint64_t word) { return __builtin_ffsl(~word) - 1; }
constexpr int64_t sff1(uint64_t word) { return __builtin_ffsl(word) - 1; }
constexpr int64_t clz(uint64_t word) { return word ? __builtin_clzl(word) : 64; }

}  // namespace npuviz::scalar

using namespace npuviz::scalar;

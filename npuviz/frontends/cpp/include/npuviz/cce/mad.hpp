// The cube's matrix product: isa/cce/cube/mad.py.
#pragma once

#include "operands.hpp"

namespace npuviz {

inline int tf32_rounding = 0;  // the RoundMode by which the cube shortens float operands, or 0 if it does not

// How many fractals of L0C will have their unit flags raised once all that has been issued is done.
inline Word flagged_fractals = 0;
inline Word fractals_flipped(Word unit_flag, Word rows, Word cols) {
  return unit_flag == 3 ? (rows + 15) / 16 * ((cols + 15) / 16) : 0;
}

inline void put_product(Word m, Word k, Word n, Word unit_flag, bool aligns_k, bool clears) {
  flagged_fractals += fractals_flipped(unit_flag, m, n);
  put_all({m, k, n, unit_flag, aligns_k, clears, tf32_rounding});
}

// The upper half of the result's pointer holds the address of the bias.
template <typename C, typename A, typename B>
void multiply(const char* name, C* c, A* a, B* b, Word m, Word k, Word n, Word unit_flag, bool aligns_k, bool has_bias,
              bool clears) {
  npuviz_cube_work();
  npuviz_begin(name);
  put(in<L0C>((C*)(Word(c) & 0xffffffff))), put(in<L0A>(a)), put(in<L0B>(b));
  put_product(m, k, n, unit_flag, aligns_k, clears);
  if (has_bias) put(Keyword{"bias", in<BIAS>((C*)(Word(c) >> 32))});
  npuviz_end();
}

}  // namespace npuviz

namespace npuviz::intrinsics {

template <typename C, typename A, typename B>
void mad(C* c, A* a, B* b, Word m, Word k, Word n, Word unit_flag, bool aligns_k, bool has_bias, bool clears) {
  multiply("mad", c, a, b, m, k, n, unit_flag, aligns_k, has_bias, clears);
}

template <typename C, typename A, typename B>
void mad(C* c, A* a, B* b, uint64_t bias, Word m, Word k, Word n, Word unit_flag, bool aligns_k, bool has_bias,
         bool clears) {
  multiply("mad", (C*)(Word(c) | bias << 32), a, b, m, k, n, unit_flag, aligns_k, has_bias, clears);
}

template <typename C>
void mad_s4(C* c, const void* a, const void* b, Word m, Word k, Word n, Word unit_flag, bool aligns_k, bool has_bias,
            bool clears) {
  multiply("mad_s4", c, (pto::int4b_t*)a, (pto::int4b_t*)b, m, k, n, unit_flag, aligns_k, has_bias, clears);
}

}  // namespace npuviz::intrinsics

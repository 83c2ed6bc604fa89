// The intrinsics of isa/cce/vector/reduce.py.
#pragma once

#include "operands.hpp"

namespace npuviz {

// The destination's stride counts results, and not blocks.
inline Repeated reducing(const InUb& dst, const InUb& src, Word repeats, Word dst_repeat, Word src_block,
                         Word src_repeat) {
  return {repeats, 16, {{dst, 1, dst_repeat}, {src, src_block, src_repeat}}};
}

}  // namespace npuviz

namespace npuviz::intrinsics {

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define NPUVIZ_REDUCTION_FIELDS \
  const InUb &dst, const InUb &src, Word repeats, Word dst_repeat, Word src_block, Word src_repeat
#define NPUVIZ_REDUCTION_OPERANDS reducing(dst, src, repeats, dst_repeat, src_block, src_repeat)
inline void vcpadd(NPUVIZ_REDUCTION_FIELDS) { issue("vcpadd", NPUVIZ_REDUCTION_OPERANDS); }
inline void vcgadd(NPUVIZ_REDUCTION_FIELDS) { issue("vcgadd", NPUVIZ_REDUCTION_OPERANDS); }
inline void vcgmax(NPUVIZ_REDUCTION_FIELDS) { issue("vcgmax", NPUVIZ_REDUCTION_OPERANDS); }
inline void vcgmin(NPUVIZ_REDUCTION_FIELDS) { issue("vcgmin", NPUVIZ_REDUCTION_OPERANDS); }
inline void vcadd(NPUVIZ_REDUCTION_FIELDS, Word mode = 0) { issue("vcadd", NPUVIZ_REDUCTION_OPERANDS, mode); }
inline void vcmax(NPUVIZ_REDUCTION_FIELDS, Word order = 0) { issue("vcmax", NPUVIZ_REDUCTION_OPERANDS, order); }
inline void vcmin(NPUVIZ_REDUCTION_FIELDS, Word order = 0) { issue("vcmin", NPUVIZ_REDUCTION_OPERANDS, order); }
#undef NPUVIZ_REDUCTION_FIELDS
#undef NPUVIZ_REDUCTION_OPERANDS

}  // namespace npuviz::intrinsics

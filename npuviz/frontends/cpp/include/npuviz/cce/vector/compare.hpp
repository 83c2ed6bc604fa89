// The intrinsics of isa/cce/vector/compare.py and select.py.
#pragma once

#include "operands.hpp"

namespace npuviz::intrinsics {

#define NPUVIZ_COMPARISONS(Test)                                                \
  NPUVIZ_BINARY_INTRINSIC(vcmpv_##Test)                                         \
  NPUVIZ_SCALAR_INTRINSIC(vcmpvs_##Test)                                        \
  inline void vcmp_##Test(const InUb& a, const InUb& b, NPUVIZ_BINARY_FIELDS) { \
    const InUb& dst = a;                                                        \
    issue("vcmp_" #Test, NPUVIZ_BINARY_OPERANDS);                               \
  }
NPUVIZ_COMPARISONS(lt)
NPUVIZ_COMPARISONS(gt)
NPUVIZ_COMPARISONS(eq)
NPUVIZ_COMPARISONS(le)
NPUVIZ_COMPARISONS(ge)
NPUVIZ_COMPARISONS(ne)
#undef NPUVIZ_COMPARISONS

inline void vsel(const InUb& dst, const InUb& a, const InUb& b, NPUVIZ_BINARY_FIELDS, Word mode = 0) {
  issue("vsel", NPUVIZ_BINARY_OPERANDS, mode);
}

}  // namespace npuviz::intrinsics

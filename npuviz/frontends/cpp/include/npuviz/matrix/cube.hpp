// Matrix products.
#pragma once

#include "options.hpp"

namespace pto {

#define NPUVIZ_PRODUCT(Name, Template, Parameters, ...)                                                        \
  NPUVIZ_INSTRUCTION(Name, Template, Parameters, __VA_ARGS__, npuviz::Keyword{"tf32", npuviz::tf32_rounding})  \
  NPUVIZ_INSTRUCTION(Name, (AccPhase Phase, NPUVIZ_LIST Template), Parameters, __VA_ARGS__,                    \
                     npuviz::Keyword{"tf32", npuviz::tf32_rounding}, npuviz::Options<Phase>{})
#define NPUVIZ_PRODUCTS(Name)                                                                                  \
  NPUVIZ_PRODUCT(Name, (typename C, typename A, typename B), (C& c, A& a, B& b), c, a, b)                      \
  NPUVIZ_PRODUCT(Name##_ACC, (typename C, typename A, npuviz::AnyTile B), (C& out, C& in, A& a, B& b), out, in, a, b) \
  NPUVIZ_PRODUCT(Name##_BIAS, (typename C, typename A, typename B, typename T), (C& c, A& a, B& b, T& bias), c, a, b, \
                 bias)
NPUVIZ_PRODUCTS(TMATMUL)
NPUVIZ_PRODUCTS(TGEMV)
NPUVIZ_PRODUCT(TMATMUL_ACC, (typename C, typename A, typename B), (C& c, A& a, B& b), c, a, b)
#undef NPUVIZ_PRODUCTS
#undef NPUVIZ_PRODUCT

}  // namespace pto

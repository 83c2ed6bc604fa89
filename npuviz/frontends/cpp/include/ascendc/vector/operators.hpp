// `z = x + y` and the like, on whole tensors.
#pragma once

#include "compare.hpp"
#include "elementwise.hpp"

namespace npuviz {

// What an operator gives. It runs when it is assigned to a tensor, on as many elements as that has.
template <typename T>
struct PendingArithmetic {
  static constexpr bool npuviz_is_pending = true;
  const char *call, *intrinsic;
  const AscendC::LocalTensor<T>&left, &right;
  Word lanes_per_element;

  void npuviz_into(const AscendC::LocalTensor<T>& dst) const {
    const CountedCall as(call, dst.GetSize() * lanes_per_element);
    issue(intrinsic, packed(dst, left, right));
  }
};

template <typename T>
struct PendingComparison {
  static constexpr bool npuviz_is_pending = true;
  AscendC::CMPMODE mode;
  const AscendC::LocalTensor<T>&left, &right;

  template <typename U>
  void npuviz_into(const AscendC::LocalTensor<U>& dst) const {
    AscendC::Compare(dst, left, right, mode, left.GetSize());
  }
};

}  // namespace npuviz

namespace AscendC {

#define NPUVIZ_ARITHMETIC_OPERATOR(sign, Call, intrinsic, lanes_per_element)                            \
  template <typename T>                                                                                 \
  npuviz::PendingArithmetic<T> operator sign(const LocalTensor<T>& left, const LocalTensor<T>& right) { \
    return {Call, intrinsic, left, right, lanes_per_element};                                           \
  }
NPUVIZ_ARITHMETIC_OPERATOR(+, "Add", "vadd", 1)
NPUVIZ_ARITHMETIC_OPERATOR(-, "Sub", "vsub", 1)
NPUVIZ_ARITHMETIC_OPERATOR(*, "Mul", "vmul", 1)
NPUVIZ_ARITHMETIC_OPERATOR(/, "Div", "vdiv", 1)
NPUVIZ_ARITHMETIC_OPERATOR(&, "And", "vand", sizeof(T) == 4 ? 2 : 1)
NPUVIZ_ARITHMETIC_OPERATOR(|, "Or", "vor", sizeof(T) == 4 ? 2 : 1)
#undef NPUVIZ_ARITHMETIC_OPERATOR

#define NPUVIZ_COMPARISON_OPERATOR(sign, Mode)                                                          \
  template <typename T>                                                                                 \
  npuviz::PendingComparison<T> operator sign(const LocalTensor<T>& left, const LocalTensor<T>& right) { \
    return {CMPMODE::Mode, left, right};                                                                \
  }
NPUVIZ_COMPARISON_OPERATOR(<, LT)
NPUVIZ_COMPARISON_OPERATOR(>, GT)
NPUVIZ_COMPARISON_OPERATOR(==, EQ)
NPUVIZ_COMPARISON_OPERATOR(<=, LE)
NPUVIZ_COMPARISON_OPERATOR(>=, GE)
NPUVIZ_COMPARISON_OPERATOR(!=, NE)
#undef NPUVIZ_COMPARISON_OPERATOR

}  // namespace AscendC

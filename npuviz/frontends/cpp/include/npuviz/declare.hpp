// Macros that declare instructions, one per signature. What each instruction does is in npuviz/isa.
#pragma once

#include "event.hpp"
#include "tensor.hpp"
#include "tile.hpp"

// Keeps an instruction in the IR once it is instantiated, even if its caller's branch is left out. See uncompilable.py.
#define NPUVIZ_KEPT [[gnu::used]]

namespace npuviz {

extern volatile bool never_defined;
// True, but only constant evaluation knows it.
constexpr bool unknown() { return __builtin_is_constant_evaluated() || never_defined; }

}  // namespace npuviz

namespace pto {

// Every instruction takes trailing events, and waits for them first.
#define NPUVIZ_LIST(...) __VA_ARGS__
#define NPUVIZ_INSTRUCTION(Name, Template, Parameters, ...) \
  template <NPUVIZ_LIST Template, Events... E>              \
  NPUVIZ_KEPT                                               \
  RecordEvent Name(NPUVIZ_LIST Parameters, E&... events) {  \
    (events.Wait(), ...);                                   \
    npuviz::issue(#Name, __VA_ARGS__);                      \
    return {};                                              \
  }

#define NPUVIZ_UNARY(Name, ...) \
  NPUVIZ_INSTRUCTION(Name, (__VA_ARGS__ __VA_OPT__(, ) typename D, typename S), (D& dst, S& src), dst, src)
#define NPUVIZ_BINARY(Name, ...)                                                              \
  NPUVIZ_INSTRUCTION(Name, (__VA_ARGS__ __VA_OPT__(, ) typename D, typename S0, typename S1), \
                     (D& dst, S0& src0, S1& src1), dst, src0, src1)
#define NPUVIZ_WITH_SCALAR(Name, ...)                                            \
  NPUVIZ_INSTRUCTION(Name, (__VA_ARGS__ __VA_OPT__(, ) typename D, typename S), \
                     (D& dst, S& src, typename S::DType scalar), dst, src, scalar)
// The result is correctly rounded whichever algorithm is asked for.
#define NPUVIZ_PRECISION(Name) auto Precision = Name##Algorithm::DEFAULT

}  // namespace pto

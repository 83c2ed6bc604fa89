// The instructions of npuviz/isa/matrix.
#pragma once

#include "declare.hpp"

namespace pto {

NPUVIZ_UNARY(TLOAD)
NPUVIZ_INSTRUCTION(TSTORE,
                   (typename S, typename D, AtomicType Atomic = AtomicType::AtomicNone,
                    ReluPreMode Relu = ReluPreMode::NoRelu),
                   (D& dst, S& src), dst, src, npuviz::Keyword{"atomic", Atomic}, npuviz::Keyword{"relu", Relu})
NPUVIZ_UNARY(TMOV)

NPUVIZ_BINARY(TMATMUL)
NPUVIZ_BINARY(TMATMUL_ACC)
NPUVIZ_INSTRUCTION(TMATMUL_ACC, (typename C, typename A, typename B), (C& out, C& in, A& a, B& b), out, in, a, b)

}  // namespace pto

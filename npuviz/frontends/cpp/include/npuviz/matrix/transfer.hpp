// Loads and stores.
#pragma once

#include "options.hpp"

namespace pto {

NPUVIZ_UNARY(TLOAD)
NPUVIZ_UNARY(TPREFETCH)

NPUVIZ_INSTRUCTION(TSTORE, (typename S, typename D, NPUVIZ_ATOMIC, NPUVIZ_RELU), (D& dst, S& src), dst, src,
                   npuviz::Options<Atomic, Relu>{})
NPUVIZ_INSTRUCTION(TSTORE, (STPhase Phase, typename S, typename D, NPUVIZ_ATOMIC, NPUVIZ_RELU), (D& dst, S& src), dst,
                   src, npuviz::Options<Atomic, Relu, Phase>{})
NPUVIZ_INSTRUCTION(TSTORE, (typename S, typename D, NPUVIZ_ATOMIC, NPUVIZ_RELU), (D& dst, S& src, uint64_t quant), dst,
                   src, quant, npuviz::Options<Atomic, Relu>{})
NPUVIZ_INSTRUCTION(TSTORE, (STPhase Phase, typename S, typename D, NPUVIZ_ATOMIC, NPUVIZ_RELU),
                   (D& dst, S& src, uint64_t quant), dst, src, quant, npuviz::Options<Atomic, Relu, Phase>{})
NPUVIZ_INSTRUCTION(TSTORE_FP, (typename S, typename D, typename F, NPUVIZ_ATOMIC, NPUVIZ_RELU), (D& dst, S& src, F& fp),
                   dst, src, fp, npuviz::Options<Atomic, Relu>{})

}  // namespace pto

// The instructions of npuviz/isa/vector.
#pragma once

#include "declare.hpp"

namespace pto {

#define NPUVIZ_ALGORITHM(Name) enum class Name##Algorithm : uint8_t { DEFAULT, HIGH_PRECISION };
NPUVIZ_ALGORITHM(Div) NPUVIZ_ALGORITHM(Exp) NPUVIZ_ALGORITHM(Log) NPUVIZ_ALGORITHM(Recip)
NPUVIZ_ALGORITHM(Rsqrt) NPUVIZ_ALGORITHM(Sqrt)
#undef NPUVIZ_ALGORITHM

NPUVIZ_BINARY(TADD)
NPUVIZ_BINARY(TSUB)
NPUVIZ_BINARY(TMUL)
NPUVIZ_BINARY(TDIV, NPUVIZ_PRECISION(Div))
NPUVIZ_BINARY(TMAX)
NPUVIZ_BINARY(TMIN)
NPUVIZ_BINARY(TAND)
NPUVIZ_BINARY(TOR)

NPUVIZ_UNARY(TABS)
NPUVIZ_UNARY(TNEG)
NPUVIZ_UNARY(TNOT)
NPUVIZ_UNARY(TRELU)
NPUVIZ_UNARY(TEXP, NPUVIZ_PRECISION(Exp))
NPUVIZ_UNARY(TLOG, NPUVIZ_PRECISION(Log))
NPUVIZ_UNARY(TSQRT, NPUVIZ_PRECISION(Sqrt))
NPUVIZ_UNARY(TRSQRT, NPUVIZ_PRECISION(Rsqrt))
NPUVIZ_UNARY(TRECIP, NPUVIZ_PRECISION(Recip))

NPUVIZ_WITH_SCALAR(TADDS)
NPUVIZ_WITH_SCALAR(TSUBS)
NPUVIZ_WITH_SCALAR(TMULS)
NPUVIZ_WITH_SCALAR(TDIVS, NPUVIZ_PRECISION(Div))
NPUVIZ_WITH_SCALAR(TMAXS)
NPUVIZ_WITH_SCALAR(TMINS)
NPUVIZ_WITH_SCALAR(TLRELU)
NPUVIZ_INSTRUCTION(TDIVS, (NPUVIZ_PRECISION(Div), typename D, typename S), (D& dst, typename S::DType scalar, S& src),
                   dst, scalar, src)
NPUVIZ_INSTRUCTION(TEXPANDS, (typename D), (D& dst, typename D::DType scalar), dst, scalar)

NPUVIZ_INSTRUCTION(TCI, (typename D, typename T, int Descending), (D& dst, T start), dst, start,
                   npuviz::Keyword{"descending", Descending})
NPUVIZ_INSTRUCTION(TCI, (typename D, typename Tmp, typename T, int Descending), (D& dst, T start, Tmp& tmp), dst, start,
                   tmp, npuviz::Keyword{"descending", Descending})
NPUVIZ_UNARY(TCOLSUM)
NPUVIZ_INSTRUCTION(TCOLSUM, (typename D, typename S, typename Tmp), (D& dst, S& src, Tmp& tmp, bool isBinary), dst, src,
                   tmp, isBinary)

}  // namespace pto

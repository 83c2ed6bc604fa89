// Instructions that work element by element.
#pragma once

#include "forms.hpp"

namespace pto {

NPUVIZ_BINARY(TADD)
NPUVIZ_BINARY(TSUB)
NPUVIZ_BINARY(TMUL)
NPUVIZ_BINARY(TDIV, NPUVIZ_PRECISION(Div))
NPUVIZ_BINARY(TFMOD, NPUVIZ_PRECISION(Fmod))
NPUVIZ_BINARY(TMAX)
NPUVIZ_BINARY(TMIN)
NPUVIZ_BINARY(TAND)
NPUVIZ_BINARY(TOR)
NPUVIZ_BINARY(TSHL)
NPUVIZ_BINARY(TSHR)
NPUVIZ_BINARY(TFUSEDMULADD)
NPUVIZ_BINARY(TFUSEDMULADDRELU)
NPUVIZ_BINARY(TMULADDDST)
NPUVIZ_BINARY(TSUBRELU)
NPUVIZ_BINARY(TADDRELUCONV)
NPUVIZ_BINARY(TSUBRELUCONV)
NPUVIZ_BINARY(TPARTADD)
NPUVIZ_BINARY(TPARTMUL)
NPUVIZ_BINARY(TPARTMAX)
NPUVIZ_BINARY(TPARTMIN)
NPUVIZ_FOUR_TILES(TXOR)
NPUVIZ_FOUR_TILES(TPRELU)
NPUVIZ_FOUR_TILES(TREM, NPUVIZ_PRECISION(Rem))
NPUVIZ_FOUR_TILES(TPOW, NPUVIZ_PRECISION(Pow))
NPUVIZ_SIX_TILES(TPARTARGMAX)
NPUVIZ_SIX_TILES(TPARTARGMIN)
NPUVIZ_INSTRUCTION(TADDDEQRELU, (typename D, typename S0, typename S1, typename Tmp),
                   (D& dst, S0& src0, S1& src1, float deqScale, Tmp& tmp), dst, src0, src1, deqScale, tmp)

NPUVIZ_UNARY(TABS)
NPUVIZ_UNARY(TNEG)
NPUVIZ_UNARY(TNOT)
NPUVIZ_UNARY(TRELU)
NPUVIZ_UNARY(TEXP, NPUVIZ_PRECISION(Exp))
NPUVIZ_UNARY(TLOG, NPUVIZ_PRECISION(Log))
NPUVIZ_UNARY(TSQRT, NPUVIZ_PRECISION(Sqrt))
NPUVIZ_UNARY(TRSQRT, NPUVIZ_PRECISION(Rsqrt))
NPUVIZ_UNARY(TRECIP, NPUVIZ_PRECISION(Recip))
NPUVIZ_THREE_TILES(TRSQRT, NPUVIZ_PRECISION(Rsqrt))

NPUVIZ_WITH_SCALAR(TADDS)
NPUVIZ_WITH_SCALAR(TSUBS)
NPUVIZ_WITH_SCALAR(TMULS)
NPUVIZ_WITH_SCALAR(TDIVS, NPUVIZ_PRECISION(Div))
NPUVIZ_WITH_SCALAR(TFMODS, NPUVIZ_PRECISION(FmodS))
NPUVIZ_WITH_SCALAR(TMAXS)
NPUVIZ_WITH_SCALAR(TMINS)
NPUVIZ_WITH_SCALAR(TANDS)
NPUVIZ_WITH_SCALAR(TORS)
NPUVIZ_WITH_SCALAR(TSHLS)
NPUVIZ_WITH_SCALAR(TSHRS)
NPUVIZ_WITH_SCALAR(TLRELU)
NPUVIZ_WITH_SCALAR(TAXPY)
NPUVIZ_WITH_SCALAR_AND_TMP(TXORS)
NPUVIZ_WITH_SCALAR_AND_TMP(TREMS, NPUVIZ_PRECISION(RemS))
NPUVIZ_WITH_SCALAR_AND_TMP(TPOWS, NPUVIZ_PRECISION(Pow))
NPUVIZ_INSTRUCTION(TDIVS, (NPUVIZ_PRECISION(Div), typename D, typename S), (D& dst, typename D::DType number, S& src),
                   dst, number, src)

NPUVIZ_INSTRUCTION(TCMP, (typename D, typename S0, typename S1), (D& dst, S0& src0, S1& src1, CmpMode mode), dst, src0,
                   src1, mode)
NPUVIZ_INSTRUCTION(TCMPS, (typename D, typename S), (D& dst, S& src, typename S::DType scalar, CmpMode mode), dst, src,
                   scalar, mode)
NPUVIZ_INSTRUCTION(TCMPS, (typename D, typename S0, AnyTile S1), (D& dst, S0& src0, S1& src1, CmpMode mode), dst, src0,
                   src1, mode)
NPUVIZ_INSTRUCTION(TSEL, (typename T, typename Mask, typename Tmp), (T& dst, Mask& mask, T& src0, T& src1, Tmp& tmp),
                   dst, mask, src0, src1, tmp)
NPUVIZ_INSTRUCTION(TSELS, (typename D, typename Mask, typename S, typename Tmp),
                   (D& dst, Mask& mask, S& src, Tmp& tmp, typename S::DType scalar), dst, mask, src, tmp, scalar)

// Without SetCtrl the kernel sets the control register itself; it is taken to match the SaturationMode.
NPUVIZ_INSTRUCTION(TCVT, (bool SetCtrl = true, typename D, typename S), (D& dst, S& src, RoundMode mode), dst, src, mode)
NPUVIZ_INSTRUCTION(TCVT, (bool SetCtrl = true, typename D, typename S),
                   (D& dst, S& src, RoundMode mode, SaturationMode saturation), dst, src, mode, saturation)
NPUVIZ_INSTRUCTION(TCVT, (bool SetCtrl = true, typename D, typename S, AnyTile Tmp),
                   (D& dst, S& src, Tmp& tmp, RoundMode mode), dst, src, tmp, mode)
NPUVIZ_INSTRUCTION(TCVT, (bool SetCtrl = true, typename D, typename S, AnyTile Tmp),
                   (D& dst, S& src, Tmp& tmp, RoundMode mode, SaturationMode saturation), dst, src, tmp, mode, saturation)

NPUVIZ_INSTRUCTION(TDEQUANT, (typename D, typename S, typename P), (D& dst, S& src, P& scale, P& offset), dst, src,
                   scale, offset)

template <auto Type, typename D, typename S, typename P, Events... E>
NPUVIZ_KEPT
RecordEvent TQUANT(D& dst, S& src, P& scale, P* offset = nullptr, E&... events) {
  (events.Wait(), ...);
  const npuviz::Keyword type{"quantType", Type};
  if (offset && Type == QuantType::INT8_ASYM) npuviz::issue("TQUANT", dst, src, scale, *offset, type);
  else npuviz::issue("TQUANT", dst, src, scale, type);
  return {};
}

template <auto Type, typename D, typename S, typename P, AnyTile Tmp, Events... E>
NPUVIZ_KEPT
RecordEvent TQUANT(D& dst, S& src, P& scale, Tmp& tmp, P* offset = nullptr, E&... events) {
  (events.Wait(), ...);
  const npuviz::Keyword type{"quantType", Type};
  if (offset && Type == QuantType::INT8_ASYM) npuviz::issue("TQUANT", dst, src, scale, tmp, *offset, type);
  else npuviz::issue("TQUANT", dst, src, scale, tmp, type);
  return {};
}

// To an MX format.
template <auto Type, typename D, typename S, typename Exp, typename Max, AnyTile Scaling,
          auto Algorithm = QuantScaleAlg::OCP, Events... E>
RecordEvent TQUANT(D& dst, S& src, Exp* exp, Max* max, Scaling* scaling, E&... events) {
  (events.Wait(), ...);
  npuviz::issue("TQUANT", dst, src, *exp, *max, *scaling, npuviz::Keyword{"quantType", Type},
                npuviz::Keyword{"scaleAlg", Algorithm});
  return {};
}

template <int Axis, MxQuantAlg Algorithm, bool Interleave, typename D, typename S, typename Exp, typename Max,
          typename Scaling, Events... E>
RecordEvent TQUANT(D& dst, S& src, Exp* exp, Max* max, Scaling* scaling, E&... events) {
  (events.Wait(), ...);
  if (Algorithm == MxQuantAlg::Hif4) npuviz_refuse("TQUANT to the HiF4 format");
  npuviz::issue("TQUANT", dst, src, *exp, *max, *scaling, npuviz::Keyword{"quantType", int(Algorithm) / 2},
                npuviz::Keyword{"scaleAlg", int(Algorithm) % 2}, npuviz::Keyword{"axis", Axis},
                npuviz::Keyword{"interleave", Interleave});
  return {};
}

template <int Axis, MxQuantAlg Algorithm, typename D, typename S, typename Exp, typename Max, typename Scaling,
          Events... E>
RecordEvent TQUANT(D& dst, S& src, Exp* exp, Max* max, Scaling* scaling, E&... events) {
  return TQUANT<Axis, Algorithm, false>(dst, src, exp, max, scaling, events...);
}

}  // namespace pto

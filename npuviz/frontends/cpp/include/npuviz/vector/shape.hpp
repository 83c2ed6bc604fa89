// Instructions that fill a tile, or move its elements about.
#pragma once

#include "forms.hpp"

namespace pto {

NPUVIZ_INSTRUCTION(TEXPANDS, (typename D), (D& dst, typename D::DType scalar), dst, scalar)
NPUVIZ_INSTRUCTION(TTRI, (typename D, int Upper), (D& dst, int diagonal), dst, diagonal, npuviz::Keyword{"upper", Upper})
NPUVIZ_INSTRUCTION(TCI, (typename D, typename T, int Descending), (D& dst, T start), dst, start,
                   npuviz::Keyword{"descending", Descending})
NPUVIZ_INSTRUCTION(TCI, (typename D, typename Tmp, typename T, int Descending), (D& dst, T start, Tmp& tmp), dst, start,
                   tmp, npuviz::Keyword{"descending", Descending})

constexpr int PTO_RANDOM_KEY_SIZE = 2, PTO_RANDOM_COUNTER_SIZE = 4;
using TRandomKey = uint32_t[PTO_RANDOM_KEY_SIZE];
using TRandomCounter = uint32_t[PTO_RANDOM_COUNTER_SIZE];
NPUVIZ_INSTRUCTION(TRANDOM, (uint16_t Rounds = 10, typename D), (D& dst, TRandomKey& key, TRandomCounter& counter), dst,
                   key[0] | uint64_t{key[1]} << 32, counter[0] | uint64_t{counter[1]} << 32,
                   counter[2] | uint64_t{counter[3]} << 32, npuviz::Keyword{"rounds", Rounds})

template <typename T>
concept MatTile = T::Loc == TileType::Mat;

NPUVIZ_INSTRUCTION(TFILLPAD, (MatTile T, PadValue Pad = PadValue::Zero), (T& dst, T& src), dst, src,
                   npuviz::Keyword{"pad", Pad})
NPUVIZ_UNARY(TFILLPAD_INPLACE)
NPUVIZ_UNARY(TFILLPAD_EXPAND)

template <TFillPadMode Mode = TFillPadMode::Normal, typename D, typename S, Events... E>
  requires(!MatTile<D>)
NPUVIZ_KEPT
RecordEvent TFILLPAD(D& dst, S& src, E&... events) {
  constexpr const char* names[] = {"TFILLPAD", "TFILLPAD_INPLACE", "TFILLPAD_EXPAND"};
  (events.Wait(), ...);
  npuviz::issue(names[int(Mode)], dst, src);
  return {};
}

NPUVIZ_BINARY(TTRANS)
NPUVIZ_BINARY(TCONCAT)
NPUVIZ_INSTRUCTION(TCONCAT, (typename D, typename S0, typename S1, typename I0, AnyTile I1),
                   (D& dst, S0& src0, S1& src1, I0& src0Idx, I1& src1Idx), dst, src0, src1, src0Idx, src1Idx)
NPUVIZ_SIX_TILES(TCONCAT)
NPUVIZ_INSTRUCTION(TINTERLEAVE, (typename D, typename S), (D& dst1, D& dst0, S& src1, S& src0), dst1, dst0, src1, src0)
NPUVIZ_INSTRUCTION(TDEINTERLEAVE, (typename D, typename S), (D& dst1, D& dst0, S& src1, S& src0), dst1, dst0, src1, src0)
NPUVIZ_INSTRUCTION(TDEINTERLEAVE, (typename D, typename S), (D& dst1, D& dst0, S& src), dst1, dst0, src)

}  // namespace pto

// Gathering, scattering and sorting.
#pragma once

#include "forms.hpp"

namespace pto {

template <MaskPattern Pattern>
constexpr int GetTimesByMask() {
  return Pattern == MaskPattern::P1111 ? 1 : Pattern <= MaskPattern::P1010 ? 2 : 4;
}

NPUVIZ_FOUR_TILES(TGATHER)
NPUVIZ_INSTRUCTION(TGATHER,
                   (typename D, typename S, MaskPattern Pattern = MaskPattern::P1111, auto Axis = GatherAxis::GATHER_ROW),
                   (D& dst, S& src), dst, src, npuviz::Keyword{"maskPattern", Pattern}, npuviz::Keyword{"axis", Axis})
NPUVIZ_INSTRUCTION(TGATHER, (typename D, typename S, typename K, typename C, typename Tmp, CmpMode Mode),
                   (D& dst, S& src, K& thresholds, C& counts, Tmp& tmp, int offset), dst, src, thresholds, counts, tmp,
                   offset, npuviz::Keyword{"cmpMode", Mode})
NPUVIZ_THREE_TILES(TGATHERB)
NPUVIZ_THREE_TILES(TSCATTER)
NPUVIZ_INSTRUCTION(TSCATTER,
                   (MaskPattern Pattern = MaskPattern::P1111, auto Axis = ScatterAxis::SCATTER_ROW, typename D, typename S),
                   (D& dst, S& src), dst, src, npuviz::Keyword{"maskPattern", Pattern}, npuviz::Keyword{"axis", Axis})

NPUVIZ_INSTRUCTION(MGATHER,
                   (Coalesce Mode = Coalesce::Row, GatherOOB Oob = GatherOOB::Undefined, typename D, typename T, typename I),
                   (D& dst, T& table, I& indices), dst, table, indices, npuviz::Keyword{"mode", Mode},
                   npuviz::Keyword{"oob", Oob})

template <Coalesce Mode, GatherOOB Oob = GatherOOB::Undefined, GatherExec Exec = GatherExec::Scalar, typename D,
          typename T, typename I, typename Scratch, Events... E>
  requires(!Events<Scratch>)
NPUVIZ_KEPT
RecordEvent MGATHER(D& dst, T& table, I& indices, Scratch& scratch, E&... events) {
  (events.Wait(), ...);
  npuviz::issue("MGATHER", dst, table, indices, scratch, npuviz::Keyword{"mode", Coalesce::Elem},
                npuviz::Keyword{"oob", Oob}, npuviz::Keyword{"simt", Exec});
  return {};
}

// Whatever the ScatterConflict, the last of equal indices wins, which is one of the results that it allows.
NPUVIZ_INSTRUCTION(MSCATTER,
                   (Coalesce Mode = Coalesce::Row, ScatterAtomicOp Atomic = ScatterAtomicOp::None,
                    ScatterOOB Oob = ScatterOOB::Undefined, ScatterConflict = ScatterConflict::Last, typename T,
                    typename S, typename I),
                   (T& table, S& src, I& indices), table, src, indices, npuviz::Keyword{"mode", Mode},
                   npuviz::Keyword{"atomic", Atomic}, npuviz::Keyword{"oob", Oob})

// Kernels for A5 size their tiles with these.
#ifdef PTO_NPU_ARCH_A5
constexpr uint32_t BLOCK_SIZE = 32;
#define CCE_VL 256
#define PTO_DIV_ROUNDUP(value, unit) (((value) + (unit) - 1) / (unit))
#define PTO_CEIL(value, unit) (PTO_DIV_ROUNDUP(value, unit) * (unit))
#endif

NPUVIZ_THREE_TILES(TSORT32)
NPUVIZ_FOUR_TILES(TSORT32)

struct MrgSortExecutedNumList {
  uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3;
};

template <typename... Lists>
constexpr uint32_t GETMRGSORTTMPSIZE() {
  return (Lists::Cols + ...);
}

NPUVIZ_INSTRUCTION(TMRGSORT, (typename D, typename S), (D& dst, S& src, uint32_t blockLen), dst, src, blockLen)

#define NPUVIZ_MERGE(Template, Parameters, ...)                                                                  \
  template <typename D, typename Tmp, NPUVIZ_LIST Template, bool Exhausted, Events... E> NPUVIZ_KEPT             \
  RecordEvent TMRGSORT(D& dst, MrgSortExecutedNumList& counts, Tmp& tmp, NPUVIZ_LIST Parameters, E&... events) { \
    (events.Wait(), ...);                                                                                        \
    if constexpr (Exhausted) counts = npuviz::ask<MrgSortExecutedNumList>("TMRGSORT counts", __VA_ARGS__);       \
    npuviz::issue("TMRGSORT", dst, tmp, __VA_ARGS__, npuviz::Keyword{"exhausted", Exhausted});                   \
    return {};                                                                                                   \
  }
NPUVIZ_MERGE((typename A, typename B), (A& a, B& b), a, b)
NPUVIZ_MERGE((typename A, typename B, typename C), (A& a, B& b, C& c), a, b, c)
NPUVIZ_MERGE((typename A, typename B, typename C, typename F), (A& a, B& b, C& c, F& f), a, b, c, f)
#undef NPUVIZ_MERGE

}  // namespace pto

// Forms that earlier versions of PTO had, and that public kernels still use. Each is given in today's terms.
#pragma once

#include "cce.hpp"
#include "control.hpp"
#include "matrix.hpp"
#include "vector.hpp"

namespace npuviz {

// The working space that instructions took from the end of UB, before they were given a tmp tile.
inline auto reserved_tile() {
  pto::Tile<pto::TileType::Vec, uint8_t, 1, 32> tile;
  if (!npuviz_is_auto()) tile.npuviz_assign(pto::TMP_UB_OFFSET);
  return tile;
}

constexpr bool NO_TMP = false;  // in place of that operand, for a form that needed no working space

template <typename Indices>
constexpr pto::Coalesce coalescing = Indices::Cols == 1 ? pto::Coalesce::Row : pto::Coalesce::Elem;

template <typename T>
using Given = std::type_identity_t<T>;  // only a call that spells out its template arguments matches

struct Ignored {
  Ignored(const auto&) {}
};

}  // namespace npuviz

namespace pto {

#define NPUVIZ_OLDER(Name, Template, Parameters, ...)      \
  template <NPUVIZ_LIST Template, Events... E>             \
  RecordEvent Name(NPUVIZ_LIST Parameters, E&... events) { \
    TSYNC(events...);                                      \
    __VA_ARGS__;                                           \
    return {};                                             \
  }

// With no tmp tile.
NPUVIZ_THREE_TILES(TGATHER)
NPUVIZ_INSTRUCTION(TREM, (typename D, typename S0, AnyTile S1), (D& dst, S0& src0, S1& src1), dst, src0, src1,
                   npuviz::NO_TMP)
NPUVIZ_INSTRUCTION(TREMS, (typename D, typename S), (D& dst, S& src, typename S::DType scalar), dst, src, scalar,
                   npuviz::NO_TMP)
NPUVIZ_OLDER(TSEL, (typename T, typename Mask), (T& dst, Mask& mask, T& src0, T& src1),
             npuviz::issue("TSEL", dst, mask, src0, src1, npuviz::reserved_tile()))

template <typename D, typename Mask, typename S, Events... E>
  requires(!std::is_same_v<D, Mask>)
RecordEvent TSELS(D& dst, Mask& mask, S& src, typename S::DType scalar, E&... events) {
  TSYNC(events...);
  npuviz::issue("TSELS", dst, mask, src, npuviz::reserved_tile(), scalar);
  return {};
}

// Before that, it chose one of two whole tiles.
NPUVIZ_OLDER(TSELS, (typename T), (T& dst, T& src0, T& src1, uint8_t selectMode), npuviz::WrittenAs as("TSELS");
             TMOV(dst, selectMode == 1 ? src0 : src1))

// With other template arguments.
NPUVIZ_OLDER(TTRI, (typename D, int Upper, int Diagonal), (D& dst), TTRI<D, Upper>(dst, Diagonal))
NPUVIZ_OLDER(THISTOGRAM, (bool High = true, typename D, typename S, typename I), (D& dst, S& src, I& idx),
             THISTOGRAM<High ? HistByte::BYTE_1 : HistByte::BYTE_0>(dst, src, idx))
NPUVIZ_OLDER(MGATHER, (GatherOOB Oob, typename D, typename T, typename I), (D& dst, T& table, I& indices),
             MGATHER<npuviz::coalescing<I>, Oob>(dst, table, indices))
NPUVIZ_OLDER(MSCATTER,
             (ScatterAtomicOp Atomic, ScatterOOB Oob = ScatterOOB::Undefined, typename T, typename S, typename I),
             (T& table, S& src, I& indices), MSCATTER<npuviz::coalescing<I>, Atomic, Oob>(table, src, indices))

// With the tiles' types as the first template arguments, where an option now is.
#define NPUVIZ_TYPED(Name)                                                                                          \
  NPUVIZ_OLDER(Name, (AnyTile D, typename S = D), (npuviz::Given<D>& dst, npuviz::Given<S>& src), Name(dst, src))
NPUVIZ_TYPED(TEXP) NPUVIZ_TYPED(TLOG) NPUVIZ_TYPED(TSQRT) NPUVIZ_TYPED(TRSQRT) NPUVIZ_TYPED(TRECIP)
#undef NPUVIZ_TYPED
NPUVIZ_OLDER(TFILLPAD, (AnyTile D, AnyTile S), (npuviz::Given<D>& dst, S& src), TFILLPAD(dst, src))
NPUVIZ_OLDER(TDIV, (AnyTile D, typename S0, typename S1), (npuviz::Given<D>& dst, S0& src0, S1& src1),
             TDIV(dst, src0, src1))
NPUVIZ_OLDER(TREM, (AnyTile D, typename S0, typename S1, AnyTile Tmp),
             (npuviz::Given<D>& dst, S0& src0, S1& src1, Tmp& tmp), TREM(dst, src0, src1, tmp))
NPUVIZ_OLDER(TDIVS, (AnyTile D, typename S), (npuviz::Given<D>& dst, S& src, typename S::DType scalar),
             TDIVS(dst, src, scalar))
NPUVIZ_OLDER(TCVT, (AnyTile D, typename S), (npuviz::Given<D>& dst, S& src, RoundMode mode), TCVT(dst, src, mode))
NPUVIZ_OLDER(TCVT, (AnyTile D, typename S), (npuviz::Given<D>& dst, S& src, RoundMode mode, SaturationMode saturation),
             TCVT(dst, src, mode, saturation))

// Under other names.
#define NPUVIZ_RENAMED(Old, Name)                                                                           \
  NPUVIZ_OLDER(Old, (typename S, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL), (S& src), Name<S, Mode>(src))
NPUVIZ_RENAMED(TSETFMATRIX, SETFMATRIX)
NPUVIZ_RENAMED(TSET_IMG2COL_PADDING, SET_IMG2COL_PADDING)
NPUVIZ_RENAMED(TSET_IMG2COL_RPT, SET_IMG2COL_RPT)
#undef NPUVIZ_RENAMED
NPUVIZ_OLDER(TInterleave, (typename D, typename S), (D& dst1, D& dst0, S& src1, S& src0),
             TINTERLEAVE(dst1, dst0, src1, src0))
NPUVIZ_OLDER(TDeInterleave, (typename D, typename S), (D& dst1, D& dst0, S& src1, S& src0),
             TDEINTERLEAVE(dst1, dst0, src1, src0))
NPUVIZ_OLDER(TDeInterleave, (typename D, typename S), (D& dst1, D& dst0, S& src), TDEINTERLEAVE(dst1, dst0, src))

#define NPUVIZ_SET_ROUNDING(Name)                                                       \
  template <bool Enable, RoundMode Mode = RoundMode::CAST_ROUND, Events... E>           \
  RecordEvent Name(E&... events) {                                                      \
    TSYNC(events...);                                                                   \
    npuviz::tf32_rounding = Enable ? int(Mode) : 0;                                     \
    return {};                                                                          \
  }
NPUVIZ_SET_ROUNDING(TSETHF32MODE)
NPUVIZ_SET_ROUNDING(TSETTF32MODE)
#undef NPUVIZ_SET_ROUNDING

#undef NPUVIZ_OLDER

template <typename D, typename S, typename C, typename Tmp, CmpMode Mode, int Offset>
RecordEvent TGATHER(D&, npuviz::Ignored, typename S::DType, npuviz::Ignored, npuviz::Ignored, auto&...) {
  npuviz_refuse("the older TGATHER that compares with one scalar");
}

// The barrier in software, with the tiles through which it reached its workspace.
constexpr int32_t SYNCALL_SOFT_SLOT_INT32 = 8;

template <SyncAllMode Mode, SyncCoreType Cores = SyncCoreType::AIVOnly, typename Workspace, AnyTile Staging>
void SYNCALL(Workspace& workspace, Staging&, int32_t used_cores = 0) {
  SYNCALL<Mode, Staging::Loc == TileType::Mat ? SyncCoreType::AICOnly : Cores>(workspace, used_cores);
}

template <SyncAllMode Mode, SyncCoreType Cores = SyncCoreType::Mix, typename Workspace, AnyTile Ub, AnyTile L1>
void SYNCALL(Workspace& workspace, Ub&, L1&, int32_t used_cores = 0) {
  SYNCALL<Mode, Cores>(workspace, used_cores);
}

// The inside of TMOV between Vec tiles, which kernels call with addresses. It copies whole blocks.
template <typename D, typename S, unsigned Block, unsigned SrcStride, unsigned DstStride>
void TCopy(typename D::DType* dst, typename S::DType* src, uint64_t rows, uint64_t cols) {
  static_assert(sizeof(*dst) == sizeof(*src), "TCopy needs elements of one size");
  const bool is_whole = (D::Cols == S::Cols || D::Rows == 1) && (D::Cols == D::ValidCol || D::Cols == cols);
  const auto blocks = [](uint64_t count) { return CeilDivision(count * sizeof(*src), BLOCK_BYTE_SIZE); };
  const int length = blocks(is_whole ? rows * D::Cols : cols);
  npuviz::WrittenAs as("TCopy");
  if (!rows || !cols) return;
  if (is_whole) copy_ubuf_to_ubuf(dst, src, 0, 1, length, 0, 0);
  else copy_ubuf_to_ubuf(dst, src, 0, rows, length, blocks(SrcStride) - length, blocks(DstStride) - length);
}

}  // namespace pto

// The template arguments of a Matmul: its operands' types, and a tiling that is fixed when it is compiled.
#pragma once

#include "../cube_tiling.hpp"
#include "../tensors.hpp"
#include "config.hpp"

// The fields of TCubeTiling that a constant tiling can fix, in the vendor's order.
#define NPUVIZ_CONSTANT_TILING_FIELDS(X)                                                                              \
  X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) X(baseN) X(baseK)        \
  X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) X(iterateOrder) X(shareMode) X(shareL1Size)        \
  X(shareL0CSize) X(shareUbSize) X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C) \
  X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) X(ALayoutInfoD) X(BLayoutInfoB) X(BLayoutInfoS)     \
  X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD) X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG)    \
  X(CLayoutInfoS2) X(BatchNum) X(mxTypePara)

// A field that is -1 is left to the tiling that the kernel is given.
struct MatmulApiStaticTiling {
#define NPUVIZ_FIELD(name) int32_t name = -1;
  NPUVIZ_CONSTANT_TILING_FIELDS(NPUVIZ_FIELD)
#undef NPUVIZ_FIELD
  MatmulConfig cfg = CFG_NORM;

  void npuviz_apply(TCubeTiling& tiling) const {
#define NPUVIZ_FIELD(name) if (name != -1) tiling.name = name;
    NPUVIZ_CONSTANT_TILING_FIELDS(NPUVIZ_FIELD)
#undef NPUVIZ_FIELD
  }
};
#undef NPUVIZ_CONSTANT_TILING_FIELDS

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
  using T = TYPE;
  static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
  static constexpr CubeFormat format = FORMAT;
  static constexpr LayoutMode layout = LAYOUT;
  static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
};

template <auto DataCopyOut = nullptr, auto CopyA1 = nullptr, auto CopyB1 = nullptr>
struct MatmulCallBackFunc {
  static constexpr bool npuviz_has_any = DataCopyOut != nullptr || CopyA1 != nullptr || CopyB1 != nullptr;
};

// The type in which the cube adds up products of T.
template <typename T>
struct GetMmDstType {
  using Type = std::conditional_t<npuviz::is_real<T>, float, int32_t>;
};

// These two policies differ only in how they use L1.
namespace Impl::Detail {
template <const auto& MM_CFG, typename...>
struct MatmulPolicy {};
template <const auto& MM_CFG, typename...>
struct NBuffer33MatmulPolicy {};
}  // namespace Impl::Detail

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// This gives a consistent tiling, though not always the steps in L1 that the vendor's would choose.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& mmCFG, int32_t l1Size = PTO_CBUF_SIZE_BYTES) {
  MatmulApiStaticTiling tiling{.cfg = mmCFG};
  if (!mmCFG.basicM || !mmCFG.basicN || !mmCFG.basicK) return tiling;
  tiling.baseM = mmCFG.basicM, tiling.baseN = mmCFG.basicN, tiling.baseK = mmCFG.basicK;
  const int32_t a_bytes = tiling.baseM * tiling.baseK * npuviz::element_bits<typename A_TYPE::T> / 8;
  const int32_t b_bytes = tiling.baseN * tiling.baseK * npuviz::element_bits<typename B_TYPE::T> / 8;
  tiling.dbL0A = 2 * a_bytes <= PTO_L0A_SIZE_BYTES ? 2 : 1;
  tiling.dbL0B = 2 * b_bytes <= PTO_L0B_SIZE_BYTES ? 2 : 1;
  tiling.isBias = mmCFG.enableSetBias;
  if (!mmCFG.singleCoreM || !mmCFG.singleCoreN || !mmCFG.singleCoreK) return tiling;

  tiling.M = tiling.singleCoreM = mmCFG.singleCoreM;
  tiling.N = tiling.singleCoreN = mmCFG.singleCoreN;
  tiling.Ka = tiling.Kb = tiling.singleCoreK = mmCFG.singleCoreK;
  const int32_t along_k = (tiling.Ka + tiling.baseK - 1) / tiling.baseK, fitting = l1Size / (2 * (a_bytes + b_bytes));
  tiling.stepKa = tiling.stepKb = along_k < fitting ? along_k : fitting > 0 ? fitting : 1;
  tiling.depthA1 = tiling.depthB1 = 2 * tiling.stepKa;
  tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
  tiling.iterateOrder = 0;
  return tiling;
}

}  // namespace AscendC

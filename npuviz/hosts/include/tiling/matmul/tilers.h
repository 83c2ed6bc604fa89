// The classes that make a TCubeTiling. Their setters give 0, or -1 for a value that the vendor's would not take.
#pragma once

#include "../tiling_structs.h"
#include "split.h"
#include "types.h"

namespace matmul_tiling {

class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() : MatmulApiTilingBase(platform_ascendc::PlatformAscendC(nullptr)) {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
    using Memory = platform_ascendc::CoreMemType;
    const auto size = [&](Memory memory) {
      uint64_t size_bytes = 0;
      platform.GetCoreMemSize(memory, size_bytes);
      return int64_t(size_bytes);
    };
    problem_.rooms = {size(Memory::L1),   size(Memory::L0_C), size(Memory::UB),
                      size(Memory::L0_A), size(Memory::L0_B), size(Memory::BT)};
  }
  explicit MatmulApiTilingBase(const PlatformInfo& platform) : MatmulApiTilingBase() {
    problem_.rooms = {int64_t(platform.l1Size),  int64_t(platform.l0CSize), int64_t(platform.ubSize),
                      int64_t(platform.l0ASize), int64_t(platform.l0BSize), problem_.rooms.bias_table};
  }
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition, CubeFormat, DataType dataType, bool isTrans = false) {
    problem_.a_bits = bits_of(dataType);
    problem_.k.unit = unit_of(problem_.a_bits);
    problem_.m.unit = isTrans ? unit_of(problem_.a_bits) : C0_SIZE;
    return 0;
  }
  int32_t SetBType(TPosition, CubeFormat, DataType dataType, bool isTrans = false) {
    problem_.b_bits = bits_of(dataType), transposes_b_ = isTrans;
    return 0;
  }
  int32_t SetCType(TPosition pos, CubeFormat, DataType dataType) {
    problem_.c_bits = bits_of(dataType);
    problem_.gives_to_ub = pos == TPosition::VECIN || pos == TPosition::VECOUT || pos == TPosition::VECCALC;
    return 0;
  }
  int32_t EnableBias(bool isBias = false) {
    problem_.has_bias = isBias;
    return 0;
  }
  int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }

  int32_t SetShape(int32_t m, int32_t n, int32_t k) {
    problem_.m.extent = m, problem_.n.extent = n, problem_.k.extent = k;
    return 0;
  }
  int32_t SetOrgShape(int32_t orgM, int32_t orgN, int32_t orgK) { return SetOrgShape(orgM, orgN, orgK, orgK); }
  int32_t SetOrgShape(int32_t orgM, int32_t orgN, int32_t orgKa, int32_t orgKb) {
    tiling_.M = orgM, tiling_.N = orgN, tiling_.Ka = orgKa, tiling_.Kb = orgKb;
    return 0;
  }

  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    tiling_.ALayoutInfoB = b, tiling_.ALayoutInfoS = s, tiling_.ALayoutInfoN = n;
    tiling_.ALayoutInfoG = g, tiling_.ALayoutInfoD = d;
    return 0;
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    tiling_.BLayoutInfoB = b, tiling_.BLayoutInfoS = s, tiling_.BLayoutInfoN = n;
    tiling_.BLayoutInfoG = g, tiling_.BLayoutInfoD = d;
    return 0;
  }
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    tiling_.CLayoutInfoB = b, tiling_.CLayoutInfoS1 = s, tiling_.CLayoutInfoN = n;
    tiling_.CLayoutInfoG = g, tiling_.CLayoutInfoS2 = d;
    return 0;
  }
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
    if (std::min({batchA, batchB, m, n, k}) <= 0) return -1;
    is_normal_batch_ = true;
    SetALayout(batchA, m, 1, 1, k);
    SetBLayout(batchB, n, 1, 1, k);
    return SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
  }
  int32_t SetBatchNum(int32_t batch) {
    if (batch <= 0) return -1;
    tiling_.BatchNum = batch;
    return 0;
  }

  int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1) {
    const bool is_taken = fix(problem_.m, baseM, C0_SIZE) && fix(problem_.n, baseN, C0_SIZE) &&
                          fix(problem_.k, baseK, C0_BYTE_SIZE * BITS_PER_BYTE / problem_.a_bits);
    return is_taken ? 0 : -1;
  }
  int32_t SetSplitRange(int32_t maxBaseM = -1, int32_t maxBaseN = -1, int32_t maxBaseK = -1, int32_t minBaseM = -1,
                        int32_t minBaseN = -1, int32_t minBaseK = -1) {
    problem_.m.most_base = maxBaseM, problem_.n.most_base = maxBaseN, problem_.k.most_base = maxBaseK;
    problem_.m.least_base = minBaseM, problem_.n.least_base = minBaseN, problem_.k.least_base = minBaseK;
    return 0;
  }
  // A buffer can only be made smaller, and -1 leaves it.
  int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1) {
    npuviz::splitting::Rooms rooms = problem_.rooms;
    const bool is_taken = shrink(rooms.l1, l1Size) && shrink(rooms.l0c, l0CSize) && shrink(rooms.ub, ubSize) &&
                          shrink(rooms.bias_table, btSize);
    if (is_taken) problem_.rooms = rooms;
    return is_taken ? 0 : -1;
  }
  int32_t SetTraverse(MatrixTraverse traverse) {
    tiling_.iterateOrder = traverse == MatrixTraverse::FIRSTN;
    return 0;
  }
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    if (params.traverse != MatrixTraverse::NOSET) SetTraverse(params.traverse);
  }
  void SetMatmulConfigParams(int32_t = 1, bool = false, ScheduleType = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse traverse = MatrixTraverse::NOSET, bool = false) {
    if (traverse != MatrixTraverse::NOSET) SetTraverse(traverse);
  }

  // Our split does not depend on these.
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  bool EnableL1BankConflictOptimise() { return false; }  // only A5 has it
  __attribute__((unavailable("npuviz does not model it"))) int32_t SetSparse(bool = false);

  int32_t GetBaseM() const { return tiling_.baseM ? tiling_.baseM : problem_.m.base; }
  int32_t GetBaseN() const { return tiling_.baseN ? tiling_.baseN : problem_.n.base; }
  int32_t GetBaseK() const { return tiling_.baseK ? tiling_.baseK : problem_.k.base; }

  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    settle(tiling_.M, problem_.m);
    settle(tiling_.N, problem_.n);
    settle(tiling_.Ka, problem_.k);
    settle(tiling_.Kb, problem_.k);
    problem_.n.unit = std::max(unit_of(problem_.c_bits), transposes_b_ ? C0_SIZE : unit_of(problem_.b_bits));
    if (!npuviz::splitting::split(problem_, tiling_) || !batch_fits()) return -1;
    tiling_.isBias = problem_.has_bias;
    tiling_.batchM = tiling_.batchN = tiling_.singleBatchM = tiling_.singleBatchN = 1;
    tiling = tiling_;
    return 0;
  }

 protected:
  npuviz::splitting::Problem problem_;
  AscendC::tiling::TCubeTiling tiling_;

 private:
  static int64_t bits_of(DataType type) {
    if (type == DataType::DT_INT4) return 4;
    if (type == DataType::DT_INT8 || type == DataType::DT_UINT8) return 8;
    return type == DataType::DT_FLOAT || type == DataType::DT_INT32 ? 32 : 16;
  }
  static int64_t unit_of(int64_t bits) { return std::max<int64_t>(C0_SIZE, C0_BYTE_SIZE * BITS_PER_BYTE / bits); }

  static bool fix(npuviz::splitting::Axis& axis, int32_t base, int64_t unit) {
    if (base == -1) return true;
    if (base <= 0 || base % unit) return false;
    axis.base = base;
    return true;
  }
  static bool shrink(int64_t& room, int32_t size) {
    if (size < -1 || size > room) return false;
    if (size != -1) room = size;
    return true;
  }
  // Either of the two shapes stands in for the other.
  static void settle(int32_t& whole, npuviz::splitting::Axis& axis) {
    if (whole <= 0) whole = axis.extent;
    if (axis.extent == npuviz::splitting::OPEN) axis.extent = whole;
  }

  // Except in the layout NORMAL, the vendor's code needs a whole batch in L1.
  bool batch_fits() const {
    const int64_t elements = int64_t(tiling_.singleCoreM + tiling_.singleCoreN) * tiling_.singleCoreK;
    return is_normal_batch_ || elements * tiling_.BatchNum * problem_.a_bits / BITS_PER_BYTE <= problem_.rooms.l1;
  }

  bool transposes_b_ = false, is_normal_batch_ = false;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t dim) {
    problem_.cores = dim;
    return 0;
  }
  int32_t SetSingleShape(int32_t singleM = -1, int32_t singleN = -1, int32_t singleK = -1) {
    if (singleM > 0) problem_.m.single = singleM;
    if (singleN > 0) problem_.n.single = singleN;
    if (singleK > 0) problem_.k.single = singleK;
    return 0;
  }
  int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                         int32_t minK = -1) {
    problem_.m.most_single = maxM, problem_.n.most_single = maxN, problem_.k.most_single = maxK;
    problem_.m.least_single = minM, problem_.n.least_single = minN, problem_.k.least_single = minK;
    return 0;
  }
  int32_t SetAlignSplit(int32_t alignM, int32_t alignN, int32_t alignK) {
    if (alignM > 0) problem_.m.single_unit = alignM;
    if (alignN > 0) problem_.n.single_unit = alignN;
    if (alignK > 0) problem_.k.single_unit = alignK;
    return 0;
  }
  void EnableMultiCoreSplitK(bool flag) { problem_.splits_k = flag; }
  void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }

  int32_t GetSingleShape(int32_t& shapeM, int32_t& shapeN, int32_t& shapeK) const {
    shapeM = tiling_.singleCoreM, shapeN = tiling_.singleCoreN, shapeK = tiling_.singleCoreK;
    return 0;
  }
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) const {
    if (!tiling_.usedCoreNum) return -1;
    dim = tiling_.usedCoreNum;
    mDim = npuviz::splitting::parts(problem_.m.extent, tiling_.singleCoreM);
    nDim = npuviz::splitting::parts(problem_.n.extent, tiling_.singleCoreN);
    return 0;
  }
};

// It tiles for one core, as MatmulApiTiling does.
class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN) const {
    if (!tiling_.usedCoreNum) return -1;
    dim = batchCoreM = batchCoreN = 1;
    mDim = npuviz::splitting::parts(tiling_.M, tiling_.singleCoreM);
    nDim = npuviz::splitting::parts(tiling_.N, tiling_.singleCoreN);
    return 0;
  }
};

}  // namespace matmul_tiling

#define NPUVIZ_BUFFER_SIZES(Name)                                                                             \
  inline int32_t Name(const AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& size) { \
    size.l1Size = std::max(size.l1Size, tiling.shareL1Size);                                                  \
    size.l0cSize = std::max(size.l0cSize, tiling.shareL0CSize);                                               \
    size.ubSize = std::max(size.ubSize, tiling.shareUbSize);                                                  \
    return 0;                                                                                                 \
  }
NPUVIZ_BUFFER_SIZES(MatmulGetTmpBufSize)
NPUVIZ_BUFFER_SIZES(MatmulGetTmpBufSizeV2)
NPUVIZ_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSize)
NPUVIZ_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSizeV2)
NPUVIZ_BUFFER_SIZES(BatchMatmulGetTmpBufSize)
NPUVIZ_BUFFER_SIZES(BatchMatmulGetTmpBufSizeV2)
#undef NPUVIZ_BUFFER_SIZES

// The same structs as an operator's tiling data holds them, with `get_`, `set_` and `SaveToBuffer`.
// Each derives from the plain struct, so one tiling function takes both.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "../register/tilingdata_base.h"

#define NPUVIZ_FIELD(name)                                              \
  void set_##name(decltype(name) npuviz_value) { name = npuviz_value; } \
  decltype(name) get_##name() const { return name; }

#define NPUVIZ_HOST_FORM(Name, fields)                                   \
  struct Name : AscendC::tiling::Name {                                  \
    size_t GetDataSize() const { return sizeof *this; }                  \
    void SaveToBuffer(void* pdata, size_t capacity) const {              \
      ::npuviz::save_tiling(#Name, this, sizeof *this, pdata, capacity); \
    }                                                                    \
    fields(NPUVIZ_FIELD)                                                 \
  };

#define NPUVIZ_CUBE_FIELDS(X)                                                                                        \
  X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) X(baseN) X(baseK)       \
  X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) X(iterateOrder) X(shareMode) X(shareL1Size)       \
  X(shareL0CSize) X(shareUbSize) X(batchM) X(batchN) X(singleBatchM) X(singleBatchN) X(stepKa) X(stepKb)             \
  X(depthAL1CacheUB) X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C) X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN)   \
  X(ALayoutInfoG) X(ALayoutInfoD) X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD)    \
  X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) X(CLayoutInfoS2) X(BatchNum) X(mxTypePara)
#define NPUVIZ_SOFTMAX_FIELDS(X)                                                                                \
  X(srcM) X(srcK) X(srcSize) X(outMaxM) X(outMaxK) X(outMaxSize) X(splitM) X(splitK) X(splitSize) X(reduceM)    \
  X(reduceK) X(reduceSize) X(rangeM) X(tailM) X(tailSplitSize) X(tailReduceSize)

// Our functions fill only the shapes of the others. A host that asks for any other field does not compile.
#define NPUVIZ_NORM_FIELDS(X) X(bLength) X(sLength) X(hLength) X(originalHLength)
#define NPUVIZ_SEPARATE_FIELDS(X) X(aLength) X(rLength)
#define NPUVIZ_BATCH_NORM_FIELDS(X) X(originalBLength) X(meanVarSize)
#define NPUVIZ_GROUP_NORM_FIELDS(X) X(n) X(c) X(hw) X(g) X(d)
#define NPUVIZ_UNPAD_FIELDS(X) X(srcHeight) X(srcWidth)
#define NPUVIZ_PAD_FIELDS(X) X(srcHeight) X(srcWidth) X(srcOriWidth)
#define NPUVIZ_TOPK_FIELDS(X) X(tmpLocalSize) X(allDataSize)
#define NPUVIZ_TRANSPOSE_FIELDS(X) X(param0) X(param1) X(param2) X(param3)

namespace optiling {
NPUVIZ_HOST_FORM(TCubeTiling, NPUVIZ_CUBE_FIELDS)
NPUVIZ_HOST_FORM(SoftMaxTiling, NPUVIZ_SOFTMAX_FIELDS)
NPUVIZ_HOST_FORM(LogSoftMaxTiling, NPUVIZ_SOFTMAX_FIELDS)
NPUVIZ_HOST_FORM(LayerNormTiling, NPUVIZ_NORM_FIELDS)
NPUVIZ_HOST_FORM(LayerNormGradTiling, NPUVIZ_NORM_FIELDS)
NPUVIZ_HOST_FORM(LayerNormGradBetaTiling, NPUVIZ_NORM_FIELDS)
NPUVIZ_HOST_FORM(RmsNormTiling, NPUVIZ_NORM_FIELDS)
NPUVIZ_HOST_FORM(DeepNormTiling, NPUVIZ_NORM_FIELDS)
NPUVIZ_HOST_FORM(LayerNormSeparateTiling, NPUVIZ_SEPARATE_FIELDS)
NPUVIZ_HOST_FORM(BatchNormTiling, NPUVIZ_BATCH_NORM_FIELDS)
NPUVIZ_HOST_FORM(GroupNormTiling, NPUVIZ_GROUP_NORM_FIELDS)
NPUVIZ_HOST_FORM(UnPadTiling, NPUVIZ_UNPAD_FIELDS)
NPUVIZ_HOST_FORM(PadTiling, NPUVIZ_PAD_FIELDS)
NPUVIZ_HOST_FORM(TopkTiling, NPUVIZ_TOPK_FIELDS)
NPUVIZ_HOST_FORM(ConfusionTransposeTiling, NPUVIZ_TRANSPOSE_FIELDS)
}  // namespace optiling

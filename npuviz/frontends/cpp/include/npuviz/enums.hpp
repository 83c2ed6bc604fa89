// PTO's enumerations and constants. operands.py and the instruction table rely on the order of their members.
#pragma once

#include <cstdint>

namespace pto {

constexpr int DYNAMIC = -1;

enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight, Ctrl };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class Layout {
  ND, DN, NZ, SCALE, MX_A_ND, MX_A_DN, MX_A_ZZ, MX_B_ND, MX_B_DN, MX_B_NN, HIF4_A_ZZ, HIF4_B_NN,
  NC1HWC0, GNC1HWC0, NCHW, GNCHW, NHWC, NDC1HWC0, NCDHW, FRACTAL_Z, FRACTAL_Z_S16S8, FRACTAL_Z_3D, MAX
};
enum class PadValue : uint64_t { Null, Zero, Max, Min, CustomBase = 1ULL << 32 };
enum class CompactMode { Null, Normal, RowPlusOne, RowAlignedPadding };
enum class AtomicType : uint8_t { AtomicNone, AtomicAdd };
enum class ReluPreMode : uint8_t { NoRelu, NormalRelu };
enum class STPhase : uint8_t { Unspecified, Partial = 2, Final };
enum class AccPhase : uint8_t { Unspecified, Unknown = 0, Partial = 2, Final };
enum class AccToVecMode : uint8_t { SingleModeVec0, SingleModeVec1, DualModeSplitM, DualModeSplitN };
enum class TInsertMode : uint8_t { SPLIT2 = 2, SPLIT4 };
enum class TCopyMode : uint8_t { SHALLOW_COPY, DEEP_COPY };
enum class SetFmatrixMode { FMATRIX_A_AUTO, FMATRIX_B_AUTO, FMATRIX_A_MANUAL, FMATRIX_B_MANUAL };
enum class TileLayoutCustom : uint8_t { ND, DN, NZ, ZN, ZZ, NONE };

namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}

namespace TileConfig {
constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16, fixedMxRowSize = 16, fixedMxColSize = 2;
constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
}  // namespace TileConfig

constexpr int BLOCK_BYTE_SIZE = 32, C0_SIZE_BYTE = 32, REPEAT_BYTE = 256, REPEAT_MAX = 255;
constexpr int BLOCK_LEN = 16, FRACTAL_NZ_ROW = 16, CUBE_BLOCK_SIZE = 512;
constexpr uint32_t TMP_UB_OFFSET = 184 * 1024, TMP_UB_SIZE = 8 * 1024;
constexpr int FIXP_BURST_UNIT_LEN = 64, REPEAT_STRIDE_MAX = 255, FRACTAL_ZZ_ROW = 16, ACC_C0_SIZE = 16;
constexpr int MX_COL_LEN = 2, MX_ROW_LEN = 16, MX_BLOCK_SIZE = 32, MAD_MODE_BIT = 46, MAD_ROUND_MODE_BIT = 47;
constexpr uint32_t SHIFT_BLOCK_LEN = 4, SHIFT_BLOCK_BYTE = 5, SHIFT_FRACTAL_BYTE = 9, B4_C0_SIZE = 64;
constexpr uint64_t BLOCK_MAX_PER_REPEAT = 8, MASK_LEN = 64;
constexpr int NUM_1 = 1, NUM_4 = 4, NUM_8 = 8, NUM_12 = 12, NUM_16 = 16, NUM_32 = 32, NUM_64 = 64, NUM_77 = 77;
constexpr int NUM_96 = 96, NUM_128 = 128, NUM_256 = 256, NUM_512 = 512;

constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit ? (value + unit - 1) / unit : 0; }
constexpr uint32_t CeilAlignment(uint32_t value, uint32_t unit) { return unit ? (value + unit - 1) / unit * unit : 0; }

}  // namespace pto

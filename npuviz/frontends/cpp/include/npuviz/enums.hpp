// PTO's enumerations and constants. decode.py and the instruction table rely on the order of their members.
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

namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}

namespace TileConfig {
constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16;
constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
}  // namespace TileConfig

constexpr int BLOCK_BYTE_SIZE = 32, C0_SIZE_BYTE = 32, REPEAT_BYTE = 256, REPEAT_MAX = 255;
constexpr int BLOCK_LEN = 16, FRACTAL_NZ_ROW = 16, CUBE_BLOCK_SIZE = 512;
constexpr uint32_t TMP_UB_OFFSET = 184 * 1024, TMP_UB_SIZE = 8 * 1024;

}  // namespace pto

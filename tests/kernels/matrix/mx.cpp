// A5's MX formats.
#include <pto/pto-inst.hpp>

using namespace pto;

constexpr int M = 32, K = 128, N = 64, GROUPS = K / 32;

template <typename T, int Rows, int Cols, Layout L = Layout::ND>
using Matrix = GlobalTensor<T, TileShape2D<T, Rows, Cols, L>, BaseShape2D<T, Rows, Cols, L>, L>;
template <typename T, int Rows, int Cols>
using Boxes = Tile<TileType::Mat, T, Rows, Cols, BLayout::ColMajor, Rows, Cols, SLayout::RowMajor>;
using Scale = float8_e8m0_t;

// Gives twice the product.
template <typename T, Layout LeftLayout, Layout RightLayout>
__global__ AICORE void multiply(__gm__ T* a, __gm__ Scale* aScales, __gm__ T* b, __gm__ Scale* bScales,
                                __gm__ float* out) {
  Boxes<T, M, K> aMat;
  Boxes<T, K, N> bMat;
  Tile<TileType::Mat, Scale, M, GROUPS, BLayout::RowMajor, M, GROUPS, SLayout::RowMajor, 32> aScaleMat;
  Tile<TileType::Mat, Scale, GROUPS, N, BLayout::ColMajor, GROUPS, N, SLayout::ColMajor, 32> bScaleMat;
  TileLeft<T, M, K> left;
  TileRight<T, K, N> right;
  TileLeftScale<Scale, M, GROUPS> leftScales;
  TileRightScale<Scale, GROUPS, N> rightScales;
  TileAcc<float, M, N> sum;
  TASSIGN(aMat, 0);
  TASSIGN(bMat, 0x4000);
  TASSIGN(aScaleMat, 0x8000);
  TASSIGN(bScaleMat, 0x9000);
  TASSIGN(left, 0x1000);
  TASSIGN(right, 0x2000);
  TASSIGN(sum, 0);
  TASSIGN(leftScales, GetScaleAddr(left.data()));
  TGET_SCALE_ADDR(rightScales, right);

  Matrix<T, M, K> aGlobal(a);
  Matrix<T, K, N> bGlobal(b);
  Matrix<Scale, M, GROUPS, LeftLayout> aScaleGlobal(aScales);
  using RightShape = TileShape2D<Scale, DYNAMIC, DYNAMIC, RightLayout>;
  using RightStride = BaseShape2D<Scale, DYNAMIC, DYNAMIC, RightLayout>;
  GlobalTensor<Scale, RightShape, RightStride, RightLayout> bScaleGlobal(bScales, {GROUPS, N}, {GROUPS, N});
  Matrix<float, M, N> outGlobal(out);

  TLOAD(aMat, aGlobal);
  TLOAD(bMat, bGlobal);
  TLOAD(aScaleMat, aScaleGlobal);
  TLOAD(bScaleMat, bScaleGlobal);
  set_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_MTE1, EVENT_ID0);
  TMOV(left, aMat);
  TMOV(right, bMat);
  TMOV(leftScales, aScaleMat);
  TMOV(rightScales, bScaleMat);
  set_flag(PIPE_MTE1, PIPE_M, EVENT_ID0);
  wait_flag(PIPE_MTE1, PIPE_M, EVENT_ID0);
  TMATMUL_MX(sum, left, leftScales, right, rightScales);
  pipe_barrier(PIPE_M);
  TMATMUL_MX(sum, sum, left, leftScales, right, rightScales);
  set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
  wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
  TSTORE(outGlobal, sum);
}

// Quantises with a scale for each 32 elements of a column.
__global__ AICORE void quantise(__gm__ half* x, __gm__ float4_e2m1x2_t* out, __gm__ Scale* scales) {
  Tile<TileType::Vec, half, 64, 64> numbers;
  Tile<TileType::Vec, float4_e2m1x2_t, 64, 64> elements;
  Tile<TileType::Vec, Scale, 2, 64> exponents;
  Tile<TileType::Vec, half, 2, 64> largest, factors;
  TASSIGN(numbers, 0);
  TASSIGN(elements, 0x2000);
  TASSIGN(exponents, 0x3000);
  TASSIGN(largest, 0x3100);
  TASSIGN(factors, 0x3200);
  Matrix<half, 64, 64> xGlobal(x);
  Matrix<float4_e2m1x2_t, 64, 64> outGlobal(out);
  Matrix<Scale, 2, 64> scaleGlobal(scales);

  TLOAD(numbers, xGlobal);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  TQUANT<0, MxQuantAlg::NvMxFp4E2M1>(elements, numbers, &exponents, &largest, &factors);
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  TSTORE(outGlobal, elements);
  TSTORE(scaleGlobal, exponents);
}

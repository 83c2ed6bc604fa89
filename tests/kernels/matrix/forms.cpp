// Each kernel uses one group of overloads. test_matrix_cpp.py has the expected results.
#include <pto/pto-inst.hpp>

using namespace pto;

template <typename T, int R, int C>
using Matrix = GlobalTensor<T, TileShape2D<T, R, C>, BaseShape2D<T, R, C>>;
template <typename T, int R, int C>
using Boxed = Tile<TileType::Mat, T, R, C, BLayout::ColMajor, R, C, SLayout::RowMajor>;

AICORE void settle() { pipe_barrier(PIPE_ALL); }

template <typename TileData>
AICORE TileData at(int address) {
  TileData tile;
  TASSIGN(tile, address);
  return tile;
}

template <typename TileData, typename T>
AICORE TileData load(T* data, int address) {
  auto tile = at<TileData>(address);
  Matrix<T, TileData::Rows, TileData::Cols> tensor(data);
  TLOAD(tile, tensor);
  settle();
  return tile;
}

// Copies one row through L1 to a Bias or Scaling tile.
template <TileType Type, typename T>
AICORE auto table(T* data) {
  auto row = load<Tile<TileType::Mat, T, 1, 32>>(data, 0x8000);
  auto result = at<Tile<Type, T, 1, 32>>(0);
  TMOV(result, row);
  settle();
  return result;
}

template <typename T>
struct Operands {
  TileLeft<T, 32, 32> left = at<decltype(left)>(0);
  TileRight<T, 32, 32> right = at<decltype(right)>(0);
  AICORE Operands(T* a, T* b) {
    auto x = load<Boxed<T, 32, 32>>(a, 0), y = load<Boxed<T, 32, 32>>(b, 0x4000);
    TMOV(left, x);
    TEXTRACT(right, y);
    settle();
  }
};

__global__ AICORE void quantise(int8_t* a, int8_t* b, int32_t* bias, uint64_t* words, half* out) {
  Operands<int8_t> in(a, b);
  auto acc = at<TileAcc<int32_t, 32, 32>>(0);
  auto biases = table<TileType::Bias>(bias);
  auto scales = table<TileType::Scaling>(words);
  TMATMUL_BIAS(acc, in.left, in.right, biases);
  settle();
  using Acc = decltype(acc);
  using Out = Matrix<half, 32, 32>;
  Out first(out), second(out + 1024), third(out + 2048);
  TSTORE<Acc, Out, AtomicType::AtomicAdd, ReluPreMode::NormalRelu>(first, acc, words[1]);
  TSTORE_FP(second, acc, scales);
  auto mat = at<Boxed<half, 32, 32>>(0x10000);
  auto part = at<Boxed<half, 16, 16>>(0x10800);
  TMOV<decltype(mat), Acc, ReluPreMode::NormalRelu>(mat, acc, words[1]);
  TEXTRACT_FP(part, acc, scales, 16, 16);
  settle();
  copy_cbuf_to_gm(third.data(), mat.data(), 0, 1, 80, 0, 0);
}

__global__ AICORE void take_turns(float* a, float* b, float* out) {
  Operands<float> in(a, b);
  auto acc = at<TileAcc<float, 32, 32>>(0);
  for (int round = 0; round < 2; ++round) {
    if (round) in.left.SetMadTF32Mode(RoundMode::CAST_RINT);
    TMATMUL<AccPhase::Partial>(acc, in.left, in.right);
    pipe_barrier(PIPE_M);
    TMATMUL_ACC<AccPhase::Final>(acc, in.left, in.right);
    Matrix<float, 32, 32> result(out + round * 1024);
    TSTORE<STPhase::Final>(result, acc);
  }
}

// A 3x3 convolution of a 4x4 map of 16 channels, with borders of 2.0.
__global__ AICORE void convolve(half* x, half* w, float* out) {
  GlobalTensor<half, Shape<1, 1, 4, 4, 16>, Stride<256, 256, 64, 16, 1>, Layout::NC1HWC0> map(x);
  GlobalTensor<half, Shape<1, 3, 3, 16, 16>, Stride<2304, 768, 256, 16, 1>, Layout::FRACTAL_Z> filter(w);
  ConvTile<TileType::Mat, half, 256, Layout::NC1HWC0, ConvTileShape<1, 1, DYNAMIC, 4, 16>> fmap(int64_t{4});
  ConvTile<TileType::Mat, half, 2304, Layout::FRACTAL_Z, ConvTileShape<1, 3, 3, 16, 16>> weights;
  TASSIGN(fmap, 0);
  TASSIGN<0x1000>(weights);
  TLOAD(fmap, map);
  TLOAD(weights, filter);
  settle();
  const uint8_t borders[] = {1, 1, 1, 1};
  fmap.SetFmapH(4), fmap.SetFmapW(4), fmap.SetFilterH(3), fmap.SetFilterW(3);
  fmap.SetChannelSize(16), fmap.SetPadListArray(borders), fmap.SetPadValue(2);
  SETFMATRIX(fmap);
  SET_IMG2COL_PADDING(fmap);
  auto left = at<TileLeft<half, 16, 144, DYNAMIC>>(0);
  left = decltype(left)(16);  // keeps its address
  auto right = at<TileRight<half, 144, 16>>(0);
  auto acc = at<TileAcc<float, 16, 16>>(0);
  TIMG2COL(left, fmap);
  TMOV(right, weights);
  settle();
  TMATMUL(acc, left, right);
  settle();
  Matrix<float, 16, 16> result(out);
  TSTORE(result, acc);
}

__global__ AICORE void windows(float* x, float* out) {
  using Padded = Tile<TileType::Vec, float, 1, 8, BLayout::RowMajor, 1, 3, SLayout::NoneBox, 512, PadValueCustom(-2.f)>;
  using Fractal = Tile<TileType::Vec, float, 16, 8, BLayout::ColMajor, 16, 8, SLayout::RowMajor>;
  static_assert(is_Nz_layout<Fractal>::value && GetTileOffset<Boxed<half, 32, 32>>(17, 18) == 512 + 17 * 16 + 2);
  auto whole = load<Tile<TileType::Vec, float, 32, 16>>(x, 0);
  auto padded = at<Padded>(0x1000);
  Matrix<float, 1, 3> three(x);
  TLOAD(padded, three);
  auto upper = at<Fractal>(0x2000), lower = at<Fractal>(0x2200);
  TEXTRACT(upper, lower, whole, 0, 8, 16, 0);
  settle();
  Tile<TileType::Vec, float, 1, 8> row;
  TRESHAPE(row, padded);
  TINSERT(whole, row, 31, 8);
  settle();
  Tile<TileType::Vec, float, 32, 16, BLayout::RowMajor, 1, 8> corner;
  TSUBVIEW(corner, whole, 31, 8);
  Matrix<float, 1, 8> first(out);
  TSTORE(first, corner);
  auto both = at<Tile<TileType::Vec, float, 32, 8>>(0x2000);
  Matrix<float, 32, 8> rest(out + 8);
  TSTORE(rest, both);
}

// On A5: half of a product goes to each vector core, and comes back through L1 to be multiplied again.
__global__ AICORE void round_trip(float* a, float* b, float* out) {
  using Half = Tile<TileType::Vec, float, 16, 32>;
  auto half_product = at<Half>(0);
  auto mat = at<Boxed<float, 32, 32>>(0x8000);
#ifdef __DAV_CUBE__
  Operands<float> in(a, b);
  auto acc = at<TileAcc<float, 32, 32>>(0);
  TMATMUL(acc, in.left, in.right);
  settle();
  TMOV<Half, decltype(acc), AccToVecMode::DualModeSplitM, ReluPreMode::NormalRelu>(half_product, acc);
  for (int id : {0, 16}) set_intra_block(PIPE_FIX, id);
  for (int id : {1, 17}) wait_intra_block(PIPE_MTE1, id);
  TMOV(in.left, mat);
  settle();
  TMATMUL(acc, in.left, in.right);
  settle();
  Matrix<float, 32, 32> result(out);
  TSTORE(result, acc);
#else
  auto boxes = at<Tile<TileType::Vec, float, 16, 32, BLayout::ColMajor, 16, 32, SLayout::RowMajor>>(0x1000);
  wait_intra_block(PIPE_V, 0);
  TMOV(boxes, half_product);
  settle();
  TINSERT(mat, boxes, 16 * get_subblockid(), 0);
  set_intra_block(PIPE_MTE3, 1);
#endif
}

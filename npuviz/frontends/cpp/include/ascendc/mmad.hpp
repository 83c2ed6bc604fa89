// Mmad, and the cube's modes.
#pragma once

#include "copy_params.hpp"
#include "tensors.hpp"

namespace AscendC {

struct MmadParams {
  MmadParams() {}
  MmadParams(npuviz::Narrow rows, npuviz::Narrow cols, npuviz::Narrow depth, bool accumulates, int32_t offset,
             bool sparse, bool winogradA, bool winogradB)
      : m(rows), n(cols), k(depth), isBias(accumulates), fmOffset(offset), enSsparse(sparse), enWinogradA(winogradA),
        enWinogradB(winogradB) {}
  MmadParams(npuviz::Narrow rows, npuviz::Narrow cols, npuviz::Narrow depth, uint8_t flag, bool fromBias, bool clears)
      : m(rows), n(cols), k(depth), unitFlag(flag), cmatrixSource(fromBias), cmatrixInitVal(clears) {}

  npuviz::Narrow m = 0, n = 0, k = 0;
  bool isBias = false;
  int32_t fmOffset = 0;  // A2A3 ignores this and the next three
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  uint8_t unitFlag = 0;
  bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;

  void npuviz_put(bool clears) const { npuviz::put_product(m, k, n, unitFlag, kDirectionAlign, clears); }
  // With no tensor to say where the bias is, it is at the start of the table.
  void npuviz_put() const {
    npuviz_put(cmatrixInitVal && !isBias);
    if (cmatrixSource) npuviz::put(npuviz::Keyword{"bias", npuviz::in<npuviz::BIAS>((float*)nullptr)});
  }
};

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, const MmadParams& params) {
  const npuviz::Calling as("Mmad");
  npuviz_cube_work();
  npuviz::issue("mad", dst, fm, filter, params);
}

template <typename T, typename U, typename S, typename V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, const LocalTensor<V>& bias,
          const MmadParams& params) {
  const npuviz::Calling as("Mmad");
  npuviz_cube_work();
  npuviz_begin("mad");
  dst.npuviz_put(), fm.npuviz_put(), filter.npuviz_put();
  params.npuviz_put(params.cmatrixInitVal);
  npuviz_keyword("bias");
  bias.npuviz_put();
  npuviz_end();
}

template <typename T = int32_t, typename U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                    const MmadParams& params) {
  const npuviz::Calling as("MmadWithSparse");
  npuviz_cube_work();
  MmadParams followed = params;
  followed.isBias = false;  // only Mmad looks at it
  npuviz::issue("sparse product", dst, fm, filter, followed);
}

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

}  // namespace AscendC

namespace npuviz {
inline pto::RoundMode hf32_rounding = pto::RoundMode::CAST_RINT;
}

namespace AscendC {

inline void SetHF32Mode(bool isOn) { npuviz::tf32_rounding = isOn ? int(npuviz::hf32_rounding) : 0; }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }

// NEAREST_ZERO sets the bit that PTO sets for ties away from zero.
inline void SetHF32TransMode(bool tiesAway) {
  npuviz::hf32_rounding = tiesAway ? pto::RoundMode::CAST_ROUND : pto::RoundMode::CAST_RINT;
  SetHF32Mode(npuviz::tf32_rounding != 0);
}
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// These choose the order in which the cube makes a result's fractals. Here a product is one step.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

}  // namespace AscendC

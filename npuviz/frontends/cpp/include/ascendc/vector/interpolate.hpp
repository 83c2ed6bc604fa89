// BilinearInterpolation, which A2A3 makes out of other calls.
#pragma once

#include "elementwise.hpp"
#include "fill.hpp"
#include "gather.hpp"

namespace AscendC {

// Gathers `hRepeat` repeats of blocks for each of `vRepeat` results, weights them by `src1`, and adds them up.
// A weight serves one block if `repeatMode` is set, and otherwise a whole repeat.
template <typename T>
void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                           const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1, npuviz::LaneMask mask,
                           uint8_t hRepeat, bool repeatMode, uint16_t dstBlkStride, uint16_t vROffset, uint8_t vRepeat,
                           const LocalTensor<uint8_t>& sharedTmpBuffer) {
  static_assert(std::is_same_v<T, half>, "BilinearInterpolation takes only half");
  const npuviz::Calling as("BilinearInterpolation");
  constexpr int LANES = 128;
  const int repeats = hRepeat * vRepeat, weight_count = repeatMode ? 8 * repeats : repeats;
  if (!repeats) return;
  const LocalTensor<T> terms = sharedTmpBuffer.ReinterpretCast<T>(), weights = terms[repeats * LANES];

  Gatherb(terms.template ReinterpretCast<uint16_t>(), src0.template ReinterpretCast<uint16_t>(), src0Offset,
          repeats, {});
  Brcb(weights, src1, (weight_count + 7) / 8, {});
  PipeBarrier<PIPE_V>();
  Mul(terms, terms, weights, LANES, repeats, {1, 1, repeatMode, 8, 8, repeatMode ? 8 : 1});
  PipeBarrier<PIPE_V>();
  for (int result = 0; result < vRepeat; ++result) {
    const LocalTensor<T> sum = terms[result * hRepeat * LANES];
    Add(sum, sum[LANES], sum, mask, hRepeat - 1, {1, 1, 1, 0, 8, 0});
  }
  PipeBarrier<PIPE_V>();
  Copy(dst, terms, mask, vRepeat, {dstBlkStride, 1, vROffset / 16, 8 * hRepeat});
}

}  // namespace AscendC

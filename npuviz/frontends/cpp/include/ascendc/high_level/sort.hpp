// High-level sorting. A sorted list is entries of 8 bytes, each a score and an index.
#pragma once

#include "library.hpp"
#include "tilings.hpp"

namespace AscendC {

// How many elements of T so many entries take.
template <typename T>
uint32_t GetSortLen(uint32_t count) {
  return count * (8 / sizeof(T));
}
template <typename T>
uint32_t GetSortOffset(uint32_t offset) {
  return GetSortLen<T>(offset);
}

// A2 sorts plain scores, so nothing is copied.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& tmp, int32_t repeatTime) {
  concat = src;
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime) {
  const npuviz::MaskRegister mask = npuviz_mask_register;
  const npuviz::Tmp bytes = isFullSort ? tmp.template ReinterpretCast<uint8_t>() : npuviz::free_ub();
  npuviz::library_call("Sort", bytes, isFullSort, repeatTime, dst, concat, index);
  npuviz_mask_register = mask;
}

template <typename T>
void Extract(const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int32_t repeatTime) {
  npuviz::library_call("Extract", npuviz::free_ub(), repeatTime, values, indices, sorted);
}

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

struct TopKInfo {
  int32_t outter = 1, inner, n;
};

template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode mode = TopKMode::TOPK_NORMAL>
void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,
          const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finished, const npuviz::Tmp& tmp, int32_t k,
          const TopkTiling&, const TopKInfo& info, bool isLargest = true) {
  constexpr bool is_small = mode == TopKMode::TOPK_NSMALL;
  npuviz::library_call("TopK", tmp, is_small, isLargest, k, info.outter, info.inner, info.n, values, indices, src,
                       npuviz::TensorIf<int32_t>{isInitIndex, srcIndices},
                       npuviz::TensorIf<bool>{isHasfinish && !is_small, finished});
}
template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode mode = TopKMode::TOPK_NORMAL>
void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,
          const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finished, int32_t k,
          const TopkTiling& tiling, const TopKInfo& info, bool isLargest = true) {
  TopK<T, isInitIndex, isHasfinish, isReuseSrc, mode>(values, indices, src, srcIndices, finished, npuviz::free_ub(), k,
                                                      tiling, info, isLargest);
}

}  // namespace AscendC

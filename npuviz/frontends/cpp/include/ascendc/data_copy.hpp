// DataCopy.
#pragma once

#include "tensors.hpp"

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
  const npuviz::Calling as("DataCopy");
  copy_gm_to_ubuf(dst, src, 0, 1, count * sizeof(T) / 32, 0, 0);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  const npuviz::Calling as("DataCopy");
  copy_ubuf_to_gm(dst, src, 0, 1, count * sizeof(T) / 32, 0, 0);
}

}  // namespace AscendC

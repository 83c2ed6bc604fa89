// Fills of global memory. They go through the part of UB that no buffer has taken.
#pragma once

#include "data_copy_pad.hpp"
#include "pipe.hpp"

namespace npuviz {

template <typename T>
void fill_global(const AscendC::GlobalTensor<T>& dst, uint64_t count, T value, Word most_bytes) {
  npuviz_vector_work();
  if (npuviz_is_cube()) return;
  AscendC::LocalTensor<T> staging;
  AscendC::PopStackBuffer<T, AscendC::TPosition::LCM>(staging);
  const uint64_t piece = std::min<Word>(staging.GetLength(), most_bytes) / sizeof(T);
  issue("fill UB", staging, piece, value);
  hand_over(AscendC::HardEvent::V_MTE3);
  for (uint64_t done = 0; piece && done < count; done += piece)
    DataCopyPad(dst[done], staging, AscendC::DataCopyExtParams(1, std::min(piece, count - done) * sizeof(T), 0, 0, 0));
}

}  // namespace npuviz

namespace AscendC {

template <typename T>
void InitOutput(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, T value = 0) {
  const npuviz::CallingWithSync as("InitOutput");
  npuviz::fill_global(gmWorkspaceAddr, size, value, 255 * 32);
}

#define NPUVIZ_FILL_GLOBAL(Name)                                                    \
  template <typename T>                                                             \
  void Name(const GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, const T value) { \
    const npuviz::CallingWithSync as(#Name);                                        \
    npuviz::fill_global(gmWorkspaceAddr, size, value, 255 * 256);                   \
    if (!npuviz_is_cube()) pipe_barrier(PIPE_MTE3);                                 \
  }
NPUVIZ_FILL_GLOBAL(InitGlobalMemory)
NPUVIZ_FILL_GLOBAL(Fill)
#undef NPUVIZ_FILL_GLOBAL

}  // namespace AscendC

// Printing, and the marks that the vendor's profiler reads.
#pragma once

#include "tensors.hpp"

namespace npuviz {

template <typename Tensor>
void dump(const char* name, const Tensor& tensor, Word label, Word count, Word row_length) {
  const CallingWithSync as(name);
  issue("dump tensor", tensor, label, count, row_length);
}

}  // namespace npuviz

namespace AscendC {

template <typename... Values>
void PRINTF(const char* format, Values... values) {
  cce::printf(format, values...);
}

inline void Trap() { trap(); }

template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t dumpSize) {
  npuviz::dump("DumpTensor", tensor, desc, dumpSize, 0);
}
template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& shapeInfo) {
  npuviz::dump("DumpTensor", tensor, desc, dumpSize, shapeInfo.shapeDim ? shapeInfo.shape[shapeInfo.shapeDim - 1] : 0);
}
template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize) {
  npuviz::dump("DumpAccChkPoint", tensor[countOff], index, dumpSize, 0);
}

inline void PrintTimeStamp(uint32_t descId) {
  const npuviz::Calling as("PrintTimeStamp");
  ::printf("PrintTimeStamp: desc=%u, timestamp=%ld\n", descId, get_sys_cnt());
}

// These mark a stretch for the vendor's profiler. Here all of a run is profiled.
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

}  // namespace AscendC

using AscendC::PRINTF;

#define NPUVIZ_DUMP_OF_POINTER(Name, Memory)                                  \
  template <typename T>                                                       \
  void Name(T* input, uint32_t desc, uint32_t dump_size) {                    \
    npuviz::dump(#Name, npuviz::in<npuviz::Memory>(input), desc, dump_size, 0); \
  }
namespace npuviz::intrinsics {
NPUVIZ_DUMP_OF_POINTER(asc_dump_gm, GM)
NPUVIZ_DUMP_OF_POINTER(asc_dump_ubuf, UB)
NPUVIZ_DUMP_OF_POINTER(asc_dump_l1buf, L1)
NPUVIZ_DUMP_OF_POINTER(asc_dump_cbuf, L0C)
}  // namespace npuviz::intrinsics
#undef NPUVIZ_DUMP_OF_POINTER

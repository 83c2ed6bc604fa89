// A launch's shapes, values and symbols, as PyPTO's runtime offers them. Each read is a step, which reads.py checks.
// A core belongs to one launch, so none of this needs a `param`, `startArgs` or `symbolTable` in scope.
#pragma once

#include <type_traits>

#include "../npuviz/record.hpp"
#include "aikernel_data.h"

constexpr int MAIN_BLOCK_INDEX = 1;
constexpr uint64_t SYNC_TIMEOUT_CYCLES = NPUVIZ_START_TIMEOUT_TICKS;

namespace npuviz::runtime {

// A tensor is named by its place in the list, or by a pointer to its entry there.
template <typename Result, typename Tensor, typename... Operands>
Result read(const char* name, Tensor tensor, Operands... operands) {
  constexpr bool is_entry = std::is_pointer_v<Tensor>;
  return ask<Result>(name, is_entry, (int64_t)tensor, static_cast<int64_t>(operands)...);
}

template <typename T, typename Tensor, typename... Indices>
T data(Tensor tensor, Indices... indices) {
  static_assert(sizeof...(Indices) >= 1 && sizeof...(Indices) <= 4, "GetInputData takes 1 to 4 indices");
  return read<T>("runtime data", tensor, sizeof(T), is_real<T>, indices...);
}

}  // namespace npuviz::runtime

inline uint64_t GetCycles() { return npuviz_clock(); }

inline void WaitAicoreStart(npu::tile_fwk::DevStartArgsBase* = nullptr) { npuviz::ask<uint64_t>("runtime start"); }

template <typename T, typename... Indices>
T RuntimeGetInputData(const npu::tile_fwk::DevTensorData* input, Indices... indices) {
  return npuviz::runtime::data<T>(input, indices...);
}

#define RuntimeGetStartArgs() (::npuviz::ask<::npu::tile_fwk::DevStartArgsBase*>("runtime arguments"))
#define RuntimeGetSymbol(idx) (::npuviz::ask<uint64_t>("runtime symbol", static_cast<int64_t>(idx)))
#define RuntimeGetInputShapeDimSize(input) (::npuviz::runtime::read<int>("runtime rank", input))
#define RuntimeGetInputShapeDim(input, n) (static_cast<uint64_t>(::npuviz::runtime::read<int>("runtime dim", input, n)))

#define RUNTIME_GetSymbol(idx) RuntimeGetSymbol(idx)
#define RUNTIME_GetInputShapeDimSize(index) RuntimeGetInputShapeDimSize(index)
#define RUNTIME_GetInputShapeDim(index, n) RuntimeGetInputShapeDim(index, n)
#define RUNTIME_GetInputData(index, dtype, ...) (::npuviz::runtime::data<dtype>(index, __VA_ARGS__))

using RUNTIME_bool = int8_t;
using RUNTIME_int8_t = int8_t;
using RUNTIME_int16_t = int16_t;
using RUNTIME_int32_t = int32_t;
using RUNTIME_int64_t = int64_t;
using RUNTIME_uint8_t = uint8_t;
using RUNTIME_uint16_t = uint16_t;
using RUNTIME_uint32_t = uint32_t;
using RUNTIME_uint64_t = uint64_t;

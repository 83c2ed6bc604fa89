// The tensor descriptor that PyPTO's runtime gives to `kernel_entry`. pypto_entry.py fills it in.
#pragma once

#include <cstdint>

constexpr int MAX_TENSOR_DIMS = 5;

enum class DataType : uint8_t {
  FLOAT32, FLOAT16, INT32, INT16, INT8, UINT8, BFLOAT16, INT64, UINT64, UINT16, UINT32, BOOL
};

struct PTOBufferHandle {
  uint64_t addr, size;
};

struct ChipTensor {
  PTOBufferHandle buffer;
  uint64_t owner_task_id, start_offset;
  int32_t version;
  uint32_t ndims;
  DataType dtype;
  bool manual_dep, is_contiguous;
  uint8_t address_space;
  uint32_t shapes[MAX_TENSOR_DIMS];
  uint64_t extent_elem_cache;
  uint32_t strides[MAX_TENSOR_DIMS];
  uint8_t reserved[36];

  // Arrays are always passed whole and contiguous.
  uint64_t numel() const { return extent_elem_cache; }
  uint64_t extent_elem() const { return extent_elem_cache; }
};
static_assert(sizeof(ChipTensor) == 128);

// Its earlier name.
using Tensor = ChipTensor;

// A scalar argument is its own bits in the low bytes of a word.
template <typename T>
T from_u64(uint64_t word) {
  static_assert(sizeof(T) <= sizeof word, "a scalar argument has at most 8 bytes");
  T value;
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

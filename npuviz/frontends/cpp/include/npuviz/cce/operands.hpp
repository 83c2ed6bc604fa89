// The operands of the compiler's intrinsics. Each may be a plain pointer, or one of Ascend C's tensors.
#pragma once

#include "../buffers.hpp"
#include "../record.hpp"

namespace npuviz {

// A pointer does not say which memory it leads to, so the intrinsic does.
template <typename T>
struct OnChipPointer {
  Memory memory;
  const volatile T* pointer;

  void npuviz_put() const {
    OnChipFields fields{.address = Word(pointer), .buffer = {.memory = memory}};
    name_dtype<std::conditional_t<std::is_void_v<T>, uint8_t, T>>(fields.dtype);
    npuviz_buffer_at(memory, fields.address, &fields.buffer);
    npuviz_on_chip(&fields);
  }
};

template <typename T>
struct GlobalPointer {
  const volatile T* pointer;

  void npuviz_put() const {
    TensorFields fields{.pointer = Word(pointer), .shape = {1, 1, 1, 1, 1}};
    name_dtype<std::conditional_t<std::is_void_v<T>, uint8_t, T>>(fields.dtype);
    npuviz_tensor(&fields);
  }
};

// `in<UB>(x)` is an operand that Python receives as an OnChip, and `in<GM>(x)` as a Tensor.
template <Memory Where, typename T>
auto in(T* pointer) {
  if constexpr (Where == GM) return GlobalPointer<std::remove_cv_t<T>>{pointer};
  else return OnChipPointer<std::remove_cv_t<T>>{Where, pointer};
}
template <Memory Where, typename Tensor>
  requires requires(const Tensor& tensor) { tensor.npuviz_put(); }
const Tensor& in(const Tensor& tensor) {
  return tensor;
}

// The mask register as it is now, which Python receives as a Mask.
struct CurrentMask {
  void npuviz_put() const { npuviz_mask(); }
};

}  // namespace npuviz

// The operands of the vector intrinsics. They forget their C++ types, so that an intrinsic is compiled only once.
#pragma once

#include "../mask.hpp"

namespace npuviz {

// A plain pointer or a LocalTensor, which Python receives as an OnChip.
struct InUb {
  OnChipFields fields;
  Word element_bits = 0;  // 0 for an operand that the instruction does not have

  InUb() {}
  template <typename T>
  InUb(T* pointer) : fields{.address = Word(pointer)} {
    using Element = std::conditional_t<std::is_void_v<T>, uint8_t, std::remove_cv_t<T>>;
    name_dtype<Element>(fields.dtype);
    element_bits = 8 * sizeof(Element);
    npuviz_buffer_at(UB, fields.address, &fields.buffer);
  }
  template <typename Tensor, typename = typename Tensor::PrimType>
  InUb(const Tensor& tensor) : element_bits(tensor.npuviz_describe(fields)) {}

  InUb after(Word bytes) const {
    InUb later = *this;
    later.fields.address += bytes;
    return later;
  }
  void npuviz_put() const {
    npuviz_vector_work();
    npuviz_on_chip(&fields);
  }
};

// The strides count blocks of 32 bytes.
struct Strided {
  InUb start;
  Word block_stride = 1, repeat_stride = 8;
};

// What most vector instructions begin with. isa/cce/vector/fields.py reads it.
struct Repeated {
  Word repeats, repeat_stride_bits;
  Strided operands[3];  // the destination first

  void npuviz_put() const {
    npuviz_mask();
    put(repeats), put(repeat_stride_bits);
    for (const Strided& operand : operands) {
      if (!operand.start.element_bits) break;
      operand.start.npuviz_put();
      put(operand.block_stride), put(operand.repeat_stride);
    }
  }
};

}  // namespace npuviz

// The two usual lists of fields. Some intrinsics end with two flags for modes of striding that A2A3 does not have.
#define NPUVIZ_BINARY_FIELDS \
  Word repeats, Word dst_block, Word a_block, Word b_block, Word dst_repeat, Word a_repeat, Word b_repeat
#define NPUVIZ_BINARY_OPERANDS \
  Repeated{repeats, 8, {{dst, dst_block, dst_repeat}, {a, a_block, a_repeat}, {b, b_block, b_repeat}}}
#define NPUVIZ_UNARY_FIELDS Word repeats, Word dst_block, Word src_block, Word dst_repeat, Word src_repeat
#define NPUVIZ_UNARY_OPERANDS Repeated{repeats, 12, {{dst, dst_block, dst_repeat}, {src, src_block, src_repeat}}}

#define NPUVIZ_BINARY_INTRINSIC(Name)                                                                         \
  inline void Name(const InUb& dst, const InUb& a, const InUb& b, NPUVIZ_BINARY_FIELDS, bool = 0, bool = 0) { \
    issue(#Name, NPUVIZ_BINARY_OPERANDS);                                                                     \
  }
#define NPUVIZ_UNARY_INTRINSIC(Name)                                                            \
  inline void Name(const InUb& dst, const InUb& src, NPUVIZ_UNARY_FIELDS, bool = 0, bool = 0) { \
    issue(#Name, NPUVIZ_UNARY_OPERANDS);                                                        \
  }
#define NPUVIZ_SCALAR_INTRINSIC(Name)                                                                          \
  inline void Name(const InUb& dst, const InUb& src, double scalar, NPUVIZ_UNARY_FIELDS, bool = 0, bool = 0) { \
    issue(#Name, NPUVIZ_UNARY_OPERANDS, scalar);                                                               \
  }

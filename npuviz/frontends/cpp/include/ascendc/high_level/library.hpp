// What all high-level calls share: their temporary space, and the one record that stands for their work.
#pragma once

#include "../pipe.hpp"

// Takes the parentheses off a list that a macro was given as one argument.
#define NPUVIZ_LIST(...) __VA_ARGS__

namespace npuviz {

using Tmp = AscendC::LocalTensor<uint8_t>;

// The temporary space of a call that is given none. It lies in no buffer, which is how Python tells it apart.
inline Tmp free_ub() {
  Tmp free;
  free.npuviz_place.address = 0;
  if (current_pipe) AscendC::PopStackBuffer<uint8_t, AscendC::TPosition::VECCALC>(free);
  free.npuviz_place.buffer = {};
  return free;
}

// Begins a call's record. Its operands follow, and then npuviz_end().
inline void begin_library_record(const char* builder, const Tmp& tmp) {
  npuviz_vector_work();
  npuviz_begin("high-level call");
  npuviz_text(builder);
  tmp.npuviz_put();
  npuviz_number(SIGNED, tmp.npuviz_place.size_bytes);
}

// Issues the work of the builder of this name. The steps go by that name too, unless an outer call has named them.
// Like nearly all of the vendor's calls, it leaves a full mask in normal mode.
template <typename... Operands>
void library_call(const char* builder, const Tmp& tmp, const Operands&... operands) {
  const CallingOurOwn as(builder);
  begin_library_record(builder, tmp);
  (put(operands), ...);
  npuviz_end();
  npuviz_mask_register = {};
}

// For a call in which the vendor's code has the scalar unit wait for V, which also orders what is issued later.
struct CallingThroughScalarUnit : CallingOurOwn {
  explicit CallingThroughScalarUnit(const char* name) : CallingOurOwn(name) { hand_over(AscendC::HardEvent::V_S); }
};

// A tensor that a call's configuration may leave out, and that then need have no buffer. Python gets a number for it.
template <typename T>
struct TensorIf {
  bool is_used;
  const AscendC::LocalTensor<T>& tensor;
  Word otherwise = 0;

  void npuviz_put() const { is_used ? tensor.npuviz_put() : npuviz_number(SIGNED, otherwise); }
};

}  // namespace npuviz

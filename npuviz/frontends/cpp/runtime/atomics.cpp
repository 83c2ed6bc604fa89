// C++'s atomic operations. On global memory each is one step, which isa/control/scalar_atomics.py carries out.
#include "runtime.hpp"

extern "C" {

const void* npuviz_load(const void* pointer, Size size_bytes);

// The caller puts the operand here first, and for a compare-and-exchange the value that it expects.
alignas(16) Word npuviz_atomic_operands[2][2];

// Gives the pointer that the caller does its operation on: its own variable, or a copy of what global memory held.
// `operation` is the letters of LLVM's name for it.
void* npuviz_atomic(void* pointer, Size size_bytes, Word operation) {
  if (Size(place(reinterpret_cast<Word>(pointer))) < LOWEST_GLOBAL_ADDRESS || in_host_code) {
    if (npuviz_load(pointer, size_bytes) != pointer) npuviz_refuse("an atomic operation on UB");
    npuviz_wrote(pointer, size_bytes);
    return pointer;
  }
  if (size_bytes > 8) npuviz_refuse("an atomic operation on more than 8 bytes of global memory");
  drop_windows(array_of(Size(pointer)), array_of(Size(pointer)) + 1);
  npuviz_begin("scalar store");
  npuviz_number(npuviz::UNSIGNED, reinterpret_cast<Word>(pointer));
  npuviz_number(npuviz::BYTES, size_bytes);
  *reserve(1) = npuviz_atomic_operands[0][0];
  npuviz_keyword("atomic");
  npuviz_number(npuviz::UNSIGNED, operation);
  npuviz_keyword("expected");
  npuviz_number(npuviz::UNSIGNED, npuviz_atomic_operands[1][0]);
  // Records with the same bytes are decoded once.
  npuviz_atomic_operands[0][0] = npuviz_atomic_operands[1][0] = 0;
  npuviz_written_as("scalar atomic");
  const void* before = npuviz_ask();
  npuviz_written_as(nullptr);
  return const_cast<void*>(before);
}
}

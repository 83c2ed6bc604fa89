// On-chip operands of the compiler's intrinsics, and the buffers and queues of Ascend C that they lie in.
// The runtime shares these with the headers, so they use no standard library.
#pragma once

#include "fields.hpp"

namespace npuviz {

// In the order of MEMORIES in operands.py.
enum Memory : Word { UB, L1, L0A, L0B, L0C, BIAS, SCALING, ON_CHIP_MEMORIES, GM = ON_CHIP_MEMORIES };

// In the order of SLOT_STATES in isa/operands.py. A buffer that no queue manages has none.
enum SlotState : Word { NO_STATE, FREE, ALLOCATED, QUEUED, DEQUEUED };

// One of the user's variables, and an offset in it. instrument.py knows what the object there is called.
struct Name {
  Word variable = -1, offset = 0;
};
constexpr Word OWN_BUFFER = -2;  // in place of a variable, for a buffer of Matmul's. The offset then says which

// Room that the kernel has set aside for a tensor.
struct Buffer {
  Word memory = UB, start = 0;
  Word size_bytes = -1;  // -1 where no buffer is known, as for a plain pointer
  Name name;
  Word slot = -1;  // its number in its queue
};

// The variable that holds a LocalTensor, and a number for the function that declares it.
struct TensorName {
  Name name;
  Word scope = 0;
};

// How a record describes an on-chip operand. operands.py reads it.
struct OnChipFields {
  char dtype[8];
  Word address;
  Buffer buffer;
  Word state;
  TensorName tensor;
};

// The vector unit's mask register. It selects lanes by bits, or in counter mode `low` is a number of elements.
struct MaskRegister {
  Word high = -1, low = -1, is_counter = 0;
};

// How a step came to be issued. In the order of ORIGINS in isa/base.py.
enum Origin : Word { WRITTEN, CALL, INSIDE_CALL, OUR_OWN };

}  // namespace npuviz

extern "C" {
extern npuviz::MaskRegister npuviz_mask_register;
// The kernel's own settings of that register, and a call that uses it as it finds it. See runtime/mask.cpp.
void npuviz_choose_mask_mode(bool counts);
void npuviz_choose_mask_bits(bool as_count);
void npuviz_rely_on_mask();

// These add an operand to the record that has been begun.
void npuviz_on_chip(const npuviz::OnChipFields* fields);
void npuviz_mask();

// Gives the name of the outermost variable that holds an object.
void npuviz_name(const void* object, npuviz::Name* name);
// Likewise for a tensor, and says whether any variable holds it.
bool npuviz_name_tensor(const void* object, npuviz::TensorName* name);

// Records between these two go by the name of the outermost call of Ascend C's that the kernel is in.
void npuviz_begin_call(const char* name, npuviz::Origin origin);
void npuviz_end_call();
// Records then have the call stack that decode.py knows by this number, from another core. -1 ends that.
void npuviz_act_for(npuviz::Word caller);
// Where the launch has put the system's workspace. It has one only if the entry can reach this.
npuviz::Word npuviz_system_workspace();

// Says that the next load or store at an address goes through a tensor's call. `fields` is null in global memory.
void npuviz_expect_access(const char* call, const void* address, const npuviz::OnChipFields* fields);

// Gives the buffer of Ascend C's that an address lies in, if any. See runtime/queues.cpp.
void npuviz_buffer_at(npuviz::Memory memory, npuviz::Word address, npuviz::Buffer* buffer);
}

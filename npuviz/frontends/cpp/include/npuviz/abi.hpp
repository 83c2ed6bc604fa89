// What a kernel's code and the runtime linked to it agree on. decode.py reads the records.
#pragma once

#include "buffers.hpp"
#include "fields.hpp"

namespace npuviz {

// A record is a body, and the offset of its first tensor in its array. The body is: its name, the depth of the call
// stack, one site per level, then the operands. That first tensor's pointer leaves the offset out, so that a loop over
// an array repeats one body. A name ends with a zero, and is padded to whole words.
// Each operand is one of these tags followed by its fields. The last three tags are not operands: see npuviz_written_as,
// a launch that uses fewer cores than another of its wrapper's, and npuviz_begin_call.
enum Tag : Word { TILE = 1, TENSOR, SIGNED, UNSIGNED, REAL, BYTES, KEYWORD, ON_CHIP, MASK, WRITTEN_AS, FEWER_CORES, IN_CALL };

}  // namespace npuviz

extern "C" {
// Variables, not macros: kernels shadow them.
extern long block_idx, block_num;

void npuviz_begin(const char* name);
void npuviz_number(npuviz::Word tag, npuviz::Word bits);
void npuviz_text(const char* text);
void npuviz_keyword(const char* name);
void npuviz_tensor(const npuviz::TensorFields* fields);
// `self` and `origin` are the tile and the object that was given its address; either may tell its name.
void npuviz_tile(const npuviz::TileFields* fields, const void* self, const void* origin);
void npuviz_end();
// Ends the record, waits until the engine has run it, and gives the bytes that it read.
const void* npuviz_ask();
// A record of an access to one element of a tile: the first begins it, and after the tile one of the others ends it.
// They give where the element's bytes are, or are to go.
void npuviz_begin_element(const char* name);
const void* npuviz_get_element(npuviz::Word index, unsigned long size_bytes);
void* npuviz_set_element(npuviz::Word index, unsigned long size_bytes);

// The address that a tile starts with: none, or in auto mode one that the runtime will place.
npuviz::Word npuviz_new_tile(npuviz::Word type, npuviz::Word size_bytes);
void npuviz_allow_ub_pointers();
// Give where to load from, or to store to, in place of a pointer that may lead to global memory or UB.
const void* npuviz_load(const void* pointer, unsigned long size_bytes);
void* npuviz_store(void* pointer, unsigned long size_bytes);
// Names what the kernel wrote, for the records that our headers issue on its behalf. Null ends that.
void npuviz_written_as(const char* name);
[[noreturn]] void npuviz_refuse(const char* what);

// The headers are compiled beforehand, for all builds at once, so they cannot learn these two from macros.
bool npuviz_is_cube();
bool npuviz_is_auto();

long npuviz_subblock(bool count);
long npuviz_subblock_quietly();  // for code that is right whatever the type of the launch
long npuviz_slot();              // which of the chip's places for a block this one has
long npuviz_clock();
bool npuviz_launch(long block_dim);
void npuviz_landed();
void* npuviz_allocate(unsigned long size_bytes);
void npuviz_upload(void* target, const void* source, unsigned long size_bytes);
void npuviz_fill(void* target, int value, unsigned long size_bytes);

// These do nothing. Which of them an entry can reach tells what sort of core it is written for.
void npuviz_tile_work();  // any of PTO's instructions on a tile
void npuviz_vector_work();
void npuviz_cube_work();
void npuviz_cross_core_work();
void npuviz_manual_work();  // placing a tile, or ordering pipes
}

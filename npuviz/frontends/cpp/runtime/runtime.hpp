// Shared by the parts of the runtime that is linked to every kernel. It is compiled without a C library.
#pragma once

#include "../include/npuviz/abi.hpp"

using npuviz::Word;
using Size = unsigned long;

// The stack lies above this. Lower addresses are free to mean UB, as they do on the chip.
constexpr Size LOWEST_OWN_ADDRESS = 1 << 20;
constexpr Size LOWEST_GLOBAL_ADDRESS = 1UL << 39;
constexpr Size MAX_TRANSFER_BYTES = 4096, MAX_ELEMENT_BYTES = 8, MAX_WINDOW_BYTES = 16384;
constexpr Word MAX_TEXT_BYTES = 900, MAX_DEPTH = 32;

// Written by guest.py before the entry is called.
struct Context {
  volatile Word must_stop;  // set by another thread
  Word block_idx, block_num, subblock_id, subblock_count;
  Word slot, is_cube, is_auto;
  Word on_host;      // 1 while a wrapper is run only to see what it launches
  Word is_wrapper;
  Word ub_pointers;  // whether a low address is a pointer to UB, or a mistake
  Word first_free_array, system_workspace, array_spacing;
  Word capacities[16];  // in bytes, by TileType
  // By a wrapper's kernel: 16 times the cube cores of its block, plus the vector cores; 0 for a block like the run's.
  unsigned char kernel_blocks[1024];
  char arguments[8192];
};
extern Context context;

// The start of the array that is nearest to an address in global memory.
inline Size array_of(Size address) { return (address + context.array_spacing / 2) & -context.array_spacing; }

// instrument.py gives each of the user's functions one of these.
struct Variable {
  const char* start;
  Size size_bytes;
  Word id;
};
struct Frame {
  Word place;  // the site, and above 32 bits the last of the scalars that are in scope
  Frame* caller;
  Word variable_count;
  Variable variables[];
  // The addresses of the scalars follow. They are kept only while `watching`.
  Size* scalars() const { return (Size*)(variables + variable_count); }
};
extern Frame* top_frame;

// Whether the code now running is a wrapper's, which on a real system the host would run.
extern bool in_host_code;
// Where a launch uses only some of the run's cores: how many of this kind, and how many subblocks. Else 0.
extern Word launch_peers, launch_subblocks;

bool is_own(const void* pointer);  // it leads to one of the program's own variables

enum Outcome { GO_ON, MUST_STOP, UNKNOWN_REPLY };  // of an exchange
enum Purpose { RECORDS, QUESTION, CHANGES };  // a question is records, the last of which wants a reply
extern "C" __attribute__((import_module("npuviz"), import_name("exchange"))) int exchange(const void* data,
                                                                                         Size size_bytes, void* reply,
                                                                                         Purpose purpose);

// See watch.cpp.
extern bool watching;
extern Word record_count;
void watch();
void mark_unset(Size address);
void forget_below(const Frame* frame);
void copy_marks(void* target, const void* source, Size size_bytes);
extern "C" void npuviz_wrote(void* pointer, Size size_bytes);

// What a question is answered with: the bytes that it read. Those of one element may come with a window.
struct alignas(16) Reply {
  Word element;
  Word window_bytes, before_bytes, lasts;
  char window[MAX_WINDOW_BYTES];
};
extern Reply reply;
extern bool last_read_is_unknown;  // see unknowns.cpp

// A scalar access to one element keeps its offset and its value out of its body, so that a loop repeats that body.
void begin_element(const char* name);
Word* end_with_element(Word offset_bytes);  // gives where the value goes
// See windows.cpp. These two end such a record, and give where the element's bytes are, or are to go.
const void* end_with_read(Size owner, Size offset, Size size_bytes);
void* end_with_write(Size owner, Size offset, Size size_bytes);
void finish_store();
void drop_windows(Size start, Size stop);  // those on a tile, buffer or array that has some of these addresses
void drop_passing_windows();               // those on arrays that something writes

Word* reserve(Word words);
void* reserve_late_bytes(Size size_bytes);  // an operand that may be written until the next record begins
void flush(Purpose purpose = RECORDS);
Size last_batch();  // its address, then 32 bits of its size
void abandon_record();
// Gives the address on the chip for one from npuviz_new_tile, and any other unchanged.
Word place(Word address);
void forget_placed_tiles();
[[noreturn]] void stop(const char* reason, Word detail);

// pacing.cpp. Adds what the time of a call depends on to its record, whose name this is.
void put_pace(const Word* name);

// mask.cpp. A tile instruction's record carries the mask register if the kernel has left that other than full.
void note_tile_for_mask(const npuviz::TileFields* tile);
void put_leftover_mask(const char* instruction);
void note_mask_used();
// These put the register back as a kernel finds it. The second is for a kernel's end, and reports counter mode.
void reset_mask();
void end_with_mask();

// Shared by the parts of the runtime that is linked to every kernel. It is compiled without a C library.
#pragma once

#include "../include/npuviz/abi.hpp"

using npuviz::Word;
using Size = unsigned long;

// The stack lies above this. Lower addresses are free to mean UB, as they do on the chip.
constexpr Size LOWEST_OWN_ADDRESS = 1 << 20;
constexpr Size MAX_TRANSFER_BYTES = 4096;
constexpr Word MAX_TEXT_BYTES = 900;

// Written by guest.py before the entry is called.
struct Context {
  Word block_idx, block_num, subblock_id, subblock_count;
  Word slot, is_cube, is_auto;
  Word on_host;      // 1 while a wrapper is run only to see what it launches
  Word is_wrapper;
  Word ub_pointers;  // whether a low address is a pointer to UB, or a mistake
  Word first_free_array, array_spacing;
  Word capacities[16];  // in bytes, by TileType
  char arguments[8192];
};
extern Context context;

// instrument.py gives each of the user's functions one of these.
struct Variable {
  const char* start;
  Size size_bytes;
  Word id;
};
struct Frame {
  Word site;
  Frame* caller;
  Word variable_count;
  Variable variables[];
};
extern Frame* top_frame;

// Whether the code now running is a wrapper's, which on a real system the host would run.
extern bool in_host_code;

extern "C" const void* npuviz_load(const void* pointer, Size size_bytes);
Word* reserve(Word words);
void flush();
void abandon_record();
// Gives the address on the chip for one from npuviz_new_tile, and any other unchanged.
Word place(Word address);
[[noreturn]] void stop(const char* reason, Word detail);

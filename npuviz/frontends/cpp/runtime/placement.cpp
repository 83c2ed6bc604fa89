// Auto mode's placement of tiles.
//
// A new tile gets a handle in place of an address, which copies and views of it share. It is given room when it is
// first used, and loses that room once no variable holds the handle.
#include "runtime.hpp"

extern "C" char __heap_base;

namespace {

// A handle is: these top bits, a serial number, the type, the size in units, and 20 bits for an offset.
constexpr Word HANDLE = 0x7aL << 56, OFFSET_BITS = 20, SIZE_BITS = 11, TYPE_BITS = 4, SERIAL_BITS = 21;
constexpr Word UNIT_BYTES = 512, MAX_PLACED = 2048;

struct Room {
  Word key;  // the handle without its offset, so that the search for handles does not find this
  Word start, end;
  bool is_held;
};
Room rooms[MAX_PLACED];
Word room_count, serial;
Word next_start[1 << TYPE_BITS];

bool is_handle(Word word) { return word >> 56 == HANDLE >> 56; }
Word type_of(Word key) { return key >> SIZE_BITS & ((1 << TYPE_BITS) - 1); }

Room* room_of(Word key) {
  for (Word i = 0; i < room_count; ++i)
    if (rooms[i].key == key) return &rooms[i];
  return nullptr;
}

void mark(const Word* from, const Word* to) {
  for (; from < to; ++from)
    if (Room* room = is_handle(*from) ? room_of(*from >> OFFSET_BITS) : nullptr) room->is_held = true;
}

// The stack and the program's globals lie between here and the heap.
void release_unheld() {
  for (Word i = 0; i < room_count; ++i) rooms[i].is_held = false;
  mark(static_cast<const Word*>(__builtin_frame_address(0)), reinterpret_cast<const Word*>(&__heap_base));
  Word kept = 0;
  for (Word i = 0; i < room_count; ++i)
    if (rooms[i].is_held) rooms[kept++] = rooms[i];
  room_count = kept;
}

// Gives the first gap from `start` on, or -1.
Word find_gap(Word type, Word start, Word size_bytes) {
  for (Word i = 0; i < room_count; ++i)
    if (type_of(rooms[i].key) == type && rooms[i].start < start + size_bytes && start < rooms[i].end)
      start = rooms[i].end, i = -1;
  return start + size_bytes <= context.capacities[type] && room_count < MAX_PLACED ? start : -1;
}

}  // namespace

void forget_placed_tiles() {
  room_count = 0;
  for (Word& start : next_start) start = 0;
}

Word place(Word address) {
  if (!is_handle(address)) return address;
  const Word key = address >> OFFSET_BITS, offset = address & ((1 << OFFSET_BITS) - 1);
  if (const Room* room = room_of(key)) return room->start + offset;
  const Word type = type_of(key), size_bytes = (key & ((1 << SIZE_BITS) - 1)) * UNIT_BYTES;
  // Going on from the last tile, rather than reusing room at once, lets a loop's iterations overlap.
  Word start = find_gap(type, next_start[type], size_bytes);
  if (start < 0) {
    release_unheld();
    start = find_gap(type, 0, size_bytes);
  }
  if (start < 0) {
    abandon_record();
    npuviz_refuse("auto mode where the tiles in scope do not fit in their buffer together");
  }
  rooms[room_count++] = {key, start, next_start[type] = start + size_bytes};
  return start + offset;
}

extern "C" Word npuviz_new_tile(Word type, Word size_bytes) {
  if (!context.is_auto) return npuviz::NO_ADDRESS;
  const Word units = (size_bytes + UNIT_BYTES - 1) / UNIT_BYTES;
  // A tile that is declared larger than its buffer gets all of it. Using more than that is out of bounds.
  const Word most = context.capacities[type] / UNIT_BYTES;
  serial = (serial + 1) % (1 << SERIAL_BITS);
  return HANDLE | ((serial << TYPE_BITS | type) << SIZE_BITS | (units < most ? units : most)) << OFFSET_BITS;
}

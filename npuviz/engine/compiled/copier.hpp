// Does the steps that only move bytes which lie inside their buffers and are all defined. engine/state.py does the rest.
#pragma once

#include "rows.hpp"

constexpr Word MAX_MEMORIES = 16;
constexpr unsigned char DEFINED = 1;

// A core's buffer, or an array. It has no bytes until Python has attached them.
struct Memory {
  unsigned char* data;
  Word size_bytes;
  unsigned char* marks;  // on chip, one for each byte. For an array that may be written, one for each page that may be
  Word* counters;        // `MarkedBuffer.counters`
};

struct Place {
  Word memory, array;  // one of them is -1
  Word address, moves;
  Word low, high;
};

struct Piece {
  Word source, target, size_bytes;
};

// `plan` in copier.py lists these.
struct Action {
  enum Sort : Word { FOR_PYTHON, NO_BYTES, COPY, LOAD, STORE } sort;
  Place source, target;
  Word piece_count, first_piece;
};

struct Copier {
  Word page_bytes;
  List<Action> actions;  // by template
  List<Piece> pieces;
  List<Memory> arrays;
  List<Memory*> cores;

  // Gives the first row that it cannot do, or `stop`.
  Word apply(const Row* rows, Word start, Word stop) {
    while (start < stop && apply(rows[start])) ++start;
    return start;
  }

 private:
  // Gives null unless the bytes are at hand.
  Memory* find(const Place& place, Word core, Word address) const {
    Memory* memory = nullptr;
    if (place.memory < 0 && place.array >= 0 && place.array < arrays.count) memory = &arrays[place.array];
    if (place.memory >= 0 && core < cores.count && cores[core]) memory = &cores[core][place.memory];
    return memory && memory->data && address + place.low >= 0 && address + place.high <= memory->size_bytes ? memory : nullptr;
  }

  static bool are_defined(const unsigned char* marks, Word count) {
    unsigned char others = 0;
    for (Word i = 0; i < count; ++i) others |= marks[i] ^ DEFINED;
    return !others;
  }

  // A page that a checkpoint still needs has to be saved first.
  bool may_write(const Memory& array, Word low, Word high) const {
    if (!array.marks) return false;
    for (Word page = low / page_bytes; page * page_bytes < high; ++page)
      if (!array.marks[page]) return false;
    return true;
  }

  static void write(Memory& memory, Word address, const void* bytes, Word size_bytes) {
    __builtin_memcpy(memory.data + address, bytes, size_bytes);
    if (!memory.counters) return;
    memory.counters[1] = true;
    if (are_defined(memory.marks + address, size_bytes)) return;
    __builtin_memset(memory.marks + address, DEFINED, size_bytes);
    ++memory.counters[0];
  }

  bool apply(const Row& row) {
    const Item& item = row.item;
    if (item.number >= actions.count) return false;
    const Action& action = actions[item.number];
    if (action.sort <= Action::NO_BYTES) return action.sort == Action::NO_BYTES;
    const Piece *first = &pieces[action.first_piece], *last = first + action.piece_count;
    const Word from = action.source.address + action.source.moves * item.shift;
    const Word to = action.target.address + action.target.moves * item.shift;
    const Memory* source = nullptr;
    if (action.sort != Action::STORE) {
      if (!(source = find(action.source, row.core, from))) return false;
      for (const Piece* piece = first; source->counters && piece < last; ++piece)
        if (!are_defined(source->marks + from + piece->source, piece->size_bytes)) return false;
    }
    if (action.sort == Action::LOAD)
      return item.is_guess && !__builtin_memcmp(source->data + from, &item.value, first->size_bytes);
    Memory* target = find(action.target, row.core, to);
    if (!target || !(target->counters || may_write(*target, to + action.target.low, to + action.target.high))) return false;
    if (action.sort == Action::STORE) write(*target, to, &item.value, first->size_bytes);
    else
      for (const Piece* piece = first; piece < last; ++piece)
        write(*target, to + piece->target, source->data + from + piece->source, piece->size_bytes);
    return true;
  }
};

// Does the steps that only move bytes which lie inside their buffers and are all defined. engine/state.py does the rest.
#pragma once

#include "rows.hpp"

constexpr Word MAX_MEMORIES = 16;
constexpr unsigned char DEFINED = 1;

constexpr Word NEVER_WRITTEN = 1LL << 62;  // in place of a checkpoint

// A core's buffer, or an array. It has no bytes until Python has attached them. `_attach` in copier.py lists these.
struct Memory {
  unsigned char* data;
  Word size_bytes;
  // Of a MarkedBuffer:
  unsigned char* marks;
  Word* counters;
  // Of a CheckpointedArray that may be written:
  unsigned char* written_since_checkpoint;
  Word *checkpoint, *first, *last;
};

// Some pieces in `Copier::pieces`.
struct Pieces {
  Word first, count;
};

struct Place {
  Word memory, array;  // one of them is -1
  Word address, moves;
  Word low, high;
  Pieces runs;  // all its bytes, as sources
};

struct Piece {
  Word source, target, size_bytes;
};

// `plan` in copier.py lists these.
struct Action {
  enum Sort : Word { FOR_PYTHON, NO_BYTES, UNKNOWN_LOAD, COPY, LOAD, STORE } sort;
  Place source, target;
  Pieces pieces;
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

  struct Range {
    const Piece *first, *last;
    const Piece* begin() const { return first; }
    const Piece* end() const { return last; }
  };
  Range each(Pieces some) const { return {&pieces[some.first], &pieces[some.first] + some.count}; }

  bool are_defined(const Memory& memory, Word address, Pieces runs) const {
    unsigned char others = 0;
    for (const Piece& run : each(runs))
      for (const unsigned char *mark = memory.marks + address + run.source, *end = mark + run.size_bytes; mark < end; ++mark)
        others |= *mark ^ DEFINED;
    return !others;
  }

  // Gives false for a page that a checkpoint still needs, which has to be saved first.
  bool prepare_pages(Memory& array, Word low, Word high) const {
    if (!array.checkpoint) return false;
    for (Word page = low / page_bytes; page * page_bytes < high; ++page) {
      if (array.written_since_checkpoint[page]) continue;
      if (array.last[page] != NEVER_WRITTEN) return false;
      array.first[page] = array.last[page] = *array.checkpoint;
      array.written_since_checkpoint[page] = true;
    }
    return true;
  }

  void prepare_marks(Memory& buffer, Word address, Pieces runs) const {
    buffer.counters[1] = true;
    if (are_defined(buffer, address, runs)) return;
    for (const Piece& run : each(runs)) __builtin_memset(buffer.marks + address + run.source, DEFINED, run.size_bytes);
    ++buffer.counters[0];
  }

  bool apply(const Row& row) {
    const Item& item = row.item;
    if (item.number >= actions.count) return false;
    const Action& action = actions[item.number];
    if (action.sort <= Action::NO_BYTES) return action.sort == Action::NO_BYTES;
    if (action.sort == Action::UNKNOWN_LOAD) return item.is_guess;
    const Word from = action.source.address + action.source.moves * item.shift;
    const Word to = action.target.address + action.target.moves * item.shift;
    auto* bytes = reinterpret_cast<const unsigned char*>(&item.value);
    if (action.sort != Action::STORE) {
      const Memory* source = find(action.source, row.core, from);
      if (!source || (source->marks && !are_defined(*source, from, action.source.runs))) return false;
      bytes = source->data + from;
    }
    if (action.sort == Action::LOAD) return item.is_guess && !__builtin_memcmp(bytes, &item.value, action.source.high);
    Memory* target = find(action.target, row.core, to);
    if (!target) return false;
    if (target->marks) prepare_marks(*target, to, action.target.runs);
    else if (!prepare_pages(*target, to + action.target.low, to + action.target.high)) return false;
    for (const Piece& piece : each(action.pieces)) copy(target->data + to + piece.target, bytes + piece.source, piece.size_bytes);
    return true;
  }

  // A change of layout is many short pieces, and a call for each would be most of its cost.
  static void copy(unsigned char* target, const unsigned char* source, Word size_bytes) {
    if (size_bytes == 2) __builtin_memcpy(target, source, 2);
    else if (size_bytes == 4) __builtin_memcpy(target, source, 4);
    else if (size_bytes == 32) __builtin_memcpy(target, source, 32);
    else if (size_bytes == 64) __builtin_memcpy(target, source, 64);
    else __builtin_memcpy(target, source, size_bytes);
  }
};

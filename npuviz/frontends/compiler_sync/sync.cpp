// The twin of plain.py, which explains it. It only says what to put before each instruction.
#include "native.hpp"

namespace {

// In the order of ORDERED_AFTER in plain.py, and each with the pipes that it is ordered after.
enum Pipe : Word { S, V, MTE2, MTE3, PIPES };
constexpr Pipe SOURCES[PIPES][4] = {{V, MTE2, MTE3, PIPES}, {S, V, PIPES}, {S, PIPES}, {S, PIPES}};
constexpr Word MAX_RANGES = 32, REGISTERS = 0;

struct Range {
  Word buffer, low, high, moves;
};

// compiled.py writes these. The flags that it waits for and sets follow, and then the ranges that it reads and writes.
struct Description {
  Word pipe;  // PIPES for any other
  enum Barrier : Word { NONE, OF_PIPE, OF_CORE } barrier;
  Word is_followed;
  Word wait_count, set_count, read_count, write_count;
  const Word* flags() const { return reinterpret_cast<const Word*>(this + 1); }
  const Range* reads() const { return reinterpret_cast<const Range*>(flags() + wait_count + set_count); }
  const Range* writes() const { return reads() + read_count; }
};

struct Done {
  Word of[PIPES];
};

struct Uses {
  struct Use {
    Word low, high, count;
  };
  Use known[MAX_RANGES + 1];
  Word size;

  void add(Use use) {
    Word at = 0;
    while (at < size && (known[at].low != use.low || known[at].high != use.high)) ++at;
    known[at] = use;
    if (at == size) ++size;
    if (size <= MAX_RANGES) return;
    for (const Use& other : known) use = {other.low < use.low ? other.low : use.low, larger(other.high, use.high), use.count};
    known[0] = use;
    size = 1;
  }
  bool has_later(Word low, Word high, Word done) const {
    for (Word at = 0; at < size; ++at)
      if (known[at].count > done && known[at].low < high && low < known[at].high) return true;
    return false;
  }
};

struct Buffer {
  Uses reads[PIPES], writes[PIPES];
};

struct Core {
  Done issued, follows[PIPES];
  List<Queue> set_flags;
  Pool<Done> sets;
  List<Buffer*> buffers;

  void take(Word pipe, Word flag) {
    if (!set_flags[flag].count) return;
    const Done done = sets.pop(set_flags[flag]);
    for (Word source = 0; source < PIPES; ++source) follows[pipe].of[source] = larger(follows[pipe].of[source], done.of[source]);
  }
  void set(Word pipe, Word flag) {
    Done done = follows[pipe];
    done.of[pipe] = issued.of[pipe];
    sets.push(set_flags[flag], done);
  }

  bool must_wait(const Description& step, Word shift, Word source) const {
    Word done = follows[step.pipe].of[source];
    if (source != S) done = larger(done, follows[S].of[source]);
    if (done == issued.of[source]) return false;
    for (const Range* range = step.reads(); range < step.writes() + step.write_count; ++range) {
      if (source == step.pipe && range->buffer == REGISTERS) continue;
      const Word low = range->low + range->moves * shift, high = range->high + range->moves * shift;
      const Buffer& buffer = *buffers[range->buffer];
      if (buffer.writes[source].has_later(low, high, done)) return true;
      if (range >= step.writes() && buffer.reads[source].has_later(low, high, done)) return true;
    }
    return false;
  }

  bool make_room(const Description& step) {
    for (const Range* range = step.reads(); range < step.writes() + step.write_count; ++range) {
      if (!buffers.grow_to(range->buffer + 1)) return false;
      Buffer*& buffer = buffers[range->buffer];
      if (!buffer && !(buffer = static_cast<Buffer*>(calloc(1, sizeof(Buffer))))) return false;
    }
    return sets.reserve(step.set_count + 1);
  }

  // Gives a bit for each of the pipe's sources that it must be ordered after.
  unsigned pass(const Description& step, Word shift) {
    const Word pipe = step.pipe;
    unsigned added = 0;
    for (Word i = 0; i < step.wait_count; ++i) take(pipe, step.flags()[i]);
    if (step.barrier == Description::OF_CORE)
      for (Done& done : follows) done = issued;
    if (step.is_followed) {
      for (Word place = 0, source; (source = SOURCES[pipe][place]) != PIPES; ++place) {
        if (!must_wait(step, shift, source)) continue;
        added |= 1 << place;
        if (source == pipe) follows[pipe].of[pipe] = issued.of[pipe];
        else set(source, source * PIPES + pipe), take(pipe, source * PIPES + pipe);
      }
      const Word count = ++issued.of[pipe];
      for (const Range* range = pipe == S ? step.writes() : step.reads(); range < step.writes() + step.write_count; ++range) {
        Buffer& buffer = *buffers[range->buffer];
        (range < step.writes() ? buffer.reads : buffer.writes)[pipe].add(
            {range->low + range->moves * shift, range->high + range->moves * shift, count});
      }
    }
    if (step.barrier == Description::OF_PIPE) follows[pipe].of[pipe] = issued.of[pipe];
    for (Word i = 0; i < step.set_count; ++i) set(pipe, step.flags()[step.wait_count + i]);
    return added;
  }
};

}  // namespace

EXPORT new_core() {
  void* core = calloc(1, sizeof(Core));
  return core ? Word(core) : -1;
}

EXPORT free_core(Core* core) {
  for (Buffer* buffer : core->buffers) free(buffer);
  core->buffers.release();
  core->set_flags.release();
  core->sets.nodes.release();
  free(core);
  return 0;
}

// Row i is described at `words + starts[numbers[i]]`. Gives -1 if it runs out of memory.
EXPORT find_sync(Core* core, const Word* words, Word flag_count, const Word* starts, const Word* numbers,
                 const Word* shifts, Word count, unsigned char* added) {
  if (!core->set_flags.grow_to(flag_count)) return -1;
  for (Word row = 0; row < count; ++row) {
    const auto& step = *reinterpret_cast<const Description*>(words + starts[numbers[row]]);
    if (!core->make_room(step)) return -1;
    added[row] = step.pipe == PIPES ? 0 : core->pass(step, shifts[row]);
  }
  return 0;
}

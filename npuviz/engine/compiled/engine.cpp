// The functions that scheduler.py and copier.py call. Those that need memory give -1 if they cannot have it.
#include "copier.hpp"
#include "scheduler.hpp"

namespace {

template <typename T>
Word made() {
  void* memory = calloc(1, sizeof(T));
  return memory ? Word(memory) : -1;
}

bool make_room(const Scheduler& scheduler, Core& core, Word number) {
  const Template& of = scheduler.templates[number];
  for (Word i = 0; i < of.wait_count + of.set_count; ++i)
    if (!core.flags.grow_to(scheduler.waits(of)[i] + 1)) return false;
  return core.bits.grow_to(of.gate_words);
}

}  // namespace

EXPORT new_scheduler(const double* rates, Word opens, Word cache_bytes, Word always_hits) {
  const Word address = made<Scheduler>();
  if (address == -1) return -1;
  SharedBandwidth& bandwidth = reinterpret_cast<Scheduler*>(address)->bandwidth;
  bandwidth.from_memory = {{}, rates[0], 0, double(opens), NEVER};
  bandwidth.from_cache = {{}, rates[1], 0, double(opens), NEVER};
  bandwidth.cache.room_bytes = cache_bytes;
  bandwidth.always_hits = always_hits;
  return address;
}

EXPORT free_scheduler(Scheduler* self) {
  self->templates.release();
  self->words.release();
  self->joint.release();
  self->endings.release();
  self->bandwidth.release();
  self->issued.nodes.release();
  self->tokens.nodes.release();
  self->waiters.nodes.release();
  free(self);
  return 0;
}

// Each is given as its fields, followed by its words.
EXPORT add_templates(Scheduler* self, const Word* given, Word count) {
  for (; count; --count) {
    Template added = *reinterpret_cast<const Template*>(given);
    const Word words = added.gate_words + added.wait_count + added.set_count;
    given += sizeof(Template) / sizeof(Word);
    added.start = self->words.count;
    if (!self->words.append(given, words) || !self->templates.append(&added, 1)) return -1;
    self->most_flags_of_one = larger(self->most_flags_of_one, added.wait_count + added.set_count);
    given += words;
  }
  return 0;
}

// `pipes` has, for each of the core's own, its number and the depth of its queue.
EXPORT new_core(Scheduler* self, Word index, const Word* pipes, Word count) {
  const Word address = made<Core>();
  if (address == -1) return -1;
  Core* core = reinterpret_cast<Core*>(address);
  core->index = index;
  for (Word i = 0; i < count; ++i) core->pipes[pipes[2 * i]] = {core, index * 64 + i, pipes[2 * i + 1]};
  ++self->live_cores;
  return address;
}

// Frees what a core needs only while its program runs.
EXPORT end_core(Scheduler* self, Core* core) {
  core->items.release();
  core->next = 0;
  --self->live_cores;
  return 0;
}

EXPORT free_core(Core* core) {
  core->items.release();
  core->flags.release();
  core->bits.release();
  free(core);
  return 0;
}

// The first `guesses` items do not wait for what they read.
EXPORT feed(Scheduler* self, Core* core, const int* numbers, const int* index, const Word* shifts, const Word* values,
            Word count, Word guesses) {
  core->items.count = core->next = 0;
  if (!core->items.reserve(count)) return -1;
  for (Word i = 0; i < count; ++i) {
    if (!make_room(*self, *core, numbers[index[i]])) return -1;
    core->items.push({numbers[index[i]], shifts[i], values[i], i < guesses});
  }
  return 0;
}

EXPORT issue(Scheduler* self, Core* core) { return self->issue(*core); }
EXPORT advance(Scheduler* self) { return self->advance(); }

EXPORT deliver(Scheduler* self, Core* core, Word flag, Word setter, Word arrival) {
  if (!core->flags.grow_to(flag + 1) || !self->reserve()) return -1;
  self->deliver(*core, flag, {setter, arrival});
  return 0;
}

// The item that is about to complete.
EXPORT completing(Scheduler* self) { return Word(&self->issued.front(self->current->queue).item); }

EXPORT substitute(Scheduler* self, Core* core, Item* item, Word number) {
  *item = {number};
  return make_room(*self, *core, number) ? 0 : -1;
}

// These three give a count of what there is to list, and list it if `out` is not null.
EXPORT list_queued(Scheduler* self, Core* core, Word lane, Row* out) {
  const Pipe& pipe = core->pipes[lane];
  Word start = pipe.start;
  if (out)
    self->issued.each(pipe.queue, [&](const Issued& one) {
      *out++ = {core->index, one.place, start, -1, -1, one.item};
      start = -1;
    });
  return pipe.queue.count;
}

// Three words for each: when its flag was first used, the flag, and the setter.
EXPORT list_tokens(Scheduler* self, Core* core, Word* out) {
  Word count = 0;
  for (Word flag = 0; flag < core->flags.count; ++flag)
    self->tokens.each(core->flags[flag].tokens, [&](const Token& token) {
      if (out) *out++ = core->flags[flag].first_use, *out++ = flag, *out++ = token.setter;
      ++count;
    });
  return count;
}

EXPORT list_joint(Scheduler* self, Word* out) {
  if (out && self->joint.count) __builtin_memcpy(out, self->joint.items, self->joint.count * sizeof(Word));
  return self->joint.count / 2;
}

EXPORT new_copier(Word page_bytes) {
  const Word address = made<Copier>();
  if (address != -1) reinterpret_cast<Copier*>(address)->page_bytes = page_bytes;
  return address;
}

EXPORT free_copier(Copier* self) {
  for (Memory* memories : self->cores) free(memories);
  self->actions.release();
  self->pieces.release();
  self->arrays.release();
  self->cores.release();
  free(self);
  return 0;
}

// Gives the place of the first.
EXPORT add_pieces(Copier* self, const Piece* pieces, Word count) {
  return self->pieces.append(pieces, count) ? self->pieces.count - count : -1;
}

EXPORT set_action(Copier* self, Word number, const Action* action) {
  if (!self->actions.grow_to(number + 1)) return -1;
  self->actions[number] = *action;
  return 0;
}

EXPORT attach_array(Copier* self, Word array, const Memory* memory) {
  if (!self->arrays.grow_to(array + 1)) return -1;
  self->arrays[array] = *memory;
  return 0;
}

EXPORT attach_buffer(Copier* self, Word core, Word number, const Memory* memory) {
  if (!self->cores.grow_to(core + 1)) return -1;
  Memory*& memories = self->cores[core];
  if (!memories && !(memories = static_cast<Memory*>(calloc(MAX_MEMORIES, sizeof(Memory))))) return -1;
  memories[number] = *memory;
  return 0;
}

EXPORT detach_core(Copier* self, Word core) {
  if (core < self->cores.count) free(self->cores[core]), self->cores[core] = nullptr;
  return 0;
}

EXPORT apply(Copier* self, const Row* rows, Word start, Word stop) { return self->apply(rows, start, stop); }

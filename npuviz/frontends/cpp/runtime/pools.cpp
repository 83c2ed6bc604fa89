// Where Ascend C's buffers lie: TPipe, TBufPool and InitBuffer.
#include "queues.hpp"

namespace {

constexpr Word PIPE_SLOTS = 64, ALIGNMENT_BYTES = 32;
constexpr Word PIPE_M = 2, PIPE_MTE1 = 3, PIPE_ALL = 6, MATMUL_EVENTS = 3;

Slot pipe_slots[PIPE_SLOTS];
Pool pipe;  // holds the slots of all the memories
Pool pipe_memories[npuviz::ON_CHIP_MEMORIES];
bool is_open;

Word aligned(Word size_bytes) { return (size_bytes + ALIGNMENT_BYTES - 1) & -ALIGNMENT_BYTES; }

void flag(const char* op, Word source, Word target, Word event) {
  npuviz_begin(op);
  npuviz_number(npuviz::SIGNED, source);
  npuviz_number(npuviz::SIGNED, target);
  npuviz_number(npuviz::SIGNED, event);
  npuviz_end();
}

void wait_until_all_free(Pool& pool) {
  for (Word i = 0; i < pool.slot_count; ++i) wait_until_free(pool.slots[i]);
}

void rewind_pipe() {
  // The sizes of the memories are in the order of PTO's TileType, which is also that of `Memory`.
  for (Word memory = 0; memory < npuviz::ON_CHIP_MEMORIES; ++memory)
    pipe_memories[memory] = {.end = context.capacities[memory], .is_ready = true};
  pipe = {.slots = pipe_slots, .capacity = PIPE_SLOTS};
}

void report_unfreed() {
  for (Word i = 0; i < pipe.slot_count; ++i)
    if (pipe.slots[i].state > npuviz::FREE) {
      begin_fault("never freed", nullptr);
      put_slot_and_site(pipe.slots[i]);
      npuviz_end();
    }
}

Pool& checked(Pool* pool, const void* owner, npuviz::Memory memory) {
  if (pool && !pool->is_ready) {
    begin_fault("no InitBufPool", owner);
    halt();
  }
  return pool ? *pool : *npuviz_pipe_pool(memory);
}

// The device lets a buffer run past the end, so the kernel goes on.
Word cut(Pool& pool, const void* owner, npuviz::Memory memory, Word count, Word size_bytes) {
  const Word start = pool.next;
  pool.next += count * size_bytes;
  const bool is_on_this_core = (memory == npuviz::UB) != bool(context.is_cube);
  if (pool.next > pool.end && start <= pool.end && is_on_this_core) {
    begin_fault("no room", owner);
    const Word details[] = {memory, count, size_bytes, start - pool.start, pool.end - pool.start};
    for (const Word detail : details) npuviz_number(npuviz::SIGNED, detail);
    npuviz_number(npuviz::SIGNED, pool.name.variable);
    npuviz_number(npuviz::SIGNED, pool.name.offset);
    npuviz_end();
  }
  return start;
}

}  // namespace

void forget_pipe() {
  is_open = false;
  release_all_events();
  rewind_pipe();
}

void put_holders_of(Route route) {
  for (Word i = 0; i < pipe.slot_count; ++i) {
    const Slot& slot = pipe.slots[i];
    const auto holds = [&](Word event, Route own) {
      return event != NO_EVENT && own.source == route.source && own.target == route.target;
    };
    if (holds(slot.freed_event, slot.freed_route) || holds(slot.queued_event, slot.queued_route)) put_slot_and_site(slot);
  }
}

extern "C" {

void npuviz_open_pipe() {
  reset_mask();
  if (is_open) wait_until_all_free(pipe);
  else release_all_events();
  rewind_pipe();
  // A cube core's pipe starts with flags that tell the matmul library that L0A, L0B and the bias table are free.
  for (Word i = 0; context.is_cube && !is_open && i < MATMUL_EVENTS; ++i)
    flag("set_flag", PIPE_M, PIPE_MTE1, npuviz_event(PIPE_M, PIPE_MTE1, true));
  is_open = true;
}

void npuviz_reset_pipe() {
  wait_until_all_free(pipe);
  rewind_pipe();
}

void npuviz_close_pipe(bool with_barrier) {
  if (!is_open) return;
  is_open = false;
  report_unfreed();
  npuviz_reset_pipe();
  for (Word event = 0; context.is_cube && event < MATMUL_EVENTS; ++event) flag("wait_flag", PIPE_M, PIPE_MTE1, event);
  if (!with_barrier) return;
  npuviz_begin("pipe_barrier");
  npuviz_number(npuviz::SIGNED, PIPE_ALL);
  npuviz_end();
}

Pool* npuviz_pipe_pool(npuviz::Memory memory) {
  if (!pipe.slots) rewind_pipe();
  return &pipe_memories[memory];
}

Slot* npuviz_init_buffer(Pool* given, const void* owner, Queue* queue, npuviz::Memory memory, Word count,
                         Word size_bytes) {
  Pool &room = checked(given, owner, memory), &holder = given ? *given : pipe;
  if (holder.slot_count + count > holder.capacity) {
    begin_fault("too many buffers", owner);
    npuviz_number(npuviz::SIGNED, holder.capacity);
    npuviz_number(npuviz::SIGNED, given != nullptr);
    halt();
  }
  size_bytes = aligned(size_bytes);
  const Word start = cut(room, owner, memory, count, size_bytes);
  Slot* slots = holder.slots + holder.slot_count;
  holder.slot_count += count;
  npuviz::Name name;
  npuviz_name(owner, &name);
  for (Word i = 0; i < count; ++i) {
    const npuviz::Buffer buffer{memory, start + i * size_bytes, size_bytes, name, queue ? i : -1};
    const Word state = queue ? npuviz::FREE : npuviz::NO_STATE;
    slots[i] = {.buffer = buffer, .queue = queue, .state = state, .queued_event = NO_EVENT, .freed_event = NO_EVENT};
    npuviz_begin("InitBuffer");
    put_slot(slots[i], "uint8");
    npuviz_end();
  }
  if (queue) *queue = {queue->memory, queue->forward, queue->depth, queue->ring, slots, count};
  return slots;
}

void npuviz_init_pool(Pool* parent, const void* owner, Pool* pool, npuviz::Memory memory, Word size_bytes,
                      const Pool* shared) {
  size_bytes = aligned(size_bytes);
  pool->start = pool->next = shared ? shared->start : cut(checked(parent, owner, memory), owner, memory, 1, size_bytes);
  pool->end = pool->start + size_bytes;
  pool->slot_count = 0;
  pool->is_ready = true;
  npuviz_name(owner, &pool->name);
}

void npuviz_reset_pool(Pool* pool) {
  wait_until_all_free(*pool);
  pool->next = pool->start;
  pool->slot_count = 0;
}

void npuviz_buffer_at(npuviz::Memory memory, Word address, npuviz::Buffer* found) {
  for (Word i = 0; i < pipe.slot_count; ++i)
    if (const npuviz::Buffer& buffer = pipe.slots[i].buffer;
        buffer.memory == memory && Size(address - buffer.start) < Size(buffer.size_bytes))
      *found = buffer;
}
}

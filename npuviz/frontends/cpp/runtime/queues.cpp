// Ascend C's queues. They are scalar code that issues real flags, so races and deadlocks need no checker of their own.
#include "queues.hpp"

namespace {

Route reversed(Route route) { return {route.target, route.source}; }

// One step for isa/cce/queues.py: it takes a slot to a state, and sets or waits for a flag on the way.
void step(Slot& slot, npuviz::SlotState state, Route route, Word event, const char* dtype) {
  slot.state = state;
  slot.site = top_frame ? static_cast<unsigned>(top_frame->place) : 0;
  npuviz_begin("queue step");
  put_slot(slot, dtype);
  npuviz_number(npuviz::SIGNED, route.source);
  npuviz_number(npuviz::SIGNED, route.target);
  npuviz_number(npuviz::SIGNED, event);
  npuviz_end();
}

// Waits for a flag if there is one, and gives its id back.
void wait_step(Slot& slot, npuviz::SlotState state, Route route, Word& event, const char* dtype) {
  step(slot, state, route, event, dtype);
  npuviz_release_event(route.source, route.target, event);
  event = NO_EVENT;
}

void require_buffers(const void* owner, const Queue* queue) {
  if (queue->slots) return;
  begin_fault("no InitBuffer", owner);
  halt();
}

[[noreturn]] void halt_showing_slots(const char* kind, const void* owner, const Queue* queue) {
  begin_fault(kind, owner);
  npuviz_number(npuviz::SIGNED, queue->depth);
  for (Word i = 0; i < queue->slot_count; ++i) put_slot_and_site(queue->slots[i]);
  halt();
}

[[noreturn]] void halt_showing(const char* kind, const void* owner, const Slot& slot) {
  begin_fault(kind, owner);
  put_slot_and_site(slot);
  halt();
}

void report(const char* kind, const void* owner, const Slot& slot) {
  begin_fault(kind, owner);
  put_slot_and_site(slot);
  npuviz_end();
}

// A tensor goes by the events of the queue that it is given to, which matters only if those differ from its own.
void require_queues_tensor(const void* owner, const Queue* queue, const Slot* slot) {
  require_buffers(owner, queue);
  if (!slot) {
    begin_fault("no buffer", owner);
    halt();
  }
  const Queue* own = slot->queue;
  if (own != queue && (!own || own->forward.source != queue->forward.source || own->forward.target != queue->forward.target))
    report("another queue's", owner, *slot);
}

}  // namespace

void put_slot(const Slot& slot, const char* dtype) {
  npuviz::OnChipFields fields{.address = slot.buffer.start, .buffer = slot.buffer, .state = slot.state};
  for (Word i = 0; i < 8 && dtype[i]; ++i) fields.dtype[i] = dtype[i];
  npuviz_on_chip(&fields);
}

void put_slot_and_site(const Slot& slot) {
  put_slot(slot, "uint8");
  npuviz_number(npuviz::SIGNED, slot.site);
}

void begin_fault(const char* kind, const void* owner) {
  npuviz::Name name;
  if (owner) npuviz_name(owner, &name);
  npuviz_begin("misuse");
  npuviz_text(kind);
  npuviz_number(npuviz::SIGNED, name.variable);
  npuviz_number(npuviz::SIGNED, name.offset);
}

void halt() {
  npuviz_end();
  flush();
  __builtin_trap();
}

void wait_until_free(Slot& slot) {
  if (slot.freed_event != NO_EVENT) wait_step(slot, npuviz::FREE, slot.freed_route, slot.freed_event, "uint8");
}

extern "C" {

Slot* npuviz_alloc_tensor(const void* owner, Queue* queue, const char* dtype) {
  require_buffers(owner, queue);
  for (Word tried = 0; tried < queue->slot_count; ++tried) {
    Slot& slot = queue->slots[queue->cursor];
    queue->cursor = (queue->cursor + 1) % queue->slot_count;
    if (slot.state != npuviz::FREE) continue;
    const Route route = slot.freed_event == NO_EVENT ? reversed(queue->forward) : slot.freed_route;
    wait_step(slot, npuviz::ALLOCATED, route, slot.freed_event, dtype);
    return &slot;
  }
  halt_showing_slots("no free buffer", owner, queue);
}

void npuviz_enque(const void* owner, Queue* queue, Slot* slot, const Route* route, const char* dtype) {
  require_queues_tensor(owner, queue, slot);
  if (slot->state == npuviz::FREE || slot->state == npuviz::QUEUED) halt_showing("cannot enqueue", owner, *slot);
  if (queue->depth && queue->queued == queue->depth) halt_showing_slots("too shallow", owner, queue);
  slot->queued_route = route ? *route : queue->forward;
  slot->queued_event = npuviz_event(slot->queued_route.source, slot->queued_route.target, true);
  if (queue->depth) queue->ring[(queue->head + queue->queued) % queue->depth] = slot;
  ++queue->queued;
  step(*slot, npuviz::QUEUED, slot->queued_route, slot->queued_event, dtype);
}

Slot* npuviz_deque(const void* owner, Queue* queue, Slot* in_place, const char* dtype) {
  require_buffers(owner, queue);
  Slot* slot = !queue->queued ? nullptr : queue->depth ? queue->ring[queue->head] : in_place;
  if (!slot || (!queue->depth && slot->state != npuviz::QUEUED)) halt_showing_slots("empty", owner, queue);
  if (queue->depth) queue->head = (queue->head + 1) % queue->depth;
  --queue->queued;
  wait_step(*slot, npuviz::DEQUEUED, slot->queued_route, slot->queued_event, dtype);
  return slot;
}

void npuviz_free_tensor(const void* owner, Queue* queue, Slot* slot, const char* dtype) {
  require_queues_tensor(owner, queue, slot);
  if (slot->state == npuviz::FREE) return report("freed twice", owner, *slot);
  if (slot->state == npuviz::QUEUED) report("freed while queued", owner, *slot);  // a device goes on
  const Route route = reversed(queue->forward);
  slot->freed_event = npuviz_event(route.source, route.target, true);
  slot->freed_route = route;
  step(*slot, npuviz::FREE, route, slot->freed_event, dtype);
}

void npuviz_free_all_events(Queue* queue) {
  for (Word i = 0; i < queue->slot_count; ++i) wait_until_free(queue->slots[i]);
}

Slot* npuviz_checked_buffer(const void* owner, Slot* slot) {
  if (slot) return slot;
  begin_fault("no InitBuffer", owner);
  halt();
}
}

// What Ascend C's TPipe and queues keep. The logic is in runtime/queues.cpp, which is compiled once for all kernels.
#pragma once

#include "buffers.hpp"

namespace npuviz {

// A kind of flag: the values of pipe_t that set it and that wait for it.
struct Route {
  Word source, target;
};

struct Queue;

// A buffer that `InitBuffer` made.
struct Slot {
  Buffer buffer;
  Queue* queue;  // null for a TBuf
  Word state;
  Word site;  // of the call that last changed its state
  Route queued_route, freed_route;
  Word queued_event, freed_event;  // the flag that is set and not yet waited for; -1 for none
  Word tag;                        // the user's
};

struct Queue {
  Memory memory;
  Route forward;  // from the pipe that fills a buffer to the one that uses it. The way back says that it is free
  Word depth;     // 0 for a queue that works in place
  Slot** ring;    // the tensors that are enqueued and not yet dequeued
  Slot* slots = nullptr;
  Word slot_count = 0, cursor = 0, head = 0, queued = 0;
};

// Memory that buffers are cut from, one after another.
struct Pool {
  Word start = 0, next = 0, end = 0;
  Slot* slots = nullptr;
  Word slot_count = 0, capacity = 0;
  Name name;
  bool is_ready = false;
};

}  // namespace npuviz

extern "C" {
void npuviz_open_pipe();
void npuviz_reset_pipe();
// Waits for every buffer that was freed, and then with `with_barrier` for all pipes.
void npuviz_close_pipe(bool with_barrier);
npuviz::Pool* npuviz_pipe_pool(npuviz::Memory memory);

// A null pool is the pipe's own. `owner` is the user's TQue or TBuf, and `queue` is null for a TBuf.
npuviz::Slot* npuviz_init_buffer(npuviz::Pool* pool, const void* owner, npuviz::Queue* queue, npuviz::Memory memory,
                                 npuviz::Word count, npuviz::Word size_bytes);
// Lays `pool` over `shared` if that is given, and else cuts it from `parent`.
void npuviz_init_pool(npuviz::Pool* parent, const void* owner, npuviz::Pool* pool, npuviz::Memory memory,
                      npuviz::Word size_bytes, const npuviz::Pool* shared);
void npuviz_reset_pool(npuviz::Pool* pool);

// `owner` is the user's queue, for its name.
npuviz::Slot* npuviz_alloc_tensor(const void* owner, npuviz::Queue* queue, const char* dtype);
void npuviz_enque(const void* owner, npuviz::Queue* queue, npuviz::Slot* slot, const npuviz::Route* route,
                  const char* dtype);
// In a queue of depth 0, `in_place` says which tensor.
npuviz::Slot* npuviz_deque(const void* owner, npuviz::Queue* queue, npuviz::Slot* in_place, const char* dtype);
void npuviz_free_tensor(const void* owner, npuviz::Queue* queue, npuviz::Slot* slot, const char* dtype);
void npuviz_free_all_events(npuviz::Queue* queue);
// Gives a TBuf's slot, or stops the core if it has had no `InitBuffer`.
npuviz::Slot* npuviz_checked_buffer(const void* owner, npuviz::Slot* slot);

// The lowest event that is free on a route; with `takes`, it is then in use until it is released.
npuviz::Word npuviz_event(npuviz::Word source, npuviz::Word target, bool takes);
void npuviz_release_event(npuviz::Word source, npuviz::Word target, npuviz::Word event);
}

// For a pool that the kernel writes itself. It may count its room as it likes, but must lay buffers end to end.
#pragma once

#include "positions.hpp"

#include "../npuviz/queues.hpp"

namespace npuviz {

// What the vendor's TBufHandle stands for while a pool gives buffers away.
struct PoolHandle {
  Pool* pool;
  Word first_slot;

  // The pool's own code moves `next` on.
  Slot* give(const void* holder, Queue* queue, Memory memory, Word count, Word size_bytes) const {
    const Calling as("InitBuffer");
    const Word next = pool->next;
    Slot* first = npuviz_init_buffer(pool, holder, queue, memory, count, size_bytes);
    pool->next = next;
    return first;
  }
  void confirm(Word index, Word address) const {
    if (first_slot + index >= pool->slot_count || pool->slots[first_slot + index].buffer.start != address)
      npuviz_refuse("`InitBufHandle` in a pool that does not lay its buffers end to end");
  }
};

// The state that the macro below adds to a class.
template <int Capacity>
struct OwnPool {
  ~OwnPool() { reset(); }
  void reset() {
    const CallingWithSync as("Reset");
    npuviz_reset_pool(&pool);
    count = 0;
  }
  Pool pool{.slots = slots, .capacity = Capacity};
  Slot slots[Capacity];
  uint8_t count = 0;
};

}  // namespace npuviz

#define EXTERN_IMPL_BUFPOOL(Name, position, capacity)                                      \
 public:                                                                                   \
  static constexpr ::AscendC::TPosition poolPos = position;                                \
  ::npuviz::OwnPool<capacity> npuviz_own;                                                  \
  ::npuviz::Pool* npuviz_pool() { return &npuviz_own.pool; }                               \
  void Init() { npuviz_own.count = 0; }                                                    \
  void Reset() { npuviz_own.reset(); }                                                     \
  ::npuviz::PoolHandle GetBufHandle(uint8_t offset) { return {&npuviz_own.pool, offset}; } \
  uint32_t GetCurAddr() { return npuviz_own.pool.next; }                                   \
  void SetCurAddr(uint32_t curAddr) { npuviz_own.pool.next = curAddr; }                    \
  uint8_t GetCurBufSize() { return npuviz_own.count; }                                     \
  void SetCurBufSize(uint8_t curBufSize) { npuviz_own.count = curBufSize; }

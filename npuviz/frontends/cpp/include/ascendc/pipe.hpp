// TPipe and TBufPool, which give queues and TBufs their buffers. What they do is in runtime/pools.cpp.
#pragma once

#include "queues.hpp"

namespace AscendC {
class TPipe;
}

namespace npuviz {

inline AscendC::TPipe* current_pipe;

// What TPipe and TBufPool share. `pool()` is null for a TPipe.
template <typename Owner>
struct BufferSource {
  template <class Que>
  bool InitBuffer(Que& que, uint8_t num, uint32_t len) {
    init<Que>(&que, &que.npuviz_queue, num, len);
    return true;
  }
  template <AscendC::TPosition pos>
  bool InitBuffer(AscendC::TBuf<pos>& buf, uint32_t len) {
    buf.npuviz_slot = init<AscendC::TBuf<pos>>(&buf, nullptr, 1, len);
    return true;
  }
  // Older toolkits take a queue's form for a TBuf too.
  template <AscendC::TPosition pos>
  bool InitBuffer(AscendC::TBuf<pos>& buf, uint8_t num, uint32_t len) {
    return InitBuffer(buf, num * len);
  }

  template <class Child>
  bool InitBufPool(Child& bufPool, uint32_t len) {
    return init_pool(bufPool, len, nullptr);
  }
  template <class Child, class Shared>
  bool InitBufPool(Child& bufPool, uint32_t len, Shared& shareBuf) {
    return init_pool(bufPool, len, shareBuf.npuviz_pool());
  }

 private:
  template <class Holder>
  Slot* init(const Holder* holder, Queue* queue, Word count, Word size_bytes) {
    constexpr Memory memory = memory_of(Holder::npuviz_position);
    if constexpr (memory == GM) npuviz_refuse("a queue whose buffers are in global memory");
    else note_work_in<memory>();
    const Calling as("InitBuffer");
    return npuviz_init_buffer(static_cast<Owner*>(this)->npuviz_pool(), holder, queue, memory, count, size_bytes);
  }
  template <class Child>
  bool init_pool(Child& child, Word size_bytes, const Pool* shared) {
    const Calling as("InitBufPool");
    npuviz_init_pool(static_cast<Owner*>(this)->npuviz_pool(), &child, child.npuviz_pool(), memory_of(Child::poolPos),
                     size_bytes, shared);
    return true;
  }
};

}  // namespace npuviz

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public npuviz::BufferSource<TBufPool<pos, bufIDSize>> {
 public:
  static constexpr TPosition poolPos = pos;

  TBufPool() {}
  ~TBufPool() {
    const npuviz::CallingWithSync as("~TBufPool");
    Reset();
  }
  void Reset() {
    const npuviz::CallingWithSync as("Reset");
    npuviz_reset_pool(&pool_);
  }
  npuviz::Pool* npuviz_pool() { return &pool_; }

 private:
  npuviz::Pool pool_{.slots = slots_, .capacity = bufIDSize};
  npuviz::Slot slots_[bufIDSize];
};

class TPipe : public npuviz::BufferSource<TPipe> {
 public:
  TPipe() {
    const npuviz::CallingWithSync as("TPipe");
    Init();
  }
  ~TPipe() { close("~TPipe", true); }

  void Init() {
    const npuviz::CallingWithSync as("Init");
    npuviz::current_pipe = this;
    set_atomic_none();
    npuviz_open_pipe();
  }
  void Reset() {
    const npuviz::CallingWithSync as("Reset");
    set_atomic_none();
    npuviz_mask_register = {};
    npuviz_reset_pipe();
  }
  void Destroy() { close("Destroy", true); }
  void DestroyWithoutPipeAll() { close("DestroyWithoutPipeAll", false); }

  template <HardEvent evt>
  TEventID AllocEventID() {
    return AscendC::AllocEventID<evt>();
  }
  template <HardEvent evt>
  void ReleaseEventID(TEventID id) {
    AscendC::ReleaseEventID<evt>(id);
  }
  template <HardEvent evt>
  TEventID FetchEventID() {
    return FetchEventID(evt);
  }
  TEventID FetchEventID(HardEvent evt) {
    const npuviz::Calling as("FetchEventID");
    return npuviz::free_event(evt, false);
  }

  template <TPosition pos, typename T>
  LocalTensor<T> GetAbsAddr(int32_t offset, int32_t size) const {
    return LocalTensor<T>(pos, offset * sizeof(T), size);
  }

  npuviz::Pool* npuviz_pool() { return nullptr; }

 private:
  void close(const char* call, bool with_barrier) {
    const npuviz::CallingWithSync as(call);
    if (npuviz::current_pipe == this) npuviz_close_pipe(with_barrier);
  }
};

// Gives the memory that no buffer has taken, without reserving it. The last 8 KiB of UB are some calls' scratch.
template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popBuffer) {
  constexpr npuviz::Memory memory = npuviz::memory_of(pos);
  const npuviz::Pool& pool = *npuviz_pipe_pool(memory);
  const npuviz::Word free_bytes = pool.end - pool.next - (memory == npuviz::UB ? 8192 : 0);
  popBuffer.npuviz_place.lay(pos, pool.next, free_bytes > 0 ? free_bytes : 0);
  return free_bytes > 0;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return npuviz::current_pipe; }
namespace AscendC {
using ::GetTPipePtr;
}

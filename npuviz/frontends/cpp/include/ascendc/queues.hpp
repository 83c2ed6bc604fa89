// TQue, TQueBind and TBuf. What they do is in runtime/queues.cpp.
#pragma once

#include "events.hpp"
#include "own_pool.hpp"
#include "tensors.hpp"

namespace npuviz {

// The pipe that fills a buffer and the one that uses it depend only on the two memories, never on what wrote it.
constexpr Route route_between(AscendC::TPosition source, AscendC::TPosition target) {
  const Memory from = memory_of(source), to = memory_of(target);
  if (from == GM) return {PIPE_MTE2, to == UB ? PIPE_V : to == L1 ? PIPE_MTE1 : PIPE_M};
  if (from == UB) return to == GM ? Route{PIPE_V, PIPE_MTE3} : to == L1 ? Route{PIPE_MTE3, PIPE_MTE1} : Route{PIPE_MTE2, PIPE_MTE3};
  if (from == L1) return {PIPE_MTE1, to == UB ? PIPE_V : to == SCALING ? PIPE_FIX : PIPE_M};
  return {PIPE_M, PIPE_FIX};
}

// Where the data of a TQue at a position comes from, and where it goes.
constexpr AscendC::TPosition end_of(AscendC::TPosition position, bool is_source) {
  using enum AscendC::TPosition;
  switch (position) {
    case A1: case B1: case C1: case VECIN: return is_source ? AscendC::TPosition::GM : position;
    case A2: return is_source ? A1 : A2;
    case B2: case C2PIPE2GM: return is_source ? B1 : position;
    case C2: return is_source ? C1 : C2;
    case CO1: return is_source ? CO1 : CO2;
    case VECOUT: case SPM: return is_source ? VECOUT : AscendC::TPosition::GM;
    default: return position;
  }
}

}  // namespace npuviz

namespace AscendC {

using TBufHandle = uint8_t*;
enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };

struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  static constexpr TPosition npuviz_position = GetPhyType(dst) == Hardware::GM ? src : dst;
  npuviz::Queue npuviz_queue{npuviz::memory_of(npuviz_position), route_, depth, ring_};

  void InitStartBufHandle(npuviz::PoolHandle handle, uint8_t num, uint32_t len) {
    handle.give(this, &npuviz_queue, npuviz::memory_of(npuviz_position), num, len);
  }
  void InitBufHandle(void*, uint32_t index, npuviz::PoolHandle handle, uint32_t curPoolAddr, uint32_t) {
    handle.confirm(index, curPoolAddr);
  }

  TQueBind() {}
  TQueBind(const TQueBind& other) { *this = other; }
  TQueBind& operator=(const TQueBind& other) {
    npuviz_queue = other.npuviz_queue;
    npuviz_queue.ring = ring_;
    __builtin_memcpy(ring_, other.ring_, sizeof ring_);
    return *this;
  }

  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor) {
    const npuviz::CallingWithSync as("AllocTensor");
    tensor.npuviz_place.take(npuviz_alloc_tensor(this, &npuviz_queue, npuviz::dtype_name<T>.text), npuviz_position);
  }
  template <typename T>
  LocalTensor<T> AllocTensor() {
    LocalTensor<T> tensor;
    AllocTensor(tensor);
    return tensor;
  }

  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    return enque(tensor.npuviz_place.slot, nullptr, npuviz::dtype_name<T>.text);
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    static constexpr npuviz::Route route = npuviz::route_between(srcUserPos, dstUserPos);
    return enque(tensor.npuviz_place.slot, &route, npuviz::dtype_name<T>.text);
  }

  template <typename T>
  void DeQue(LocalTensor<T>& tensor) {
    const npuviz::CallingWithSync as("DeQue");
    npuviz::Slot* slot = npuviz_deque(this, &npuviz_queue, tensor.npuviz_place.slot, npuviz::dtype_name<T>.text);
    tensor.npuviz_place.take(slot, npuviz_position);
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    LocalTensor<T> tensor;
    DeQue(tensor);
    return tensor;
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  LocalTensor<T> DeQue() {
    return DeQue<T>();
  }

  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    const npuviz::CallingWithSync as("FreeTensor");
    npuviz_free_tensor(this, &npuviz_queue, tensor.npuviz_place.slot, npuviz::dtype_name<T>.text);
  }
  void FreeAllEvent() {
    const npuviz::CallingWithSync as("FreeAllEvent");
    npuviz_free_all_events(&npuviz_queue);
  }

  bool VacantInQue() const { return npuviz_queue.queued < depth; }
  bool HasTensorInQue() const { return npuviz_queue.queued; }
  int32_t GetTensorCountInQue() const { return npuviz_queue.queued; }
  bool HasIdleBuffer() const {
    for (npuviz::Word i = 0; i < npuviz_queue.slot_count; ++i)
      if (npuviz_queue.slots[i].state == npuviz::FREE) return true;
    return false;
  }
  template <typename T>
  TBufState GetState(const LocalTensor<T>& tensor) const {
    return TBufState(tensor.npuviz_place.slot->state - npuviz::FREE);
  }

 private:
  bool enque(npuviz::Slot* slot, const npuviz::Route* route, const char* dtype) {
    const npuviz::CallingWithSync as("EnQue");
    npuviz_enque(this, &npuviz_queue, slot, route, dtype);
    return true;
  }

  static constexpr npuviz::Route route_ = npuviz::route_between(src, dst);
  npuviz::Slot* ring_[depth ? depth : 1];
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<npuviz::end_of(pos, true), npuviz::end_of(pos, false), depth, mask> {};

template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM>
class TBuf {
 public:
  static constexpr TPosition npuviz_position = pos;
  npuviz::Slot* npuviz_slot = nullptr;

  void InitStartBufHandle(npuviz::PoolHandle handle, uint8_t, uint32_t len) {
    npuviz_slot = handle.give(this, nullptr, npuviz::memory_of(pos), 1, len);
  }
  void InitBufHandle(void*, uint32_t index, npuviz::PoolHandle handle, uint32_t curPoolAddr, uint32_t) {
    handle.confirm(index, curPoolAddr);
  }

  template <typename T>
  LocalTensor<T> Get() {
    const npuviz::Calling as("Get");
    LocalTensor<T> tensor;
    tensor.npuviz_place.take(npuviz_checked_buffer(this, npuviz_slot), pos);
    return tensor;
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t len) {
    return GetWithOffset<T>(len, 0);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
    LocalTensor<T> tensor = Get<T>();
    tensor.npuviz_place.skip(bufOffset);
    tensor.SetSize(size);
    return tensor;
  }

  // It has a queue's methods, which set no flag.
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T>&) {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>&) {}
};

}  // namespace AscendC

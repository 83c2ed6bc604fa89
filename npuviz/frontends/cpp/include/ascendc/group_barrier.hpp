// GroupBarrier, by which one group of vector cores waits for another.
#pragma once

#include "tensors.hpp"

namespace AscendC {

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

// The workspace starts as zeros. Here it holds two counts: of all the arrivals so far, and of all the waits.
template <PipeMode pipeMode>
class GroupBarrier {
 public:
  GroupBarrier(uint8_t* groupWorkspace, uint32_t arriveSize, uint32_t waitSize)
      : arriving_(arriveSize), waiting_(waitSize) {
    arrivals_.SetGlobalBuffer((int32_t*)groupWorkspace);
    waits_ = arrivals_[LINE_BYTES / 2 / sizeof(int32_t)];
  }

  void Arrive(uint32_t) {
    const npuviz::CallingOurOwn as("Arrive");
    if (rounds_arrived_) wait_for(waits_, rounds_arrived_ * waiting_);
    count_in(arrivals_);
    ++rounds_arrived_;
  }
  void Wait(uint32_t) {
    const npuviz::CallingOurOwn as("Wait");
    wait_for(arrivals_, ++rounds_waited_ * arriving_);
    count_in(waits_);
  }
  uint64_t GetWorkspaceLen() { return std::max(arriving_, waiting_) * LINE_BYTES; }

 private:
  static void wait_for(const GlobalTensor<int32_t>& counter, int32_t count) {
    while (!npuviz_is_cube() && counter.GetValue(0) < count) {}
  }
  static void count_in(const GlobalTensor<int32_t>& counter) {
    if (npuviz_is_cube()) return;
    pipe_barrier(PIPE_MTE3);
    npuviz::issue("count in", counter);
  }

  static constexpr uint32_t LINE_BYTES = 512;
  GlobalTensor<int32_t> arrivals_, waits_;
  uint32_t arriving_, waiting_, rounds_arrived_ = 0, rounds_waited_ = 0;
};

}  // namespace AscendC

// Flags and barriers between cores. The hardware's are in isa/control/cross_core.py.
#pragma once

#include "data_copy.hpp"
#include "events.hpp"
#include "system.hpp"

namespace AscendC {

// Modes 1 and 2 need a block of several cores, so they make the kernel a mixed one.
template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId) {
  const npuviz::Calling as("CrossCoreSetFlag");
  if constexpr (modeId != 0) npuviz_cross_core_work();
  npuviz::issue("cross-core set", pipe, modeId, flagId);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId) {
  const npuviz::Calling as("CrossCoreWaitFlag");
  npuviz::issue("wait_flag_dev", flagId % 16);
}

template <pipe_t pipe>
void NotifyEvent(uint16_t flagId) {
  const npuviz::Calling as("NotifyEvent");
  npuviz_cross_core_work();
  npuviz::issue("cross-core set", pipe, 2, flagId);
}

template <pipe_t pipe = PIPE_S>
void WaitEvent(uint16_t flagId) {
  const npuviz::Calling as("WaitEvent");
  npuviz::issue("wait_flag_dev", flagId % 16);
}

inline uint16_t GetffstMsg(uint16_t mode, uint16_t flagId) { return 1 | mode % 4 << 4 | flagId % 16 << 8; }
inline void SetSyncBaseAddr(uint64_t config) { set_ffts_base_addr(config); }

template <bool isAIVOnly = true>
void SyncAll() {
  const npuviz::CallingWithSync as("SyncAll");
  if constexpr (isAIVOnly) {
    pipe_barrier(PIPE_ALL);
    npuviz::issue("cross-core set", PIPE_MTE3, 0, pto::SYNC_AIV_ONLY_ALL);
    npuviz::issue("wait_flag_dev", pto::SYNC_AIV_ONLY_ALL);
  } else {
    npuviz_cross_core_work();
    npuviz::issue("SYNCALL", pto::SyncCoreType::Mix);
  }
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t usedCores = 0) {
  const npuviz::CallingOurOwn as("SyncAll");
  const long all = get_block_num() * (isAIVOnly ? 1 : get_subblockdim());
  npuviz::issue("soft barrier", gmWorkspace, ubWorkspace, usedCores ? usedCores : all);
  // The barrier has ordered everything. These are the events that the vendor's takes, and that a kernel's can meet.
  for (const HardEvent event : {HardEvent::MTE2_S, HardEvent::S_MTE3, HardEvent::MTE3_MTE2, HardEvent::S_MTE2})
    npuviz::hand_over(event);
  pipe_barrier(PIPE_ALL);
}

}  // namespace AscendC

namespace npuviz {

// A 32-byte slot in global memory, whose first word one vector core raises and another lowers.
struct Mailbox {
  const AscendC::GlobalTensor<int32_t> slot;
  const AscendC::LocalTensor<int32_t>& staging;

  void wait_for(int32_t value) const {
    pipe_barrier(PIPE_ALL);
    do {
      AscendC::DataCopy(staging, slot, 8);
      pipe_barrier(PIPE_ALL);
    } while (staging.GetValue(0) != value);
  }
  void put(int32_t value) const {
    staging.SetValue(0, value);
    hand_over(AscendC::HardEvent::S_MTE3);
    pipe_barrier(PIPE_ALL);
    AscendC::DataCopy(slot, staging, 8);
    pipe_barrier(PIPE_ALL);
  }
  void turn_to(bool raised) const {
    if (npuviz_is_cube()) return;
    wait_for(!raised);
    hand_over(AscendC::HardEvent::MTE2_S);  // as the vendor's does, on an event that a kernel's own flag can meet
    put(raised);
  }
};

inline bool has_had_turn = false;

}  // namespace npuviz

namespace AscendC {

#define NPUVIZ_MAILBOX_CALL(Name, raised)                                                                           \
  template <bool isAIVOnly = true>                                                                                  \
  void Name(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t blockIdx,    \
            int32_t eventID) {                                                                                      \
    const npuviz::CallingOurOwn as(#Name);                                                                          \
    const long cores = get_block_num() * (isAIVOnly ? 1 : 2);                                                       \
    npuviz::Mailbox{gmWorkspace[8 * (cores * eventID + blockIdx)], ubWorkspace}.turn_to(raised);                    \
  }
NPUVIZ_MAILBOX_CALL(IBSet, true)
NPUVIZ_MAILBOX_CALL(IBWait, false)
#undef NPUVIZ_MAILBOX_CALL

// The blocks take turns by passing one token round their slots. The first block starts with it.
inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  const npuviz::CallingOurOwn as("InitDetermineComputeWorkspace");
  if (npuviz_is_cube()) return;
  npuviz::has_had_turn = false;
  pipe_barrier(PIPE_ALL);
  if (GetBlockIdx() != 0) return;
  npuviz::issue("fill UB", ubWorkspace, 8 * get_block_num(), 0);
  pipe_barrier(PIPE_ALL);
  DataCopy(gmWorkspace, ubWorkspace, 8 * get_block_num());
  pipe_barrier(PIPE_ALL);
}

inline void WaitPreBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  const npuviz::CallingOurOwn as("WaitPreBlock");
  if (GetBlockIdx() == 0 && !npuviz::has_had_turn) pipe_barrier(PIPE_ALL);
  else npuviz::Mailbox{gmWorkspace[8 * GetBlockIdx()], ubWorkspace}.turn_to(false);
}

inline void NotifyNextBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  const npuviz::CallingOurOwn as("NotifyNextBlock");
  if (npuviz_is_cube()) return;
  npuviz::has_had_turn = true;
  pipe_barrier(PIPE_ALL);
  npuviz::Mailbox{gmWorkspace[8 * ((GetBlockIdx() + 1) % get_block_num())], ubWorkspace}.put(1);
}

}  // namespace AscendC

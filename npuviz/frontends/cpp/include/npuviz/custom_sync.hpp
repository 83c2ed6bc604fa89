// The helpers of pto/npu/*/custom, with which flash attention pairs its cube and vector cores.
#pragma once

#include "channel.hpp"

namespace pto {

enum CVCommFftsEvent : uint16_t { CV_COMM_CTRL = 12 };
enum CVSyncMode : uint16_t { C_ALL_CORE_SYNC = 0, V_ALL_CORE_SYNC = 0, V_SUBCORES_SYNC, CV_CORE_SYNC };
constexpr int kCvCommSlotBytes = 512, kCvMaxCores = 25;

constexpr uint16_t _getFFTSMsg(CVSyncMode mode, uint16_t flag, uint16_t count = 1) {
  return getFFTSMsg(mode, flag, count);
}

// Gives a block's cores a number that no other running block has. On A2A3 the cube core tells the vector cores.
template <int SlotBytes = kCvCommSlotBytes, int MaxCores = kCvMaxCores>
int TSYNC_CVID(int block, uint8_t* mailboxes) {
  if constexpr (npuviz::is_a5) return npuviz_slot();
  npuviz::WrittenAs as("TSYNC_CVID");
  uint32_t* mailbox = reinterpret_cast<uint32_t*>(mailboxes + std::size_t(block) * SlotBytes);
  if (!npuviz_is_cube()) {
    wait_flag_dev(CV_COMM_CTRL);
    return *mailbox;
  }
  *mailbox = npuviz_slot() % MaxCores;
  npuviz::signal_partners(PIPE_MTE2, CV_COMM_CTRL);
  return npuviz_slot() % MaxCores;
}

enum class SyncOpType : uint8_t { TSTORE_C2GM, TSTORE_V2GM, TMOV_C2UB, TINSERT_V2L1, TLOAD };

template <SyncOpType Producer, SyncOpType Consumer>
struct TSync_Custom {
  static_assert(Consumer == SyncOpType::TLOAD && Producer != Consumer, "TSync_Custom goes from a store to a TLOAD");
  static constexpr bool is_c2v = Producer == SyncOpType::TSTORE_C2GM || Producer == SyncOpType::TMOV_C2UB;
  static constexpr bool is_v2c = !is_c2v;
  uint16_t flag_id;

  npuviz::Channel channel() const { return {flag_id, is_c2v, Producer <= SyncOpType::TSTORE_V2GM}; }
  void record() const { npuviz::signal_partners(channel().writer(), flag_id); }
  void wait() const { npuviz::await_partners(channel().reader(), flag_id); }
  void allocate() const { npuviz::await_partners(channel().writer(), flag_id + 1); }
  void free() const { npuviz::signal_partners(channel().releaser(), flag_id + 1); }
};

}  // namespace pto

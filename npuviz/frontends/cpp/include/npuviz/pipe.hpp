// TPipe: the state of a ring of slots between a block's cube core and its vector cores.
#pragma once

#include "channel.hpp"

namespace npuviz {

// A kernel may switch off the flags that a push or a pop waits for and sets.
struct ProducerSwitches {
  bool isAllocate = true, isRecord = true;
  void setAllocateStatus(bool on) { isAllocate = on; }
  void setRecordStatus(bool on) { isRecord = on; }
  bool getAllocateStatus() const { return isAllocate; }
  bool getRecordStatus() const { return isRecord; }
};

struct ConsumerSwitches {
  bool isWait = true, isFree = true;
  void setWaitStatus(bool on) { isWait = on; }
  void setFreeStatus(bool on) { isFree = on; }
  bool getWaitStatus() const { return isWait; }
  bool getFreeStatus() const { return isFree; }
};

}  // namespace npuviz

namespace pto {

enum TileSplitAxis : uint8_t { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT, TILE_UP_DOWN_ODD, TILE_LEFT_RIGHT_ODD };
enum Direction : uint8_t { UNDEFINED, DIR_C2V, DIR_V2C, DIR_BOTH, DIR_V2C_CTRL, DIR_C2V_GM, DIR_V2C_GM, DIR_BOTH_GM };
enum TSyncCVMode : uint8_t { CUBE_ALL_CORE_SYNC = 0, VEC_ALL_CORE_SYNC = 0, VEC_SUBCORES_SYNC, CV_CORES_SYNC };

template <int SlotSize, int SlotNum, int LocalSlotNum>
struct RingFIFO {
  static constexpr uint32_t SLOT_SIZE = SlotSize, SLOT_NUM = SlotNum, LOCAL_SLOT_NUM = LocalSlotNum;
  void* GM_SLOT_BUFFER;
  uint32_t C2V_CONSUMER_BUF, V2C_CONSUMER_BUF;
};

// What the producer and the consumer both keep.
struct PipeEnd {
  uint32_t tileIndex = 0, subTileIndex = 0;
  int entryOffset = 0;

  void setTileId(int tile, int sub_tile) { tileIndex = tile, subTileIndex = sub_tile; }
  void setEntryOffset(int offset) { entryOffset = offset; }
  int getTileId() const { return tileIndex; }
  int getSubTileId() const { return subTileIndex; }
};

template <uint8_t FlagID, uint8_t DirType, uint32_t SlotSize, uint32_t SlotNum, uint32_t LocalSlotNum = 2,
          bool IsNoSplit = false, bool UnitFlag = false>
struct TPipe {
  static constexpr uint8_t DIR_TYPE = DirType & 7;
  static constexpr bool is_c2v = DIR_TYPE == DIR_C2V || DIR_TYPE == DIR_C2V_GM;
  static constexpr bool is_v2c = DIR_TYPE == DIR_V2C || DIR_TYPE == DIR_V2C_GM;
  static constexpr bool is_both = DIR_TYPE == DIR_BOTH || DIR_TYPE == DIR_BOTH_GM;
  static constexpr bool through_gm = !npuviz::is_a5 || DIR_TYPE > DIR_V2C_CTRL, uses_unit_flag = UnitFlag;
  static constexpr uint32_t SyncPeriod = SlotNum <= 2 ? SlotNum : SlotNum / 2;
  static_assert(DIR_TYPE != UNDEFINED && (npuviz::is_a5 || DIR_TYPE <= DIR_V2C_CTRL), "no such Direction here");
  static_assert(SlotNum > 0, "a TPipe needs a slot");
  static_assert(FlagID + (is_both ? 3 : 1) < 16, "a TPipe takes two flags for each direction, out of 0 to 15");
  using RingFiFo = RingFIFO<SlotSize, SlotNum, LocalSlotNum>;

  static constexpr bool shouldWaitFree(uint32_t index) { return index >= SlotNum && index % SyncPeriod == 0; }
  static bool shouldNotifyFree(uint32_t index) { return (index + 1) % SyncPeriod == 0; }
  static constexpr uint32_t countPendingFreeCredits(uint32_t pushes) {
    uint32_t credits = pushes / SyncPeriod;
    for (uint32_t index = 0; index < pushes; ++index) credits -= shouldWaitFree(index);
    return credits;
  }

  // The direction in which this core produces, or consumes.
  static npuviz::Channel channel(bool produces) {
    const bool from_cube = is_both ? npuviz_is_cube() == produces : is_c2v;
    return {FlagID + (is_both && !from_cube ? 2 : 0), from_cube, through_gm};
  }

  struct Producer : PipeEnd, npuviz::ProducerSwitches {
    template <TileSplitAxis Split = TILE_UP_DOWN>
    void allocate() const { channel(true).allocate(Split != TILE_NO_SPLIT); }
    template <TileSplitAxis Split = TILE_UP_DOWN>
    void record() const { channel(true).record(Split != TILE_NO_SPLIT); }
  };

  struct Consumer : PipeEnd, npuviz::ConsumerSwitches {
    template <TileSplitAxis Split = TILE_UP_DOWN>
    void wait() const { channel(false).wait(Split != TILE_NO_SPLIT); }
    template <TileSplitAxis Split = TILE_UP_DOWN>
    void free() const { channel(false).free(Split != TILE_NO_SPLIT); }
  };

  RingFiFo fifo;
  Producer prod;
  Consumer cons;

  explicit TPipe(void* slots, uint32_t ub_address, uint32_t l1_address) : fifo{slots, ub_address, l1_address} {
    if constexpr (DIR_TYPE == DIR_V2C_CTRL) npuviz_refuse("a TPipe with DIR_V2C_CTRL");
    if constexpr (npuviz::is_a5 && DIR_TYPE == DIR_BOTH_GM) npuviz_refuse("a TPipe with DIR_BOTH_GM");
    npuviz::WrittenAs as("TPipe");
    if constexpr (npuviz::is_a5) {
      for (uint32_t i = 0; i < SyncPeriod; ++i) cons.template free<own_split>();
    } else if constexpr (is_both) {
      // The ring from vector to cube follows the other.
      (npuviz_is_cube() ? cons.entryOffset : prod.entryOffset) = SlotNum * SlotSize;
    }
  }

  // Takes the credits that no push has used.
  ~TPipe() {
    npuviz::WrittenAs as("~TPipe");
    uint32_t credits = npuviz::is_a5 ? SyncPeriod : countPendingFreeCredits(prod.tileIndex);
    while (credits--) prod.template allocate<own_split>();
  }

 private:
  static constexpr TileSplitAxis own_split = IsNoSplit ? TILE_NO_SPLIT : TILE_UP_DOWN;
};

}  // namespace pto

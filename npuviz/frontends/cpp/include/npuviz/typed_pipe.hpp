// TMPipe: a ring between a block's cube core and its vector cores, whose slots are laid out by two tile types.
#pragma once

#include "fifo.hpp"

namespace pto {

enum class FIFOType : uint8_t { GM_FIFO, VEC_FIFO, MAT_FIFO, CTRL_FIFO };
enum class VecCubeRatio : uint8_t { V1C1_VEC0, V1C1_VEC1, V2C1_VECS };

template <typename Element, FIFOType Type, int Depth, int Period, int LocalDepth = 0>
struct DataFIFO {
  using DType = Element;
  static constexpr FIFOType fifoType = Type;
  static constexpr int fifoDepth = Depth, fifoPeriod = Period, localFiFoDepth = LocalDepth;
  static constexpr bool useLocalFiFo = LocalDepth > 0;
  std::conditional_t<Type == FIFOType::GM_FIFO, Element*, uint32_t> fifoBase;
  uint32_t localFiFoBase;
  auto getBasePtr() const { return fifoBase; }
};

template <uint8_t FlagID, FIFOType Type, uint8_t Depth, uint8_t Period, typename Produced, typename Consumed,
          bool UnitFlag = false, uint8_t LocalDepth = 2, VecCubeRatio Ratio = VecCubeRatio::V2C1_VECS>
struct TMPipe {
  static constexpr bool is_c2v = Produced::Loc == TileType::Acc, is_v2c = !is_c2v;
  static constexpr bool through_gm = Type == FIFOType::GM_FIFO;
  static_assert(FlagID + 1 < 16, "a TMPipe takes two flags, out of 0 to 15");
  static_assert(is_c2v ? Consumed::Loc == TileType::Vec : Produced::Loc == TileType::Vec && Consumed::Loc != TileType::Vec,
                "a TMPipe goes from an Acc tile to a Vec tile, or from a Vec tile to a Mat tile");
  static_assert(through_gm || Type == FIFOType::CTRL_FIFO ||
                    (npuviz::is_a5 && Type == (is_c2v ? FIFOType::VEC_FIFO : FIFOType::MAT_FIFO)),
                "this chip has no such FIFOType for these tiles");
  using DataFiFo = DataFIFO<typename Consumed::DType, Type, Depth, Period, LocalDepth>;
  static constexpr npuviz::Channel channel{FlagID, is_c2v, through_gm};

  struct End {
    int tile_id = 0, sub_tile_id = 0, entryOffset = 0;
    void setTileId(int tile, int sub_tile) { tile_id = tile, sub_tile_id = sub_tile; }
    void setEntryOffset(int offset) { entryOffset = offset; }
    int getTileId() const { return tile_id; }
    int getSubTileId() const { return sub_tile_id; }
  };

  struct Producer : End, npuviz::ProducerSwitches {
    void allocate() const { channel.allocate(true); }
    void record() const { channel.record(true); }
  };

  struct Consumer : End, npuviz::ConsumerSwitches {
    void wait() const { channel.wait(true); }
    void free() const { channel.free(true); }
  };

  DataFiFo fifo;
  Producer prod;
  Consumer cons;

  explicit TMPipe(decltype(fifo.fifoBase) slots, uint32_t local_address = 0) : fifo{slots, local_address} {
    if constexpr (Type == FIFOType::CTRL_FIFO) npuviz_refuse("a TMPipe with CTRL_FIFO");
    npuviz::WrittenAs as("TMPipe");
    cons.free();
  }
  ~TMPipe() {
    npuviz::WrittenAs as("~TMPipe");
    prod.allocate();
  }

  // A slot in global memory holds the cube's tiles one after another. A Vec tile has a strip of each, side by side.
  using Cubes = std::conditional_t<is_c2v, Produced, Consumed>;
  using Vectors = std::conditional_t<is_c2v, Consumed, Produced>;
  using T = typename Vectors::DType;
  static constexpr int strips = Vectors::Cols / Cubes::Cols;

  template <int Rows>
  auto in_gm(const End& end, int strip) const {
    const uint64_t tiles = uint64_t(end.tile_id) % Depth * strips + strip;
    T* start = reinterpret_cast<T*>(uint64_t(fifo.fifoBase) + end.entryOffset) + tiles * Cubes::Numel;
    return GlobalTensor<T, Shape<1, 1, 1, Rows, Cubes::Cols>, Stride<1, 1, 1, Cubes::Cols, 1>>(start);
  }

  template <typename Move>
  void move_strips(const End& end, Vectors& tile, Move move) const {
    if constexpr (strips == 1) {
      auto slot = in_gm<Vectors::Rows>(end, 0);
      return move(tile, slot);
    }
    Tile<TileType::Vec, T, Vectors::Rows, Vectors::Cols, BLayout::RowMajor, Vectors::Rows,
         std::min(Cubes::Cols, Vectors::Cols)>
        part;
    for (int strip = 0; strip < strips; ++strip) {
      auto slot = in_gm<Vectors::Rows>(end, strip);
      TSUBVIEW(part, tile, 0, strip * Cubes::Cols);
      move(part, slot);
    }
  }

  void push(Produced& tile) {
    constexpr bool by_rows = Produced::Rows != Consumed::Rows, by_cols = Produced::Cols != Consumed::Cols;
    const uint64_t index = uint64_t(prod.tile_id) % Depth;
    if constexpr (through_gm && is_c2v) {
      auto slot = in_gm<Cubes::Rows>(prod, 0);
      TSTORE<UnitFlag ? STPhase::Final : STPhase::Unspecified>(slot, tile);
    } else if constexpr (through_gm) {
      move_strips(prod, tile, [](auto& part, auto& slot) { TSTORE(slot, part); });
    } else if constexpr (Type != FIFOType::CTRL_FIFO) {
      static_assert(by_rows + by_cols == (Ratio == VecCubeRatio::V2C1_VECS),
                    "two vector cores split a tile by rows or by columns, and one takes it whole");
      if constexpr (is_c2v) {
        using enum AccToVecMode;
        Tile<TileType::Vec, T, Produced::Rows / (1 + by_rows), Produced::Cols / (1 + by_cols)> slot;
        slot.npuviz_assign(fifo.fifoBase + index * slot.Numel * sizeof(T) + prod.entryOffset);
        TMOV<decltype(slot), Produced, by_rows ? DualModeSplitM : by_cols ? DualModeSplitN : SingleModeVec0>(slot, tile);
      } else {
        const long subblock = npuviz_subblock_quietly();
        Consumed slot;
        slot.npuviz_assign(fifo.fifoBase + index * Consumed::Numel * sizeof(T));
        TINSERT(slot, tile, uint16_t(by_rows * subblock * Consumed::Rows / 2),
                uint16_t(by_cols * subblock * Produced::Cols));
      }
    }
  }

  // A tile that was pushed straight into the consumer's buffer is already there.
  void pop(Consumed& tile) {
    if constexpr (through_gm) {
      if constexpr (DataFiFo::useLocalFiFo)
        TASSIGN(tile, fifo.localFiFoBase + uint64_t(cons.tile_id) % LocalDepth * Consumed::Numel * sizeof(T));
      if constexpr (is_c2v) {
        move_strips(cons, tile, [](auto& part, auto& slot) { TLOAD(part, slot); });
      } else {
        auto slot = in_gm<Cubes::Rows>(cons, 0);
        TLOAD(tile, slot);
      }
      if (cons.isFree) cons.free();
    }
  }
};

// On A5 the kernel moves on to the next slot itself, with setTileId.
template <AnyTile Src, typename Pipe, Events... E>
RecordEvent TPUSH(Src& src, Pipe& pipe, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TPUSH");
  if (pipe.prod.isAllocate) pipe.prod.allocate();
  pipe.push(src);
  pipe.prod.tile_id += !npuviz::is_a5;
  if (pipe.prod.isRecord) pipe.prod.record();
  return {};
}

template <AnyTile Dst, typename Pipe, Events... E>
RecordEvent TPOP(Dst& dst, Pipe& pipe, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TPOP");
  if (pipe.cons.isWait) pipe.cons.wait();
  pipe.pop(dst);
  pipe.cons.tile_id += !npuviz::is_a5;
  return {};
}

template <typename Pipe, Events... E>
RecordEvent TFREE(Pipe& pipe, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TFREE");
  if (npuviz::is_a5 && pipe.cons.isFree) pipe.cons.free();
  return {};
}

}  // namespace pto

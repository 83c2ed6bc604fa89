// TPUSH, TPOP, TALLOC and TFREE, which are transfers between the flags of a TPipe.
#pragma once

#include "matrix.hpp"
#include "pipe.hpp"

namespace npuviz::fifo {

using namespace pto;

template <typename T>
using Rows = GlobalTensor<T, Shape<1, 1, 1, DYNAMIC, DYNAMIC>, Stride<1, 1, 1, DYNAMIC, 1>>;

template <typename Pipe>
uint64_t slot_offset(const PipeEnd& end) {
  return uint64_t{end.tileIndex % Pipe::RingFiFo::SLOT_NUM} * Pipe::RingFiFo::SLOT_SIZE;
}

// A core's share of a slot in global memory, given the share's own extents. The first of two odd shares is the larger.
template <typename T>
Rows<T> share(uint64_t slot, TileSplitAxis split, long rows, long cols, long subblock) {
  if (npuviz_is_cube()) split = TILE_NO_SPLIT;
  long start = 0, pitch = cols;
  if (split == TILE_UP_DOWN) start = subblock * rows * cols;
  if (split == TILE_UP_DOWN_ODD) start = subblock * (rows + 1) * cols;
  if (split == TILE_LEFT_RIGHT) start = subblock * cols, pitch = 2 * cols;
  if (split == TILE_LEFT_RIGHT_ODD) start = subblock * (cols + 1), pitch = 2 * cols + 2 * subblock - 1;
  return {reinterpret_cast<T*>(slot) + start, {rows, cols}, {pitch}};
}

template <typename T, typename Pipe, typename TileData>
Rows<T> share_for(Pipe& pipe, const PipeEnd& end, TileData& tile, TileSplitAxis split, long subblock) {
  const uint64_t slot = uint64_t(pipe.fifo.GM_SLOT_BUFFER) + slot_offset<Pipe>(end) + end.entryOffset;
  return share<T>(slot, split, tile.GetValidRow(), tile.GetValidCol(), subblock);
}

// Points a tensor at this core's share of the next slot.
template <TileSplitAxis Split, typename Pipe, typename Tensor>
void take_slot(Pipe& pipe, PipeEnd& end, Tensor& tensor) {
  static_assert(Pipe::through_gm, "a GlobalTensor needs a TPipe whose slots are in global memory");
  const uint64_t slot = uint64_t(pipe.fifo.GM_SLOT_BUFFER) + slot_offset<Pipe>(end);
  const long rows = Tensor::staticShape[3], cols = Tensor::staticShape[4];
  TASSIGN(tensor, share<typename Tensor::DType>(slot, Split, rows, cols, npuviz_subblock_quietly()).data());
  ++end.tileIndex;
}

template <TileSplitAxis Split, typename Pipe>
void allocate(Pipe& pipe) {
  if (pipe.prod.isAllocate && Pipe::shouldWaitFree(pipe.prod.tileIndex)) pipe.prod.template allocate<Split>();
}

template <TileSplitAxis Split, typename Pipe>
void record(Pipe& pipe) {
  ++pipe.prod.tileIndex;
  if (pipe.prod.isRecord) pipe.prod.template record<Split>();
}

template <TileSplitAxis Split, typename Pipe>
void free(Pipe& pipe) {
  if (pipe.cons.isFree && Pipe::shouldNotifyFree(pipe.cons.tileIndex - 1)) pipe.cons.template free<Split>();
}

// A5's way: straight into the consumer's buffer.
template <TileSplitAxis Split, typename Pipe, typename Src>
void push_on_chip(Pipe& pipe, Src& src, long subblock) {
  using T = typename Src::DType;
  constexpr int down = Split == TILE_UP_DOWN ? 2 : 1, across = Split == TILE_LEFT_RIGHT ? 2 : 1;
  const uint64_t offset = slot_offset<Pipe>(pipe.prod) + pipe.prod.entryOffset;
  const unsigned rows = src.GetValidRow(), cols = src.GetValidCol();
  if constexpr (Split > TILE_LEFT_RIGHT) {
    npuviz_refuse("TPUSH with an odd split into another core's buffer");
  } else if constexpr (Src::Loc == TileType::Acc) {
    using Slot = Tile<TileType::Vec, T, Src::Rows / down, Src::Cols / across, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
    using enum AccToVecMode;
    Slot slot(rows / down, cols / across);
    slot.npuviz_assign(pipe.fifo.C2V_CONSUMER_BUF + offset);
    TMOV<Slot, Src, down == 2 ? DualModeSplitM : across == 2 ? DualModeSplitN : SingleModeVec0>(slot, src);
  } else {
    Tile<TileType::Mat, T, Src::Rows * down, Src::Cols * across, BLayout::ColMajor, DYNAMIC, DYNAMIC, SLayout::RowMajor>
        slot(rows * down, cols * across);
    slot.npuviz_assign(pipe.fifo.V2C_CONSUMER_BUF + offset);
    TINSERT(slot, src, uint16_t((down - 1) * rows * subblock), uint16_t((across - 1) * cols * subblock));
  }
}

// Calls `move` with what the mode needs of the core's quantisation registers: a Scaling tile, a word or nothing.
template <QuantMode_t Mode, typename Src, typename Move>
void with_scales(Src& src, Move move) {
  if constexpr (is_one_of<Mode, NoQuant, F322F16, F322BF16>) {
    move();
  } else if constexpr (is_one_of<Mode, VREQ8, VDEQF16, VSHIFTS322S16, VQF322B8_PRE, VQF322HIF8_PRE, VQF322F16_PRE,
                                 VQF322BF16_PRE, VQF322FP8_PRE, VQF322F32_PRE, VQS322BF16_PRE>) {
    Tile<TileType::Scaling, uint64_t, 1, Src::Cols, BLayout::RowMajor, 1, DYNAMIC> scales(src.GetValidCol());
    scales.npuviz_assign(quant_words_address);
    move(scales);
  } else {
    move(quant_word);
  }
}

template <typename Config, typename Pipe, typename Src>
void push_converted(Pipe& pipe, Src& src) {
  using T = FixpipeConsDType_t<Config::QuantPre, typename Src::DType>;
  using enum LayoutMode_t;
  constexpr LayoutMode_t order = Config::LayoutMode;
  if constexpr (Pipe::through_gm && order != NZ2ND) {
    npuviz_refuse("TPUSH to global memory with a LayoutMode other than NZ2ND");
  } else if constexpr (Pipe::through_gm) {
    auto slot = share_for<T>(pipe, pipe.prod, src, TILE_NO_SPLIT, 0);
    with_scales<Config::QuantPre>(src, [&](auto&... scales) {
      const char* name = (AnyTile<std::remove_reference_t<decltype(scales)>> || ...) ? "TSTORE_FP" : "TSTORE";
      issue(name, slot, src, scales..., Options<Config::AtomicT, Config::ReluMode, Config::Phase>{});
    });
  } else {
    Tile<TileType::Vec, T, Src::Rows, Src::Cols, order == NZ2ND ? BLayout::RowMajor : BLayout::ColMajor, Src::Rows,
         Src::Cols, order == NZ2NZ ? SLayout::RowMajor : SLayout::NoneBox>
        slot;
    slot.npuviz_assign(pipe.fifo.C2V_CONSUMER_BUF + slot_offset<Pipe>(pipe.prod) + pipe.prod.entryOffset);
    with_scales<Config::QuantPre>(src, [&](auto&... scales) {
      issue("TMOV", slot, src, scales..., Options<AccToVecMode(Config::SubBlockId), Config::ReluMode, Config::Phase>{});
    });
  }
}

}  // namespace npuviz::fifo

namespace pto {

template <typename Pipe, typename Src, TileSplitAxis Split, Events... E>
RecordEvent TPUSH(Pipe& pipe, Src& src, int32_t subblock, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TPUSH");
  npuviz::fifo::allocate<Split>(pipe);
  if constexpr (Pipe::through_gm) {
    auto slot = npuviz::fifo::share_for<typename Src::DType>(pipe, pipe.prod, src, Split, subblock);
    if constexpr (Pipe::uses_unit_flag && Src::Loc == TileType::Acc) TSTORE<STPhase::Final>(slot, src);
    else TSTORE(slot, src);
  } else {
    npuviz::fifo::push_on_chip<Split>(pipe, src, subblock);
  }
  npuviz::fifo::record<Split>(pipe);
  return {};
}

// Given a GlobalTensor from TALLOC, this only says that the slot is full.
template <typename Pipe, typename Src, TileSplitAxis Split, Events... E>
RecordEvent TPUSH(Pipe& pipe, Src& src, E&... events) {
  if constexpr (is_global_data_v<Src>) {
    TSYNC(events...);
    npuviz::WrittenAs as("TPUSH");
    pipe.prod.template record<Split>();
    return {};
  } else {
    return TPUSH<Pipe, Src, Split>(pipe, src, int32_t(npuviz_subblock_quietly()), events...);
  }
}

// `Config` is a FixpipeParams.
template <typename Pipe, typename Src, typename Config, Events... E>
RecordEvent TPUSH(Pipe& pipe, Src& src, E&... events) {
  static_assert(Src::Loc == TileType::Acc, "only an Acc tile can be converted as it is pushed");
  TSYNC(events...);
  npuviz::WrittenAs as("TPUSH");
  npuviz::fifo::allocate<TILE_NO_SPLIT>(pipe);
  npuviz::fifo::push_converted<Config>(pipe, src);
  npuviz::fifo::record<TILE_NO_SPLIT>(pipe);
  return {};
}

template <typename Pipe, typename Dst, TileSplitAxis Split, Events... E>
RecordEvent TPOP(Pipe& pipe, Dst& dst, int32_t subblock, E&... events) {
  using Ring = typename Pipe::RingFiFo;
  using T = typename Dst::DType;
  TSYNC(events...);
  npuviz::WrittenAs as("TPOP");
  if (pipe.cons.isWait) pipe.cons.template wait<Split>();
  const uint64_t local = Dst::Loc == TileType::Vec ? pipe.fifo.C2V_CONSUMER_BUF : pipe.fifo.V2C_CONSUMER_BUF;
  if constexpr (Pipe::through_gm) {
    constexpr uint64_t local_bytes = npuviz::is_a5 ? Dst::Numel * sizeof(T) : Ring::SLOT_SIZE;
    auto slot = npuviz::fifo::share_for<T>(pipe, pipe.cons, dst, Split, subblock);
    TASSIGN(dst, local + pipe.cons.tileIndex++ % Ring::LOCAL_SLOT_NUM * local_bytes);
    TLOAD(dst, slot);
    npuviz::fifo::free<Split>(pipe);
  } else {
    dst.npuviz_assign(local + npuviz::fifo::slot_offset<Pipe>(pipe.cons) + pipe.cons.entryOffset);
    ++pipe.cons.tileIndex;
  }
  return {};
}

template <typename Pipe, typename Dst, TileSplitAxis Split, Events... E>
RecordEvent TPOP(Pipe& pipe, Dst& dst, E&... events) {
  if constexpr (is_global_data_v<Dst>) {
    TSYNC(events...);
    npuviz::WrittenAs as("TPOP");
    pipe.cons.template wait<Split>();
    npuviz::fifo::take_slot<Split>(pipe, pipe.cons, dst);
    return {};
  } else {
    return TPOP<Pipe, Dst, Split>(pipe, dst, int32_t(npuviz_subblock_quietly()), events...);
  }
}

template <typename Pipe, typename Tensor, TileSplitAxis Split, Events... E>
RecordEvent TALLOC(Pipe& pipe, Tensor& tensor, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TALLOC");
  npuviz::fifo::allocate<Split>(pipe);
  npuviz::fifo::take_slot<Split>(pipe, pipe.prod, tensor);
  return {};
}

template <typename Pipe, typename Tensor, TileSplitAxis Split, Events... E>
RecordEvent TFREE(Pipe& pipe, Tensor&, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TFREE");
  npuviz::fifo::free<Split>(pipe);
  return {};
}

// On A2A3, TPOP of a tile has freed the slot already.
template <typename Pipe, TileSplitAxis Split, Events... E>
RecordEvent TFREE(Pipe& pipe, E&... events) {
  TSYNC(events...);
  npuviz::WrittenAs as("TFREE");
  if constexpr (npuviz::is_a5) npuviz::fifo::free<Split>(pipe);
  return {};
}

}  // namespace pto

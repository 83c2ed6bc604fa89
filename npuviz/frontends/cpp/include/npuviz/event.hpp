// Events: flags whose pipes are chosen by naming two instructions.
#pragma once

#include "builtins.hpp"

namespace pto {

// The high byte of each is its pipe.
enum class Op : uint16_t {
  SCALAR = PIPE_S << 8, SETFMATRIX, SET_IMG2COL_PADDING, SET_IMG2COL_RPT, TCI, TRESHAPE,
  TSETFMATRIX, TSET_IMG2COL_PADDING, TSET_IMG2COL_RPT,
  TEXTRACT_M2LR = PIPE_MTE1 << 8, TIMG2COL, TMOV_M2B, TMOV_M2L, TMOV_M2R,
  MGATHER_MAT = PIPE_MTE2 << 8, TEXPANDS_MAT, TFILLPAD_MAT, TLOAD, TPREFETCH,
  TSTORE_MAT = PIPE_MTE3 << 8, TSTORE_VEC,
  TGEMV = PIPE_M << 8, TMATMUL,
  TEXTRACT_A2M = PIPE_FIX << 8, TEXTRACT_V2M, TINSERT_A2M, TMOV_A2M, TMOV_A2V, TMOV_M2S, TMOV_V2M, TSTORE_ACC,
  MGATHER_VEC = PIPE_V << 8, MSCATTER, TABS, TADD, TADDDEQRELU, TADDRELUCONV, TADDS, TAND, TANDS, TAXPY, TCMP, TCMPS,
  TCOLARGMAX, TCOLARGMIN, TCOLEXPAND, TCOLEXPANDADD, TCOLEXPANDDIV, TCOLEXPANDEXPDIF, TCOLEXPANDMAX, TCOLEXPANDMIN,
  TCOLEXPANDMUL, TCOLEXPANDSUB, TCOLMAX, TCOLMIN, TCOLPROD, TCOLSUM, TCONCAT, TCVT, TDEINTERLEAVE, TDEQUANT, TDIV,
  TDIVS, TEXP, TEXPANDS, TFILLPAD_VEC, TFMOD, TFMODS, TFUSEDMULADD, TFUSEDMULADDRELU, TGATHER, TGATHERB, THISTOGRAM,
  TINTERLEAVE, TLOG, TLRELU, TMAX, TMAXS, TMIN, TMINS, TMOV_V2V, TMRGSORT, TMUL, TMULADDDST, TMULS, TNEG, TNOT, TOR,
  TORS, TPAIRREDUCESUM, TPARTADD, TPARTARGMAX, TPARTARGMIN, TPARTMAX, TPARTMIN, TPARTMUL, TPOW, TPOWS, TPRELU, TQUANT,
  TRANDOM, TRECIP, TRELU, TREM, TREMS, TROWARGMAX, TROWARGMIN, TROWEXPAND, TROWEXPANDADD, TROWEXPANDDIV,
  TROWEXPANDEXPDIF, TROWEXPANDMAX, TROWEXPANDMIN, TROWEXPANDMUL, TROWEXPANDSUB, TROWMAX, TROWMIN, TROWPROD, TROWSUM,
  TRSQRT, TSCATTER, TSEL, TSELS, TSHL, TSHLS, TSHR, TSHRS, TSORT32, TSQRT, TSUB, TSUBRELU, TSUBRELUCONV, TSUBS,
  TTRANS, TTRI, TXOR, TXORS, VECTOR,
  OP_COUNT = PIPE_ALL << 8
};

template <Op Which>
struct OpPipeEntry {
  static constexpr pipe_t pipe = pipe_t(uint16_t(Which) >> 8);
};

constexpr int EVENT_ID_MAX = 8;
constexpr uint16_t FFTS_MODE_VAL = 2;

constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t event, uint16_t count = 1) {
  return (count & 15) | (mode & 3) << 4 | (event & 15) << 8;
}

// What an instruction returns. It is empty, and orders nothing until it is assigned to an Event.
struct RecordEvent {};

// Knows nothing of the ids that a kernel writes by hand.
template <pipe_t Source, pipe_t Target>
class EventIdCounter {
 public:
  static event_t GetNextId() { return event_t(taken_++ % EVENT_ID_MAX); }
  static event_t PeekNextId() { return event_t(taken_ % EVENT_ID_MAX); }
  static void Reset() { taken_ = 0; }

 private:
  static inline unsigned taken_ = 0;
};

struct EventBaseTag {};

template <Op SrcOp, Op DstOp, bool AutoToken = true, event_t EventID = EVENT_ID0>
struct Event : EventBaseTag {
  static constexpr Op srcOp = SrcOp, dstOp = DstOp;
  static constexpr pipe_t srcPipe = OpPipeEntry<SrcOp>::pipe, dstPipe = OpPipeEntry<DstOp>::pipe;
  static constexpr bool isSamePipe = srcPipe == dstPipe;
  static constexpr bool IsCrossCore =
      (SrcOp == Op::TMOV_A2V && (npuviz::is_a5 || dstPipe == PIPE_V)) ||
      ((SrcOp == Op::TMOV_V2M || SrcOp == Op::TEXTRACT_V2M) && (npuviz::is_a5 || dstPipe == PIPE_MTE1));
  static_assert(!IsCrossCore || !AutoToken, "an event between cores needs an id of its own");

  const event_t token = AutoToken ? EventIdCounter<srcPipe, dstPipe>::GetNextId() : EventID;

  Event() = default;
  Event(RecordEvent) { Init(); }
  Event& operator=(RecordEvent) { return Init(); }
  Event& InitAddr(uint64_t) { return *this; }

  template <uint8_t CrossCoreId = 0xff>
  Event& Init() {
    static_assert(!IsCrossCore || CrossCoreId != 0xff, "an event between cores is recorded as Record<id>()");
    if (npuviz_is_auto()) return *this;
    if constexpr (IsCrossCore && npuviz::is_a5) {
      set_intra_block(srcPipe, CrossCoreId);
      set_intra_block(srcPipe, CrossCoreId + 16);
    } else if constexpr (IsCrossCore) {
      ffts_cross_core_sync(srcPipe, getFFTSMsg(FFTS_MODE_VAL, CrossCoreId));
    } else if constexpr (!isSamePipe) {
      set_flag(srcPipe, dstPipe, token);
    }
    return *this;
  }
  template <uint8_t CrossCoreId = 0xff>
  Event& Record() {
    return Init<CrossCoreId>();
  }

  template <uint8_t CrossCoreId = 0xff>
  Event& Wait() {
    static_assert(!IsCrossCore || CrossCoreId != 0xff, "an event between cores is awaited as Wait<id>()");
    if (npuviz_is_auto()) return *this;
    if constexpr (IsCrossCore && npuviz::is_a5) wait_intra_block(srcPipe, CrossCoreId);
    else if constexpr (IsCrossCore) wait_flag_dev(CrossCoreId);
    else if constexpr (!isSamePipe) wait_flag(srcPipe, dstPipe, token);
    else if constexpr (!npuviz::is_a5 || srcPipe == PIPE_MTE2 || srcPipe == PIPE_MTE3) pipe_barrier(srcPipe);
    return *this;
  }
};

template <typename... T>
constexpr bool all_events_v = (std::is_base_of_v<EventBaseTag, T> && ...);
template <typename... T>
concept Events = all_events_v<T...>;

template <Events... E>
void TSYNC(E&... events) {
  (events.Wait(), ...);
}

template <Op Which>
void TSYNC() {
  if (!npuviz_is_auto()) pipe_barrier(OpPipeEntry<Which>::pipe);
}

template <pipe_t Source, pipe_t Target>
void PtoSetWaitFlag(event_t set = EVENT_ID0, event_t wait = EVENT_ID0) {
  if (npuviz_is_auto()) return;
  set_flag(Source, Target, set);
  wait_flag(Source, Target, wait);
}

}  // namespace pto

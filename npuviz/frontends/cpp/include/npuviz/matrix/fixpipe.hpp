// How a kernel describes what the FIX pipe is to do to a product, where an instruction's operands do not say.
#pragma once

#include "options.hpp"

namespace npuviz {

template <QuantMode_t Mode, QuantMode_t... Choices>
constexpr bool is_one_of = ((Mode == Choices) || ...);

template <QuantMode_t Mode, typename Source>
auto fixed_element() {
  if constexpr (is_one_of<Mode, F322F16, QF322F16_PRE, DEQF16, VDEQF16>) return half{};
  else if constexpr (is_one_of<Mode, F322BF16, QF322BF16_PRE, QS322BF16_PRE, VQS322BF16_PRE>) return bfloat16_t{};
  else if constexpr (is_one_of<Mode, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8>) return int8_t{};
  else if constexpr (Mode == QF322HIF8_PRE) return hifloat8_t{};
  else if constexpr (Mode == QF322FP8_PRE) return float8_e4m3_t{};
  else return Source{};
}

}  // namespace npuviz

namespace pto {

enum ClipReluMode_t { NOCLIP_RELU, CLIP_RELU };
enum class LayoutMode_t : uint8_t { NZ2NZ, NZ2ND, NZ2DN };
enum class DequantType { SCALAR, TENSOR };

template <LayoutMode_t Order = LayoutMode_t::NZ2ND, QuantMode_t Quant = NoQuant, NPUVIZ_RELU,
          STPhase Stage = STPhase::Unspecified, uint8_t Receiver = 0, NPUVIZ_ATOMIC, ClipReluMode_t Clip = NOCLIP_RELU,
          bool Split = false>
struct FixpipeParams {
  static constexpr LayoutMode_t LayoutMode = Order;
  static constexpr QuantMode_t QuantPre = Quant;
  static constexpr ReluPreMode ReluMode = Relu;
  static constexpr STPhase Phase = Stage;
  static constexpr uint8_t SubBlockId = Receiver;
  static constexpr AtomicType AtomicT = Atomic;
  static constexpr ClipReluMode_t ClipReluMode = Clip;
  static constexpr bool IsChannelSplit = Split;
};

template <QuantMode_t Mode, typename Source>
using FixpipeConsDType_t = decltype(npuviz::fixed_element<Mode, Source>());
template <QuantMode_t Mode, typename Source>
struct FixpipeConsDType : std::type_identity<FixpipeConsDType_t<Mode, Source>> {};

template <typename Result, Events... E>
RecordEvent SET_QUANT_SCALAR(float scale, E&... events) {
  TSYNC(events...);
  const uint64_t is_signed = std::is_same_v<Result, int8_t>;
  npuviz::quant_word = __builtin_bit_cast(int32_t, scale);
  if (sizeof(Result) == 1) npuviz::quant_word = (npuviz::quant_word & ~(1ULL << 46)) | is_signed << 46;
  return {};
}

template <typename F, Events... E>
RecordEvent SET_QUANT_VECTOR(F& fp, E&... events) {
  static_assert(F::Loc == TileType::Scaling, "SET_QUANT_VECTOR needs a Scaling tile");
  TSYNC(events...);
  npuviz::quant_words_address = fp.npuviz_address();
  return {};
}

}  // namespace pto

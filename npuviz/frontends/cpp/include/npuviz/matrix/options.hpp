// Template arguments that become an instruction's keywords.
#pragma once

#include "../declare.hpp"

namespace npuviz {

constexpr const char* keyword_for(pto::AtomicType) { return "atomic"; }
constexpr const char* keyword_for(pto::ReluPreMode) { return "relu"; }
constexpr const char* keyword_for(pto::AccToVecMode) { return "mode"; }
constexpr const char* keyword_for(pto::TInsertMode) { return "split"; }
constexpr const char* keyword_for(pto::STPhase) { return "phase"; }
constexpr const char* keyword_for(pto::AccPhase) { return "phase"; }

// Each is named by its type. Zero is every option's default, and is left out.
template <auto... Values>
struct Options {
  void npuviz_put() const { ((int(Values) ? put(Keyword{keyword_for(Values), Values}) : void()), ...); }
};

template <typename T>
concept AnyTile = pto::is_tile_data_v<T>;

}  // namespace npuviz

#define NPUVIZ_RELU ReluPreMode Relu = ReluPreMode::NoRelu
#define NPUVIZ_ATOMIC AtomicType Atomic = AtomicType::AtomicNone

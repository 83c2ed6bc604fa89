// Template arguments that become an instruction's keywords.
#pragma once

#include "../declare.hpp"

namespace npuviz {

constexpr const char* keyword_for(pto::ReluPreMode) { return "relu"; }
constexpr const char* keyword_for(pto::AccToVecMode) { return "mode"; }
constexpr const char* keyword_for(pto::TInsertMode) { return "split"; }
constexpr const char* keyword_for(pto::STPhase) { return "phase"; }
constexpr const char* keyword_for(pto::AccPhase) { return "phase"; }

// Each is named by its type. Zero is every option's default, and is left out.
template <typename Option>
void put_option(Option value) {
  if (int(value)) put(Keyword{keyword_for(value), value});
}

// An atomic store turns the core's atomic mode off after itself. Any other store follows that mode.
inline void put_option(pto::AtomicType value) {
  if (int(value)) set_atomic_add(), set_atomic_none();
  if (const Word mode = int(value) ? int(value) : atomic_mode()) put(Keyword{"atomic", mode});
}

template <auto... Values>
struct Options {
  void npuviz_put() const { (put_option(Values), ...); }
};

template <typename T>
concept AnyTile = pto::is_tile_data_v<T>;

}  // namespace npuviz

#define NPUVIZ_RELU ReluPreMode Relu = ReluPreMode::NoRelu
#define NPUVIZ_ATOMIC AtomicType Atomic = AtomicType::AtomicNone

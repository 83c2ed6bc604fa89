// Turns a call of an instruction into a record. All the arithmetic is the engine's.
#pragma once

#include "abi.hpp"
#include "numbers.hpp"

namespace npuviz {

// An operand that Python receives by name, such as a template argument.
template <typename T>
struct Keyword {
  const char* name;
  T value;
  void npuviz_put() const;
};
template <typename T>
Keyword(const char*, T) -> Keyword<T>;

template <typename T>
void put(const T& operand) {
  if constexpr (requires { operand.npuviz_put(); }) operand.npuviz_put();
  else if constexpr (is_real<T>) npuviz_number(REAL, __builtin_bit_cast(Word, static_cast<double>(operand)));
  else npuviz_number(std::is_unsigned_v<T> ? UNSIGNED : SIGNED, static_cast<Word>(operand));
}

template <typename T>
void Keyword<T>::npuviz_put() const {
  npuviz_keyword(name);
  put(value);
}

// Several operands at the cost of one.
template <int Count>
void put_all(const Word (&numbers)[Count]) {
  for (const Word number : numbers) npuviz_number(SIGNED, number);
}

template <typename... Operands>
void issue(const char* name, const Operands&... operands) {
  npuviz_begin(name);
  (put(operands), ...);
  npuviz_end();
}

template <typename Result, typename... Operands>
Result ask(const char* name, const Operands&... operands) {
  npuviz_begin(name);
  (put(operands), ...);
  return *static_cast<const Result*>(npuviz_ask());
}

}  // namespace npuviz

#pragma once
#include <cstdint>

enum class Sync : uint8_t { RIGHT, RACES, HANGS };
struct Factor {
  int8_t whole;
  float fraction;
};
struct Places {
  float* first;
};

// The logical positions of tensors, and the memories that they stand for on A2A3.
#pragma once

#include "call.hpp"

namespace AscendC {

enum class TPosition : uint8_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM,
  C2PIPE2LOCAL, MAX
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position) {
  using enum TPosition;
  switch (position) {
    case GM: case CO2: return Hardware::GM;
    case A1: case B1: case C1: case SPM: case TSCM: return Hardware::L1;
    case A2: return Hardware::L0A;
    case B2: return Hardware::L0B;
    case C2: return Hardware::BIAS;
    case CO1: return Hardware::L0C;
    case C2PIPE2GM: return Hardware::FIXBUF;
    default: return Hardware::UB;
  }
}

}  // namespace AscendC

namespace npuviz {

constexpr Memory memory_of(AscendC::Hardware hardware) {
  return hardware == AscendC::Hardware::GM ? GM : Memory(Word(hardware) - 1);
}
constexpr Memory memory_of(AscendC::TPosition position) { return memory_of(AscendC::GetPhyType(position)); }

// A kernel that can reach a buffer has work for the kind of core that holds it.
template <Memory Where>
void note_work_in() {
  if constexpr (Where == UB) npuviz_vector_work();
  else npuviz_cube_work();
}

}  // namespace npuviz

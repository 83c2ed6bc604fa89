// A2A3 has no wire between UB and the cube, so a LocalTensor goes through the system's workspace in global memory.
#pragma once

#include "../events.hpp"
#include "job.hpp"

namespace npuviz::matmul {

// Each vector core has room there for a result, and a ring for operands. program.py has the same figures.
constexpr Word RESULT_BYTES = 192 * 1024, RING_BYTES = 192 * 1024, MOST_STAGING_BLOCKS = 256;

inline Word own_workspace() {
  if (block_idx >= MOST_STAGING_BLOCKS) npuviz_refuse("a `Matmul` with a `LocalTensor` on more than 256 blocks");
  return npuviz_system_workspace() + (2 * block_idx + npuviz_subblock_quietly()) * (RESULT_BYTES + RING_BYTES);
}

// A LocalTensor of any type.
struct Tensor {
  LocalPlace place;
  Element element;

  template <typename T>
  static Tensor of(const AscendC::LocalTensor<T>& tensor) {
    return {tensor.npuviz_place.named(), element_of<T>};
  }
  void npuviz_put() const { place.put(element.name); }
  Word size() const { return place.size_bytes * 8 / element.bits; }
  void insist_in_ub() const {
    if (place.memory() != UB) npuviz_refuse("a `Matmul` whose operand or result lies in L1 or `TSCM`");
  }
};

inline Word ring_position = 0;  // in bytes, and it never wraps

// An operand in UB, and its copy in the ring.
struct StagedOperand {
  Tensor source;
  Word ring = 0, position = 0, size_bytes = 0;

  Word pointer() const { return ring + position % RING_BYTES; }

  void copy(Word elements) {
    size_bytes = rounded_up(source.element.bytes(elements), 32);
    const bool would_straddle = ring_position % RING_BYTES + size_bytes > RING_BYTES;
    position = would_straddle ? rounded_up(ring_position, RING_BYTES) : ring_position;
    ring_position = position + size_bytes;
    hand_over(AscendC::HardEvent::V_MTE3);
    issue("copy_ubuf_to_gm", Global{source.element, pointer()}, source, 1, size_bytes / 32, 0, 0, 0);
  }
};

inline void insist_still_staged(Word position) {
  if (ring_position - position > RING_BYTES)
    npuviz_refuse("a `Matmul` with more than 192 KiB of `LocalTensor` operands in use at once");
}

// Gives the place for a result, once the one before it has been fetched.
inline Word take_result_room() {
  static bool is_used;
  if (is_used) hand_over(AscendC::HardEvent::MTE2_MTE3);
  is_used = true;
  return own_workspace();
}

// The vendor copies as much as the tensor holds. With `spoils_rest`, what follows the result is therefore garbage.
inline void fetch_result(const Tensor& target, Word pointer, Word elements, bool spoils_rest) {
  issue("matmul fetch", target, Global{target.element, pointer}, elements, spoils_rest ? target.size() : 0);
}

}  // namespace npuviz::matmul

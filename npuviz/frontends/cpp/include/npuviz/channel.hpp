// The flags of a ring of slots between a block's cube core and its vector cores.
#pragma once

#include "event.hpp"

namespace npuviz {

// Signals the block's cores of the other kind. On A5 a cube core does so for each, and may leave out the second.
inline void signal_partners(pipe_t pipe, int flag, bool both = true) {
  if constexpr (!is_a5) return ffts_cross_core_sync(pipe, pto::getFFTSMsg(pto::FFTS_MODE_VAL, flag));
  set_intra_block(pipe, flag);
  if (both && npuviz_is_cube()) set_intra_block(pipe, flag + 16);
}

// On A2A3 this stops issue; on A5 it blocks only the pipe.
inline void await_partners(pipe_t pipe, int flag, bool both = true) {
  if constexpr (!is_a5) return wait_flag_dev(flag);
  wait_intra_block(pipe, flag);
  if (both && npuviz_is_cube()) wait_intra_block(pipe, flag + 16);
}

// One direction. Flag `ready` says that a slot is full, and the next flag that it is free again.
struct Channel {
  int ready;
  bool from_cube;
  bool through_gm;  // else straight into the consumer's UB or L1

  bool produces() const { return npuviz_is_cube() == from_cube; }
  pipe_t writer() const { return from_cube ? PIPE_FIX : PIPE_MTE3; }
  pipe_t reader() const { return through_gm ? PIPE_MTE2 : from_cube ? PIPE_V : PIPE_MTE1; }
  pipe_t releaser() const { return is_a5 && !from_cube ? PIPE_MTE1 : reader(); }

  void allocate(bool both) const {
    if (produces()) await_partners(writer(), ready + 1, both);
  }
  void record(bool both) const {
    if (produces()) signal_partners(writer(), ready, both);
  }
  void wait(bool both) const {
    if (!produces()) await_partners(reader(), ready, both);
  }
  void free(bool both) const {
    if (!produces()) signal_partners(releaser(), ready + 1, both);
  }
};

}  // namespace npuviz

// How the hand-written kernels of PyPTO's runtime end: the scalar unit waits for the last store.
#pragma once

#include "../npuviz/builtins.hpp"

inline void pipe_sync() {
  const pipe_t storing = npuviz_is_cube() ? PIPE_FIX : PIPE_MTE3;
  set_flag(storing, PIPE_S, EVENT_ID7);
  wait_flag(storing, PIPE_S, EVENT_ID7);
}

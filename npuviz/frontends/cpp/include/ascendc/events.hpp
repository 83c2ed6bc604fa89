// Flags and barriers within a core. Those that name a pipe of the other kind of core do nothing.
#pragma once

#include "../npuviz/queues.hpp"
#include "call.hpp"

#define NPUVIZ_HARD_EVENTS(X)                                                                                        \
  X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) X(V, MTE3) X(M, V) X(V, M)      \
  X(V, V) X(MTE3, MTE1) X(MTE1, MTE3) X(MTE1, V) X(MTE2, M) X(M, MTE2) X(V, MTE1) X(M, FIX) X(FIX, M) X(MTE3, MTE2)  \
  X(MTE2, MTE3) X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) X(MTE3, S) X(MTE2, FIX) X(FIX, MTE2) X(FIX, S)      \
  X(M, S) X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) X(FIX, FIX)

namespace AscendC {

#define NPUVIZ_NAME(Source, Target) Source##_##Target,
enum class HardEvent : uint8_t { NPUVIZ_HARD_EVENTS(NPUVIZ_NAME) MAX };
#undef NPUVIZ_NAME

using TEventID = int8_t;
constexpr TEventID INVALID_TEVENTID = -1;

}  // namespace AscendC

namespace npuviz {

#define NPUVIZ_ROUTE(Source, Target) {PIPE_##Source, PIPE_##Target},
constexpr Route ROUTES[] = {NPUVIZ_HARD_EVENTS(NPUVIZ_ROUTE)};
#undef NPUVIZ_ROUTE

inline void set_event(AscendC::HardEvent event, int32_t id) {
  const Calling as("SetFlag");
  const Route& route = ROUTES[Word(event)];
  if (route.source == route.target) pipe_barrier(pipe_t(route.source));
  else set_flag(pipe_t(route.source), pipe_t(route.target), id);
}

inline void wait_event(AscendC::HardEvent event, int32_t id) {
  const Calling as("WaitFlag");
  const Route& route = ROUTES[Word(event)];
  if (route.source != route.target) wait_flag(pipe_t(route.source), pipe_t(route.target), id);
}

inline AscendC::TEventID free_event(AscendC::HardEvent event, bool takes) {
  return npuviz_event(ROUTES[Word(event)].source, ROUTES[Word(event)].target, takes);
}

// For our own headers: makes the event's second pipe wait for the earlier work of its first.
inline void hand_over(AscendC::HardEvent event) {
  const AscendC::TEventID id = free_event(event, false);
  set_event(event, id);
  wait_event(event, id);
}

}  // namespace npuviz

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t eventID) {
  npuviz::set_event(event, eventID);
}
template <HardEvent event>
void WaitFlag(int32_t eventID) {
  npuviz::wait_event(event, eventID);
}

template <pipe_t src, pipe_t dst>
struct TQueSync {
  void SetFlag(TEventID id) {
    const npuviz::Calling as("SetFlag");
    set_flag(src, dst, id);
  }
  void WaitFlag(TEventID id) {
    const npuviz::Calling as("WaitFlag");
    wait_flag(src, dst, id);
  }
};

template <pipe_t pipe>
void PipeBarrier() {
  const npuviz::Calling as("PipeBarrier");
  pipe_barrier(pipe);
}

template <HardEvent event>
TEventID AllocEventID() {
  const npuviz::Calling as("AllocEventID");
  return npuviz::free_event(event, true);
}
template <HardEvent event>
TEventID FetchEventID() {
  const npuviz::Calling as("FetchEventID");
  return npuviz::free_event(event, false);
}
template <HardEvent event>
void ReleaseEventID(TEventID id) {
  npuviz_release_event(npuviz::ROUTES[size_t(event)].source, npuviz::ROUTES[size_t(event)].target, id);
}

}  // namespace AscendC

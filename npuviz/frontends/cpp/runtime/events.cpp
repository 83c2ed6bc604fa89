// The event ids that Ascend C hands out. Each ordered pair of pipes has its own.
#include "queues.hpp"

namespace {

constexpr Word PIPES = 11, EVENTS = 8;
unsigned char taken[PIPES][PIPES];

}  // namespace

void release_all_events() { __builtin_memset(taken, 0, sizeof taken); }

extern "C" {

Word npuviz_event(Word source, Word target, bool takes) {
  const Word event = __builtin_ctz(~unsigned{taken[source][target]});
  if (event == EVENTS) {
    begin_fault("no event", nullptr);
    npuviz_number(npuviz::SIGNED, source);
    npuviz_number(npuviz::SIGNED, target);
    put_holders_of({source, target});
    halt();
  }
  taken[source][target] |= takes << event;
  return event;
}

void npuviz_release_event(Word source, Word target, Word event) {
  if (event >= 0 && event < EVENTS) taken[source][target] &= ~(1 << event);
}
}

// The twin of `advance_clocks` in clocks.py, for a whole program with no gates.
#include "native.hpp"

namespace {

constexpr Word MAX_LANES = 16, ISSUER = 0;
enum Barrier : Word { NONE, PIPE, CORE, INSIDE };

struct Role {
  Word lane, barrier, wait_count, set_count;
  Word start;  // in `flags`, of its waits and then its sets
};

struct Clock {
  int at[MAX_LANES];
};

}  // namespace

// `issuer` has room for a clock at each position in the program. Gives -1 if it runs out of memory.
EXPORT advance_clocks(const Role* roles, const Word* flags, Word flag_count, Word lanes, const Word* positions,
                      const Word* afters, const Word* sources, Word steps, int* issuer, int* out) {
  const Word posted = lanes - 1;
  Clock known[MAX_LANES];
  Word heard[MAX_LANES];
  __builtin_memset(known, -1, sizeof known);
  __builtin_memset(heard, -1, sizeof heard);
  List<Queue> pending = {};
  Pool<Clock> sets = {};
  const auto learn = [=](Clock& clock, const int* other) {
    for (Word lane = 0; lane < lanes; ++lane) clock.at[lane] = larger(clock.at[lane], other[lane]);
  };
  bool has_room = pending.grow_to(flag_count);
  for (Word step = 0; has_room && step < steps; ++step, out += lanes) {
    const Role& role = roles[sources[step]];
    if (!(has_room = sets.reserve(role.set_count))) break;
    const Word lane = role.lane, after = afters[step];
    const int at = positions[step];
    Clock& clock = known[lane];
    if (after > heard[lane] && lane != ISSUER) learn(clock, issuer + (heard[lane] = after) * lanes);
    for (Word i = 0; i < role.wait_count; ++i)
      if (Queue& queue = pending[flags[role.start + i]]; queue.count) learn(clock, sets.pop(queue).at);
    for (Word other = 0; role.barrier == CORE && other < lanes; ++other) clock.at[other] = at;
    for (Word other = 0; other < lanes; ++other) out[other] = clock.at[other];
    if (lane == ISSUER) {
      clock.at[ISSUER] = at;
      if (role.barrier) clock.at[posted] = at;
      for (Word other = 0; other < lanes; ++other) issuer[at * lanes + other] = clock.at[other];
    }
    for (Word i = 0; i < role.set_count; ++i) {
      Clock done = clock;
      done.at[lane == ISSUER ? posted : lane] = at;
      sets.push(pending[flags[role.start + role.wait_count + i]], done);
    }
    if (lane != ISSUER && role.barrier) clock.at[lane] = role.barrier == INSIDE ? at - 1 : at;
  }
  pending.release();
  sets.nodes.release();
  return has_room ? 0 : -1;
}

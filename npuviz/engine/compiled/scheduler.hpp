// The twin of engine/plain_scheduler.py. Whatever is rare, it leaves to scheduler.py: it stops, and says what it needs.
#pragma once

#include "bandwidth.hpp"
#include "rows.hpp"

// In the order of the needs in scheduler.py.
enum Need : Word { OUT_OF_MEMORY = -1, NOTHING, MORE_ITEMS, A_LOOK, MORE_STEPS, RESOLVING, SIGNALS, RETIRING, END };

constexpr Word MAX_PIPES = 16;

// What an instruction means to the scheduler. `words` in templates.py lists these.
struct Template {
  enum Sort : Word { STEP, LOOK_FIRST, SKIPPED } sort;
  Word pipe, cycles, scalar_cycles, shared_bytes;
  enum Use : Word { UNKNOWN, READ, WRITE } use;  // of global memory
  Word array, address;
  Word drains_core, resolves, leaves_core;
  Word gate_raised, gate_flips;
  Word gate_words, wait_count, set_count;
  Word start;  // in `words`, of the gate's mask, then the flags that it waits for, then those that it sets
};

struct Issued {
  Item item;
  Word place, time;
};

// `setter` is a step; or, below 0, the complement of scheduler.py's number for several steps.
struct Token {
  Word setter, arrival;
};

struct Core;

struct Pipe {
  Core* core;
  Word order, depth;
  Queue queue, setters;
  Word free_at, start, ready, needs;
  bool is_gated;
};

struct FlagState {
  Queue tokens, waiters;
  Word first_use;
};

struct Core {
  // `CoreState` in loop.py has these first few.
  Word clock, issued, queued, done, holds, next;
  Item held;
  Word index;
  List<Item> items;
  List<FlagState> flags;
  List<Word> bits;
  Pipe* gated[MAX_PIPES];
  Word gated_count;
  Pipe pipes[MAX_PIPES];
};

struct Scheduler {
  // `LoopState` in loop.py has these first few.
  Word now, steps, budget, stopped;
  Word needy_core, first_setter;
  Word round_start, round_steps;
  Row* round;
  Word issue_pipe, issue_cycles;

  enum Stage { CHOOSING, COMPLETING, GOING_ON } stage;
  Pipe* current;
  List<Template> templates;
  List<Word> words;
  List<Word> joint;  // for each token of a wait that took several setters: the step, and the token's setter
  Word flag_uses, most_flags_of_one, live_cores;
  Heap<Ending> endings;
  SharedBandwidth bandwidth;
  Pool<Issued> issued;
  Pool<Token> tokens;
  Pool<Pipe*> waiters;

  // Makes the room that one step can take, with the pipes that it wakes and one instruction more.
  bool reserve() {
    const Word most = MAX_PIPES * (most_flags_of_one + 1);
    return issued.reserve(1) && tokens.reserve(2 * most) && waiters.reserve(most) && joint.reserve(2 * most) &&
           endings.reserve(MAX_PIPES * live_cores) && bandwidth.reserve(MAX_PIPES);
  }

  const Template& head(const Pipe& pipe) const { return templates[issued.front(pipe.queue).item.number]; }
  const Word* mask(const Template& of) const { return &words[of.start]; }
  const Word* waits(const Template& of) const { return mask(of) + of.gate_words; }
  const Word* sets(const Template& of) const { return waits(of) + of.wait_count; }

  // Lets the program run ahead until it has to wait.
  Need issue(Core& core) {
    while (!stopped) {
      if (!core.holds) {
        if (core.next == core.items.count) return MORE_ITEMS;
        core.held = core.items[core.next++];
        const Template& taken = templates[core.held.number];
        if (taken.sort == Template::SKIPPED) continue;
        core.holds = true;
        core.clock += taken.scalar_cycles;
        if (taken.sort == Template::LOOK_FIRST) return A_LOOK;
      }
      const Word lane = templates[core.held.number].pipe;
      Pipe& pipe = core.pipes[lane];
      if (pipe.queue.count >= pipe.depth) break;
      if (!budget) return MORE_STEPS;
      if (!reserve()) return OUT_OF_MEMORY;
      --budget;
      issued.push(pipe.queue, {core.held, core.issued++, core.clock});
      core.holds = false;
      ++core.queued;
      core.clock += issue_cycles;
      if (pipe.queue.count == 1) begin(pipe);
      if (lane == issue_pipe) break;
    }
    return NOTHING;
  }

  void deliver(Core& core, Word flag, Token token) {
    FlagState& state = core.flags[flag];
    if (!state.waiters.count) return tokens.push(used(state).tokens, token);
    Pipe& pipe = *waiters.pop(state.waiters);
    tokens.push(pipe.setters, token);
    release(pipe, token.arrival);
  }

  // Does steps until the round is full, or something is needed.
  Need advance() {
    for (;;) {
      if (!reserve()) return OUT_OF_MEMORY;
      if (stage == CHOOSING) {
        if (steps - round_start == round_steps) return NOTHING;
        bandwidth.settle(endings);
        if (!endings.count) return END;
        const Ending ending = endings.pop();
        now = ending.time;
        current = ending.pipe;
        needy_core = current->core->index;
        stage = COMPLETING;
        if (head(*current).resolves) return RESOLVING;
      }
      if (stage == COMPLETING) {
        stage = GOING_ON;
        if (!complete(*current)) return SIGNALS;
      }
      stage = CHOOSING;
      if (const Need need = go_on(*current)) return need;
    }
  }

 private:
  FlagState& used(FlagState& state) {
    if (!state.first_use) state.first_use = ++flag_uses;
    return state;
  }

  bool is_open(const Core& core, const Template& of) const {
    for (Word i = 0; i < of.gate_words; ++i)
      if ((core.bits[i] & mask(of)[i]) != (of.gate_raised ? mask(of)[i] : 0)) return false;
    return true;
  }

  void begin(Pipe& pipe) {
    const Template& first = head(pipe);
    Core& core = *pipe.core;
    pipe.ready = pipe.start = larger(issued.front(pipe.queue).time, pipe.free_at);
    for (Word i = 0; i < first.wait_count; ++i) {
      FlagState& state = used(core.flags[waits(first)[i]]);
      if (state.tokens.count) {
        const Token token = tokens.pop(state.tokens);
        tokens.push(pipe.setters, token);
        pipe.ready = larger(pipe.ready, token.arrival);
      } else {
        ++pipe.needs;
        waiters.push(state.waiters, &pipe);
      }
    }
    if (!is_open(core, first)) {
      ++pipe.needs;
      core.gated[core.gated_count++] = &pipe;
    }
    if (first.drains_core && core.queued > 1) ++pipe.needs;
    if (!pipe.needs) work(pipe);
  }

  void release(Pipe& pipe, Word time) {
    pipe.ready = larger(pipe.ready, time);
    if (!--pipe.needs) work(pipe);
  }

  void work(Pipe& pipe) {
    const Template& first = head(pipe);
    const Ending ending{pipe.ready + first.cycles, pipe.order, &pipe};
    if (!first.shared_bytes) return endings.push(ending);
    const Word address = first.address + issued.front(pipe.queue).item.shift;
    const bool hits = bandwidth.always_hits ||
                      (first.use && bandwidth.cache.hits(first.array, address, first.shared_bytes, first.use == Template::READ));
    (hits ? bandwidth.from_cache : bandwidth.from_memory).join(now, first.shared_bytes, ending);
  }

  void flip(Core& core, const Template& of) {
    for (Word i = 0; i < of.gate_words; ++i) core.bits[i] ^= mask(of)[i];
    Word kept = 0;
    for (Word i = 0; i < core.gated_count; ++i) {
      if (is_open(core, head(*core.gated[i]))) release(*core.gated[i], now);
      else core.gated[kept++] = core.gated[i];
    }
    core.gated_count = kept;
  }

  // Gives false if its signals are left to be sent.
  bool complete(Pipe& pipe) {
    Core& core = *pipe.core;
    const Template& done = head(pipe);
    const Issued step = issued.pop(pipe.queue);
    first_setter = pipe.setters.count ? tokens.front(pipe.setters).setter : -1;
    const bool is_joint = pipe.setters.count > 1 || (pipe.setters.count && first_setter < 0);
    while (pipe.setters.count) {
      const Word setter = tokens.pop(pipe.setters).setter;
      if (is_joint) joint.push(steps), joint.push(setter);
    }
    round[steps - round_start] = {core.index, step.place, pipe.start, now, first_setter, step.item};
    ++steps;
    pipe.free_at = now;
    --core.queued;
    if (done.gate_flips) flip(core, done);
    if (pipe.queue.count) begin(pipe);
    if (done.leaves_core) return false;
    for (Word i = 0; i < done.set_count; ++i) deliver(core, sets(done)[i], {steps - 1, now});
    return true;
  }

  Need go_on(Pipe& pipe) {
    Core& core = *pipe.core;
    Pipe& issuer = core.pipes[issue_pipe];
    if (core.done) return core.queued ? NOTHING : RETIRING;
    if (&pipe == &issuer || (core.holds && &core.pipes[templates[core.held.number].pipe] == &pipe)) {
      core.clock = larger(core.clock, now);
      return issue(core);
    }
    if (core.queued == 1 && issuer.queue.count && head(issuer).drains_core) release(issuer, now);
    return NOTHING;
  }
};

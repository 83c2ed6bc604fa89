// Logs the changes of the program's scalar variables, when replay.py runs a core again to see them.
//
// All the state lies below the stack, where the program has nothing, so that the second run goes exactly as the first.
#include "runtime.hpp"

extern "C" char __heap_base;

namespace {

// The tables of scalars.py.
struct Scalars {
  int previous;  // the variable in scope before this one; 0 is none
  int slot, first_leaf, leaf_count;
};
struct Leaf {
  unsigned char size_bytes, hops;
  int offsets[4];  // from the variable, then from where each pointer on the way leads
};
struct Tables {
  int variable_count;
  Scalars variables[];
};

enum State : unsigned char { UNSET, SET, SCOPE };
struct Change {
  unsigned record;
  int variable;  // for SCOPE, the last one in scope; -1 if the frame has gone
  unsigned short leaf;
  unsigned char depth;
  State state;
  Word bits;
};
struct Seen {
  Size tag;
  Word bits;
};

constexpr Size MAX_CHANGES = 4096, SEEN_BITS = 13, STACK_TOP = 4 << 20;
Change* const changes = reinterpret_cast<Change*>(0x1000);
Seen* const seen = reinterpret_cast<Seen*>(0x80000);
Tables* const tables = reinterpret_cast<Tables*>(0xa0000);

Word records_to_watch;
Size change_count, seen_count, lowest_unset = STACK_TOP;
int scopes[MAX_DEPTH], scope_count;

// Each byte of the stack has a bit, at an eighth of its address, that is raised until the byte is written.
unsigned char& flags_of(Size address) { return *reinterpret_cast<unsigned char*>(address / 8); }
bool on_stack(Size address) { return address - LOWEST_OWN_ADDRESS < STACK_TOP - LOWEST_OWN_ADDRESS; }
bool is_unset(Size address) { return on_stack(address) && flags_of(address) >> address % 8 & 1; }

void mark(Size address, Size size_bytes, bool unset) {
  if (unset && on_stack(address) && address < lowest_unset) lowest_unset = address;
  for (const Size end = address + size_bytes; address < end && on_stack(address);) {
    const Size room = 8 - address % 8, count = end - address < room ? end - address : room;
    const unsigned char bits = ((1 << count) - 1) << address % 8;
    flags_of(address) = unset ? flags_of(address) | bits : flags_of(address) & ~bits;
    address += count;
  }
}

bool is_readable(Size address, Size size_bytes) {
  if (address < LOWEST_OWN_ADDRESS || address > reinterpret_cast<Size>(&__heap_base) - size_bytes) return false;
  if (!on_stack(address)) return true;
  return !(*reinterpret_cast<unsigned short*>(&flags_of(address)) >> address % 8 & ((1 << size_bytes) - 1));
}

void hand_over_changes() {
  exchange(changes, change_count * sizeof(Change), nullptr, CHANGES);
  change_count = 0;
}

void log(int variable, int leaf, int depth, State state, Word bits) {
  if (change_count == MAX_CHANGES) hand_over_changes();
  Change& change = changes[change_count++];
  change.record = record_count;
  change.variable = variable;
  change.leaf = leaf;
  change.depth = depth;
  change.state = state;
  change.bits = bits;
}

bool is_news(Size key, State state, Word bits) {
  if (seen_count > (3 << SEEN_BITS) / 4) __builtin_memset(seen, seen_count = 0, sizeof(Seen) << SEEN_BITS);
  Size at = key * 0x9e3779b97f4a7c15 >> (64 - SEEN_BITS);
  while (seen[at].tag && seen[at].tag >> 1 != key) at = (at + 1) % (1 << SEEN_BITS);
  const Size tag = key << 1 | state;
  if (seen[at].tag == tag && seen[at].bits == bits) return false;
  seen_count += !seen[at].tag;
  seen[at] = {tag, bits};
  return true;
}

void look_at(const Frame* frame, int depth) {
  const int scope = frame->place >> 32;
  if (depth >= scope_count || scopes[depth] != scope) log(scopes[depth] = scope, 0, depth, SCOPE, 0);
  const Leaf* leaves = reinterpret_cast<const Leaf*>(tables->variables + tables->variable_count);
  for (int id = scope; id > 0 && id < tables->variable_count; id = tables->variables[id].previous) {
    const Scalars& variable = tables->variables[id];
    const Size start = frame->scalars()[variable.slot];
    for (int index = 0; index < variable.leaf_count; ++index) {
      const Leaf& leaf = leaves[variable.first_leaf + index];
      Size address = start ? start + leaf.offsets[0] : 0;
      for (int hop = 1; hop <= leaf.hops; ++hop)
        address = is_readable(address, 8) ? *reinterpret_cast<Size*>(address) + leaf.offsets[hop] : 0;
      const State state = is_readable(address, leaf.size_bytes) ? SET : UNSET;
      Size bits = 0;
      for (int byte = state == SET ? leaf.size_bytes : 0; byte--;)
        bits = bits << 8 | reinterpret_cast<const unsigned char*>(address)[byte];
      if (is_news(Size(id) << 24 | index << 8 | depth, state, bits)) log(id, index, depth, state, bits);
    }
  }
}

}  // namespace

bool watching;

void watch() {
  int count = 0;
  for (const Frame* frame = top_frame; frame && count < MAX_DEPTH; frame = frame->caller) ++count;
  int depth = count;
  for (const Frame* frame = top_frame; depth; frame = frame->caller) look_at(frame, --depth);
  for (; scope_count > count; --scope_count) log(-1, 0, scope_count - 1, SCOPE, 0);
  scope_count = count;
  if (record_count + 1 < records_to_watch) return;
  hand_over_changes();
  watching = false;
  __builtin_trap();
}

// A frame is its function's first variable, and so its highest.
void forget_below(const Frame* frame) {
  const Size top = reinterpret_cast<Size>(frame);
  if (lowest_unset >= top) return;
  mark(lowest_unset, top - lowest_unset, false);
  lowest_unset = top;
}

void mark_unset(Size address) { mark(address, 1, true); }

void copy_marks(void* target, const void* source, Size size_bytes) {
  const Size to = reinterpret_cast<Size>(target), from = reinterpret_cast<Size>(source);
  for (Size done = 0; done < size_bytes; ++done) {
    const Size at = to < from ? done : size_bytes - 1 - done;
    mark(to + at, 1, is_unset(from + at));
  }
}

extern "C" {

// Gives the place for the tables.
__attribute__((export_name("watch"))) Tables* npuviz_watch(Word records) {
  watching = true;
  records_to_watch = records;
  return tables;
}

void npuviz_scalar(Frame* frame, Word slot, Size start, Size unset_bytes) {
  if (!watching) return;
  frame->scalars()[slot] = start;
  mark(start, unset_bytes, true);
}

void npuviz_wrote(void* pointer, Size size_bytes) {
  if (watching) mark(reinterpret_cast<Size>(pointer), size_bytes, false);
}
}

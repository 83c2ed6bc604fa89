// Tells isa/pacing.py what the program did just before a call: how much it computed, and whether it made the same call.
#include "runtime.hpp"

extern "C" {
Size npuviz_operations;  // since the last call, with the branches above 32 bits; see scalar_work.py
}

namespace {

constexpr Size MOST_COUNTED = 1 << 29;
Word last_name[4];  // the start of it, as a record has it

bool is_named(const Word* name, const char* text) {
  const char* own = reinterpret_cast<const char*>(name);
  while (*text && *own == *text) ++own, ++text;
  return !*text;
}

bool repeats_last_name(const Word* name) {
  bool is_same = true;
  for (Word i = 0; i < 4; ++i) {
    is_same &= last_name[i] == name[i];
    last_name[i] = name[i];
    if (!(Size(name[i]) >> 56)) break;
  }
  return is_same;
}

// Keeps three significant bits at most, so that the turns of a loop repeat a few records.
Size rounded(Size count, Size least_unit) {
  if (count > MOST_COUNTED) return MOST_COUNTED;
  const Size unit = count < 8 * least_unit ? least_unit : Size(1) << (61 - __builtin_clzl(count));
  return (count + unit / 2) & -unit;
}

}  // namespace

void put_pace(const Word* name) {
  if (is_named(name, "TASSIGN")) return;
  const bool is_access = is_named(name, "scalar ") || is_named(name, "GetValue") || is_named(name, "SetValue");
  const bool is_flag = is_named(name, "set_flag") || is_named(name, "wait_flag");
  const bool follows = !is_access && repeats_last_name(name) && !is_flag;
  const Size operations = rounded(npuviz_operations >> 32, 1) << 32 | rounded(npuviz_operations & 0xFFFFFFFF, 4);
  npuviz_operations = 0;
  if (!operations && !follows) return;
  npuviz_keyword("pace");
  npuviz_number(npuviz::UNSIGNED, operations << 1 | follows);
}

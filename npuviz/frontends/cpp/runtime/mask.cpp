// The vector mask register, and what PTO's tile instructions do with it. isa/pto/leftover_mask.py has the same rules.
#include "runtime.hpp"

npuviz::MaskRegister npuviz_mask_register;

namespace {

// Of the record that is being made.
struct {
  bool has_vec_tile, has_only_whole_repeats_of_words;
} tiles;

// What the kernel itself last asked for. Many of Ascend C's calls change the register behind its back.
struct {
  bool counts, has_unused_bits;
  Word high, low;
  Word site, mode_site;
} chosen;

Word current_site() { return top_frame ? static_cast<unsigned>(top_frame->place) : 0; }

bool has_chosen_bits() { return npuviz_mask_register.high == chosen.high && npuviz_mask_register.low == chosen.low; }

// vector_mask.py words these.
void report(const char* what, Word site) {
  if (context.is_cube || context.on_host) return;
  npuviz_begin(what);
  npuviz_number(npuviz::SIGNED, site);
  npuviz_end();
}

bool begins_with(const char* name, const char* start) {
  while (*start && *start == *name) ++start, ++name;
  return !*start;
}

bool uses_mask(const char* name) {
  constexpr const char* unmasked[] = {"TASSIGN", "TLOAD", "TSTORE", "TPRINT", "TPREFETCH", "TMOV", "TINSERT",
                                      "TEXTRACT", "TTRANS", "TMRGSORT", "TSORT32", "TGATHERB", "TCI"};
  for (const char* start : unmasked)
    if (begins_with(name, start)) return false;
  return name[0] == 'T';
}

bool is_mask_full() {
  return (npuviz_mask_register.high & npuviz_mask_register.low) == -1 && !npuviz_mask_register.is_counter;
}

}  // namespace

extern "C" {

void npuviz_choose_mask_mode(bool counts) {
  npuviz_mask_register.is_counter = chosen.counts = counts;
  chosen.has_unused_bits = false;
  chosen.site = chosen.mode_site = current_site();
}

void npuviz_choose_mask_bits(bool as_count) {
  chosen.counts = as_count || npuviz_mask_register.is_counter;
  chosen.has_unused_bits = !is_mask_full();
  chosen.high = npuviz_mask_register.high;
  chosen.low = npuviz_mask_register.low;
  chosen.site = current_site();
}

void npuviz_rely_on_mask() {
  if (chosen.has_unused_bits && !has_chosen_bits()) report("mask replaced", chosen.site);
  else if (chosen.counts && !npuviz_mask_register.is_counter) report("mask not counting", chosen.site);
  else return;
  chosen.counts = chosen.has_unused_bits = false;
}
}

void note_mask_used() {
  if (has_chosen_bits()) chosen.has_unused_bits = false;
}

void reset_mask() {
  npuviz_mask_register = {};
  chosen = {};
}

void end_with_mask() {
  if (npuviz_mask_register.is_counter) report("mask left counting", chosen.mode_site);
  reset_mask();
}

void note_tile_for_mask(const npuviz::TileFields* tile) {
  constexpr Word VEC = 0;
  if (is_mask_full() || tile->type != VEC) return;
  const char* type = tile->dtype;
  const bool has_words = begins_with(type, "float32") || begins_with(type, "int32") || begins_with(type, "uint32");
  const bool others_do = !tiles.has_vec_tile || tiles.has_only_whole_repeats_of_words;
  tiles = {true, others_do && has_words && tile->valid_cols % 64 == 0};
}

void put_leftover_mask(const char* instruction) {
  if (tiles.has_vec_tile && uses_mask(instruction)) {
    npuviz_keyword("leftover mask");
    npuviz_mask();
    const bool is_enough = npuviz_mask_register.low == -1 && !npuviz_mask_register.is_counter;
    if (!is_enough || !tiles.has_only_whole_repeats_of_words) npuviz_mask_register = {};
  }
  tiles = {};
}

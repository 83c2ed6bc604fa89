// The vector mask register, and what PTO's tile instructions do with it. isa/pto/leftover_mask.py has the same rules.
#include "runtime.hpp"

npuviz::MaskRegister npuviz_mask_register;

namespace {

// Of the record that is being made.
struct {
  bool has_vec_tile, has_only_whole_repeats_of_words;
} tiles;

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

// Which bytes hold a value that a launch without values could not read. Only code that unknowns.py has rewritten
// calls these, so no other has the table.
#include "runtime.hpp"

extern "C" void* memmove(void* target, const void* source, Size size_bytes);

namespace {

constexpr Size FOLLOWED_BYTES = 16 << 20;
unsigned char unknown_bits[FOLLOWED_BYTES / 8];
bool has_unknowns;

bool is_unknown_at(Size address) { return address < FOLLOWED_BYTES && unknown_bits[address / 8] >> address % 8 & 1; }

void mark_unknown_at(Size address, bool is_unknown) {
  if (is_unknown && watching) mark_unset(address);  // so that no variable shows what stood in for it
  if (address >= FOLLOWED_BYTES) {
    if (is_unknown) stop("unknown value", 0);
    return;
  }
  unknown_bits[address / 8] = (unknown_bits[address / 8] & ~(1 << address % 8)) | is_unknown << address % 8;
}

}  // namespace

extern "C" {

bool npuviz_is_unknown(const void* pointer, Size size_bytes) {
  for (Size at = 0; has_unknowns && at < size_bytes; ++at)
    if (is_unknown_at(Size(pointer) + at)) return true;
  return false;
}

void npuviz_mark_unknown(const void* pointer, Size size_bytes, bool is_unknown) {
  has_unknowns |= is_unknown;
  for (Size at = 0; has_unknowns && is_own(pointer) && at < size_bytes; ++at) mark_unknown_at(Size(pointer) + at, is_unknown);
}

// A read of `source` has given `bytes`, which for a variable of the program's own is `source` itself.
void npuviz_note_read(const void* bytes, const void* source, Size size_bytes) {
  if (bytes != source) npuviz_mark_unknown(bytes, size_bytes, last_read_is_unknown);
}

void npuviz_insist_known(bool is_unknown) {
  if (!is_unknown) return;
  abandon_record();
  stop("unknown value", 0);
}

void npuviz_insist_all_known() { npuviz_insist_known(has_unknowns); }

void npuviz_followed_number(Word tag, Word bits, bool is_unknown) {
  npuviz_insist_known(is_unknown && tag != npuviz::REAL);
  npuviz_number(tag, is_unknown ? __builtin_bit_cast(Word, __builtin_nan("")) : bits);
}

void* npuviz_followed_memmove(void* target, const void* source, Size size_bytes) {
  memmove(target, source, size_bytes);
  if (!is_own(source)) npuviz_mark_unknown(target, size_bytes, last_read_is_unknown);
  else if (has_unknowns && is_own(target))
    for (Size i = 0; i < size_bytes; ++i) {
      const Size at = target < source ? i : size_bytes - 1 - i;
      mark_unknown_at(Size(target) + at, is_unknown_at(Size(source) + at));
    }
  return target;
}
}

// Every load and store through a pointer comes here. Those to global memory or UB become steps of the scalar unit.
#include "runtime.hpp"

extern "C" char __heap_base;

namespace {

constexpr Size LOWEST_GLOBAL_ADDRESS = 1UL << 39;

bool is_own(const void* pointer) {
  const Size address = reinterpret_cast<Size>(pointer);
  return address >= LOWEST_OWN_ADDRESS && address < reinterpret_cast<Size>(&__heap_base);
}

void begin_access(const char* name, const void* pointer, Size size_bytes) {
  const Size address = place(reinterpret_cast<Word>(pointer));
  const bool in_ub = address < LOWEST_OWN_ADDRESS && context.ub_pointers;
  if ((!in_ub && address < LOWEST_GLOBAL_ADDRESS) || size_bytes > MAX_TRANSFER_BYTES) stop("wild pointer", address);
  if (in_host_code) stop("host access", address);
  npuviz_begin(name);
  npuviz_number(npuviz::UNSIGNED, address);
}

Size smaller(Size a, Size b) { return a < b ? a : b; }

}  // namespace

extern "C" {

void npuviz_allow_ub_pointers() { context.ub_pointers = 1; }

const void* npuviz_load(const void* pointer, Size size_bytes) {
  if (is_own(pointer)) return pointer;
  begin_access("scalar load", pointer, size_bytes);
  npuviz_number(npuviz::UNSIGNED, size_bytes);
  return npuviz_ask();
}

// The caller stores straight into the record, which is not handed over before the next one begins.
void* npuviz_store(void* pointer, Size size_bytes) {
  if (is_own(pointer)) {
    npuviz_wrote(pointer, size_bytes);
    return pointer;
  }
  begin_access("scalar store", pointer, size_bytes);
  npuviz_number(npuviz::BYTES, size_bytes);
  const Word words = (size_bytes + 7) / 8;
  Word* payload = reserve(words);
  payload[words - 1] = 0;
  npuviz_end();
  return payload;
}

void* memmove(void* target, const void* source, Size size_bytes) {
  if (is_own(target) && is_own(source)) {
    if (watching) copy_marks(target, source, size_bytes);
    return __builtin_memmove(target, source, size_bytes);
  }
  for (Size at = 0; at < size_bytes; at += MAX_TRANSFER_BYTES) {
    const Size part = smaller(size_bytes - at, MAX_TRANSFER_BYTES);
    const void* from = npuviz_load(static_cast<const char*>(source) + at, part);
    __builtin_memmove(npuviz_store(static_cast<char*>(target) + at, part), from, part);
  }
  return target;
}

void* memcpy(void* target, const void* source, Size size_bytes) { return memmove(target, source, size_bytes); }

void* memset(void* target, int value, Size size_bytes) {
  for (Size at = 0; at < size_bytes; at += MAX_TRANSFER_BYTES) {
    const Size part = smaller(size_bytes - at, MAX_TRANSFER_BYTES);
    __builtin_memset(npuviz_store(static_cast<char*>(target) + at, part), value, part);
  }
  return target;
}
}

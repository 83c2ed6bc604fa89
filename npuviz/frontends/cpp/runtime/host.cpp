// A wrapper's own device memory. The run on the host reports it, and the cores, which run the wrapper again, only
// count along. host.py makes arrays of it.
#include "runtime.hpp"

namespace {

Word allocations;

bool begins_preparing(const char* name, const void* target) {
  if (!context.on_host) return false;
  npuviz_begin(name);
  npuviz_number(npuviz::UNSIGNED, reinterpret_cast<Word>(target));
  return true;
}

}  // namespace

extern "C" {

void* npuviz_allocate(Size size_bytes) {
  void* array = reinterpret_cast<void*>(context.first_free_array + allocations++ * context.array_spacing);
  if (begins_preparing("host allocate", array)) {
    npuviz_number(npuviz::UNSIGNED, size_bytes);
    npuviz_end();
  }
  return array;
}

void npuviz_upload(void* target, const void* source, Size size_bytes) {
  for (Size at = 0; at < size_bytes && context.on_host; at += MAX_TRANSFER_BYTES) {
    const Size part = size_bytes - at < MAX_TRANSFER_BYTES ? size_bytes - at : MAX_TRANSFER_BYTES;
    const void* from = npuviz_load(static_cast<const char*>(source) + at, part);
    begins_preparing("host write", static_cast<char*>(target) + at);
    npuviz_number(npuviz::BYTES, part);
    __builtin_memcpy(reserve((part + 7) / 8), from, part);
    npuviz_number(npuviz::UNSIGNED, 1);
    npuviz_end();
  }
}

void npuviz_fill(void* target, int value, Size size_bytes) {
  if (!begins_preparing("host write", target)) return;
  npuviz_number(npuviz::BYTES, 1);
  *reserve(1) = value;
  npuviz_number(npuviz::UNSIGNED, size_bytes);
  npuviz_end();
}
}

// Copies of memory from which the program reads elements without a pause. engine/compiled/windows.py hands them out.
//
// The engine checks every such read. So dropping a window too late makes a launch slow, but never wrong.
#include "runtime.hpp"

namespace {

struct Window {
  Size start, stop;
  Size owner;  // where its tile, buffer or array starts
  bool lasts, is_unknown;
};
// Narrow and wide windows take turns apart, so that many of the first do not push out the second.
constexpr int NARROW_WINDOWS = 4, WIDE_WINDOWS = 8, WINDOWS = NARROW_WINDOWS + WIDE_WINDOWS;
constexpr Size NARROW_BYTES = 256;
Window windows[WINDOWS];
char window_bytes[WINDOWS][MAX_WINDOW_BYTES];
int next_narrow, next_wide;
bool has_windows;

// The program writes a store's value only after its record has ended.
struct {
  Size address, size_bytes;
  const Word* value;
} last_store;

template <typename Test>
void drop_windows_if(Test test) {
  if (!has_windows) return;
  has_windows = false;
  for (Window& window : windows) {
    if (window.stop && test(window)) window = {};
    has_windows |= window.stop != 0;
  }
}

char* bytes_at(Size address, Size size_bytes) {
  for (int i = 0; i < WINDOWS; ++i)
    if (windows[i].start <= address && address + size_bytes <= windows[i].stop)
      return window_bytes[i] + (address - windows[i].start);
  return nullptr;
}

void copy_element(void* target, const void* source, Size size_bytes) {
  for (Size i = 0; i < size_bytes; ++i) static_cast<char*>(target)[i] = static_cast<const char*>(source)[i];
}

}  // namespace

void finish_store() {
  const auto [address, size_bytes, value] = last_store;
  if (!value) return;
  last_store = {};
  if (char* bytes = bytes_at(address, size_bytes)) copy_element(bytes, value, size_bytes);
}

void drop_windows(Size start, Size stop) {
  drop_windows_if([=](const Window& window) { return start < window.stop && window.owner < stop; });
}

void drop_passing_windows() {
  drop_windows_if([](const Window& window) { return window.start >= LOWEST_GLOBAL_ADDRESS && !window.lasts; });
}

const void* end_with_read(Size owner, Size offset, Size size_bytes) {
  finish_store();
  const Size address = owner + offset;
  if (const char* bytes = has_windows ? bytes_at(address, size_bytes) : nullptr) {
    last_read_is_unknown = windows[(bytes - window_bytes[0]) / MAX_WINDOW_BYTES].is_unknown;
    static Word value;
    value = 0;
    copy_element(&value, bytes, size_bytes);
    *end_with_element(offset) = value;
    return &value;
  }
  end_with_element(offset);
  reply.window_bytes = 0;
  flush(QUESTION);
  if (const Size size = reply.window_bytes) {
    const Size start = address - reply.before_bytes;
    drop_windows_if([=](const Window& window) { return start < window.stop && window.start < start + size; });
    const int place = size > NARROW_BYTES ? next_wide = (next_wide + 1) % WIDE_WINDOWS
                                          : WIDE_WINDOWS + (next_narrow = (next_narrow + 1) % NARROW_WINDOWS);
    windows[place] = {start, start + size, owner, reply.lasts != 0, last_read_is_unknown};
    __builtin_memcpy(window_bytes[place], reply.window, size);
    has_windows = true;
  }
  return &reply;
}

void* end_with_write(Size owner, Size offset, Size size_bytes) {
  finish_store();
  Word* value = end_with_element(offset);
  if (has_windows) last_store = {owner + offset, size_bytes, value};
  return value;
}

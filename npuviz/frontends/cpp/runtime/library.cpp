// The little of the C and C++ libraries that host wrappers need for a std::vector.
#include "runtime.hpp"

namespace {

alignas(16) char heap[1 << 19];
Size heap_used, last_block;

}  // namespace

extern "C" {

void* malloc(Size size_bytes) {
  if (size_bytes > sizeof heap - heap_used) npuviz_refuse("more than 512 KiB from `new` or `malloc`");
  last_block = heap_used;
  heap_used += (size_bytes + 15) / 16 * 16;
  return heap + last_block;
}

// Only the latest block is taken back, which is enough for a loop that makes one each time.
void free(void* block) {
  if (block == heap + last_block) heap_used = last_block;
}

[[gnu::weak]] Size strlen(const char* text) {
  Size length = 0;
  while (text[length]) ++length;
  return length;
}
}

void* operator new(Size size_bytes) { return malloc(size_bytes); }
void* operator new[](Size size_bytes) { return malloc(size_bytes); }
void operator delete(void* block) noexcept { free(block); }
void operator delete[](void* block) noexcept { free(block); }
void operator delete(void* block, Size) noexcept { free(block); }
void operator delete[](void* block, Size) noexcept { free(block); }

namespace std {
enum class align_val_t : Size {};
inline namespace __1 {
void __libcpp_verbose_abort(const char*, ...) { stop("abort", 0); }
}  // namespace __1
}  // namespace std

void* operator new(Size size_bytes, std::align_val_t) { return malloc(size_bytes); }
void operator delete(void* block, std::align_val_t) noexcept { free(block); }
void operator delete(void* block, Size, std::align_val_t) noexcept { free(block); }

// The heap, and the few library functions that libraries.py cannot take from the toolchain.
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

void* calloc(Size count, Size size_bytes) {
  const Size total = size_bytes && count > sizeof heap / size_bytes ? -1 : count * size_bytes;
  return __builtin_memset(malloc(total), 0, total);
}

// A block's size is not kept, so all that lies after its start is copied, as far as the new one holds.
void* realloc(void* block, Size size_bytes) {
  const Size held = block ? heap + heap_used - static_cast<char*>(block) : 0;
  free(block);
  return __builtin_memmove(malloc(size_bytes), block, held < size_bytes ? held : size_bytes);
}

void* aligned_alloc(Size alignment, Size size_bytes) {
  malloc(-reinterpret_cast<Size>(heap + heap_used) & (alignment - 1));
  return malloc(size_bytes);
}

int fegetround() { return 0; }  // to nearest, which cannot be changed
[[noreturn]] void __cxa_pure_virtual() { stop("abort", 0); }

int errno;
int* __errno_location() { return &errno; }

// Arm returns these two numbers in one register, and the toolchain's library for WebAssembly in memory.
Size div(int a, int b) { return Size(a % b) << 32 | unsigned(a / b); }

// The toolchain's gives a number for some values below -1, where there is none.
double log(double), log1p(double);
double acosh(double x) {
  const double above = x - 1;
  if (above < 0) return __builtin_nan("");
  return x > 0x1p28 ? log(x) + 0.6931471805599453 : log1p(above + __builtin_sqrt(above * (above + 2)));
}
float acoshf(float x) { return acosh(x); }

// Kept here, so that the commonest call of a host wrapper does not wait for a library to be built.
const void* npuviz_load(const void* pointer, Size size_bytes);
Size strlen(const char* text) {
  Size length = 0;
  while (*static_cast<const char*>(npuviz_load(text + length, 1))) ++length;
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

void* operator new(Size size_bytes, std::align_val_t to) { return aligned_alloc(Size(to), size_bytes); }
void operator delete(void* block, std::align_val_t) noexcept { free(block); }
void operator delete(void* block, Size, std::align_val_t) noexcept { free(block); }

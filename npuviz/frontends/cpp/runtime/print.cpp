// Hands printf's format and values over. The text is made in isa/control/printing.py.
#include "runtime.hpp"

extern "C" const void* npuviz_load(const void* pointer, Size size_bytes);

namespace {

constexpr int MAX_VALUES = 32;

bool is_one_of(char letter, const char* letters) {
  while (*letters)
    if (*letters++ == letter) return true;
  return false;
}

// Text may lie in global memory, which cannot be read once the record has begun. So it is copied first.
char texts[MAX_VALUES + 2][MAX_TEXT_BYTES + 1];

const char* copied(const char* text, Size max_bytes, char* copy) {
  if (!text) return "(null)";
  Size length = 0;
  while (length < max_bytes && length < MAX_TEXT_BYTES &&
         (copy[length] = *static_cast<const char*>(npuviz_load(text + length, 1))))
    ++length;
  copy[length] = 0;
  return copy;
}

// From bits to bits. A cast would make every kernel that prints wait for the compiler's runtime to be built.
Word as_double(unsigned __int128 long_double) {
  const Size high = long_double >> 64, fraction = Size(long_double >> 60) & ((1UL << 52) - 1);
  const long exponent = long(high >> 48 & 0x7fff) - 16383 + 1023;
  const bool is_nan = (high >> 48 & 0x7fff) == 0x7fff && fraction;
  const Size size = is_nan             ? 0x7ff8UL << 48
                    : exponent >= 2047 ? 0x7ffUL << 52
                    : exponent > 0     ? (Size(exponent) << 52 | fraction) + (Size(long_double) >> 59 & 1)
                                       : 0;
  return (high & 1UL << 63) | size;
}

// variadics.py has given each value a slot of 8 bytes.
void print(const char* format, __builtin_va_list values) {
  // Every core runs a wrapper's code again.
  if (in_host_code && !context.on_host) return;
  format = copied(format, -1, texts[MAX_VALUES + 1]);
  struct {
    Word tag, bits;
  } taken[MAX_VALUES + 1];
  int count = 0;
  for (const char* at = format; *at && count < MAX_VALUES; at += *at != 0) {
    if (*at != '%') continue;
    bool is_long_double = false;
    long precision = -1;
    for (++at; is_one_of(*at, "-+ #.*0123456789hljztL"); ++at) {
      is_long_double |= *at == 'L';
      if (*at == '.') precision = 0;
      if (is_one_of(*at, "0123456789") && Size(precision) < MAX_TEXT_BYTES) precision = precision * 10 + *at - '0';
      if (*at != '*' || count == MAX_VALUES) continue;
      taken[count++] = {npuviz::SIGNED, int(__builtin_va_arg(values, long))};
      if (precision == 0) precision = taken[count - 1].bits;
    }
    if (!*at || *at == '%') continue;
    if (*at == 's')
      taken[count] = {npuviz::BYTES, Word(copied(__builtin_va_arg(values, const char*), precision, texts[count]))};
    else if (!is_one_of(*at, "aAeEfFgG")) taken[count] = {npuviz::SIGNED, __builtin_va_arg(values, long)};
    else if (!is_long_double) taken[count] = {npuviz::REAL, __builtin_va_arg(values, long)};
    else taken[count] = {npuviz::REAL, as_double(__builtin_va_arg(values, unsigned __int128))};
    ++count;
  }
  npuviz_begin("printf");
  npuviz_text(format);
  for (int i = 0; i < count; ++i)
    if (taken[i].tag == npuviz::BYTES) npuviz_text(reinterpret_cast<const char*>(taken[i].bits));
    else npuviz_number(taken[i].tag, taken[i].bits);
  npuviz_end();
}

}  // namespace

extern "C" {

void *stdout, *stderr;

int printf(const char* format, ...) {
  __builtin_va_list values;
  __builtin_va_start(values, format);
  print(format, values);
  return 0;
}

int fprintf(void*, const char* format, ...) {
  __builtin_va_list values;
  __builtin_va_start(values, format);
  print(format, values);
  return 0;
}

// Arm passes a pointer to its va_list, whose first field is WebAssembly's.
int vprintf(const char* format, __builtin_va_list* values) { return print(format, *values), 0; }
int vfprintf(void*, const char* format, __builtin_va_list* values) { return vprintf(format, values); }
int putchar(int letter) { return printf("%c", long(letter)), letter; }
int fputs(const char* text, void*) { return printf("%s", text); }
int puts(const char* text) { return printf("%s\n", text); }
int fflush(void*) { return 0; }
}

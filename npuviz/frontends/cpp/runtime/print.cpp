// Hands printf's format and values over. The text is made in isa/control/printing.py.
#include "runtime.hpp"

namespace {

constexpr int MAX_VALUES = 32;

bool is_one_of(char letter, const char* letters) {
  while (*letters)
    if (*letters++ == letter) return true;
  return false;
}

void print(const char* format, __builtin_va_list values) {
  // Every core runs a wrapper's code again.
  if (in_host_code && !context.on_host) return;
  npuviz_begin("printf");
  npuviz_text(format);
  int count = 0;
  for (const char* at = format; *at && count < MAX_VALUES; at += *at != 0) {
    if (*at != '%') continue;
    bool is_long = false;
    for (++at; is_one_of(*at, "-+ #.*0123456789hljzt"); ++at) {
      is_long |= is_one_of(*at, "ljzt");
      if (*at == '*' && ++count < MAX_VALUES) npuviz_number(npuviz::SIGNED, __builtin_va_arg(values, int));
    }
    if (!*at || *at == '%') continue;
    ++count;
    if (*at == 's') npuviz_text(__builtin_va_arg(values, const char*));
    else if (is_one_of(*at, "aAeEfFgG"))
      npuviz_number(npuviz::REAL, __builtin_bit_cast(Word, __builtin_va_arg(values, double)));
    else if (is_long || *at == 'p') npuviz_number(npuviz::SIGNED, __builtin_va_arg(values, long));
    else npuviz_number(npuviz::SIGNED, __builtin_va_arg(values, int));
  }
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

int puts(const char* text) { return printf("%s\n", text); }
int fflush(void*) { return 0; }
}

// The conversions that the compiler calls for `half`.
using Bits = unsigned long;

extern "C" {

float __extendhfsf2(unsigned short bits) {
  const unsigned sign = (bits & 0x8000u) << 16, rest = bits & 0x7fffu;
  if (rest >= 0x7c00) return __builtin_bit_cast(float, sign | 0x7f800000u | rest << 13);
  // Scaling by the difference of the two exponent biases covers subnormals too.
  return __builtin_bit_cast(float, sign | rest << 13) * 0x1p112f;
}

unsigned short __truncdfhf2(double value) {
  const unsigned sign = __builtin_bit_cast(Bits, value) >> 48 & 0x8000;
  const double size = __builtin_fabs(value);
  if (value != value) return sign | 0x7e00;
  if (size >= 65520.0) return sign | 0x7c00;
  const int exponent = size < 0x1p-14 ? -14 : int(__builtin_bit_cast(Bits, size) >> 52) - 1023;
  const double unit = __builtin_bit_cast(double, Bits(exponent - 10 + 1023) << 52);
  // A significand that rounds up to 2048 carries into the exponent.
  return sign | (((exponent + 14) << 10) + unsigned(__builtin_rint(size / unit)));
}

unsigned short __truncsfhf2(float value) { return __truncdfhf2(value); }
}

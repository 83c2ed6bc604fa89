"""Random scalar C++ with no undefined behaviour, which any compiler must give the same numbers for."""

import random

INTEGERS = {
    **{f"{sign}int{bits}_t": bits for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "__int128": 128,
    "unsigned __int128": 128,
}
REALS = ("_Float16", "float", "double")
# IEEE 754 or C gives each of these one right answer.
EXACT = {
    1: "sqrt fabs floor ceil trunc round rint nearbyint logb".split(),
    2: "fmod remainder fdim nextafter".split(),
    3: ["fma"],
}
INPUTS = 16

PREAMBLE = """
#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <numeric>
using Wide = unsigned __int128;
template <typename T> uint64_t bits(T value) {
  if (value != value) return 1;  // NaNs differ in sign from one machine to the next
  uint64_t words[2] = {};
  memcpy(words, &value, sizeof value);
  return words[0] ^ words[1] * 0x9e3779b97f4a7c15;
}
template <typename T> T divisor(T value) { return value == 0 || value == T(-1) ? 3 : value; }
template <typename T> T within(T value, T size) { return value > -size && value < size ? value : T(7); }
inline double weighed(const char* sorts, ...) {
  va_list values;
  va_start(values, sorts);
  double sum = 0;
  for (; *sorts; ++sorts)
    sum = sum * 3 + (*sorts == 'i' ? va_arg(values, int)
                     : *sorts == 'l' ? va_arg(values, int64_t) : va_arg(values, double));
  va_end(values);
  return sum;
}
"""


class Program:
    """The body of a function of `uint64_t* n`, `double* x` and `uint64_t* out`. Each line gives one output."""

    def __init__(self, seed: int, lines: int):
        self.random = random.Random(seed)
        self.variables = {}
        self.lines = [self.statement(number) for number in range(lines)]

    def statement(self, number):
        pick = self.random.choice
        sort = pick([*INTEGERS, *REALS * 3])
        name, value = f"v{number}", self.value(sort, 2)
        form = pick(["plain"] * 4 + ["loop", "sorted", "atomic", "switch"])
        if form == "loop":
            update = f"{name} = Wide({name}) * 31 + Wide({self.value(sort, 1)})"
            update = update if sort in INTEGERS else f"{name} {pick('+-*')}= {self.value(sort, 1)}"
            text = f"{sort} {name} = {value}; for (int i = 0; i < int(n[{number % INPUTS}] % 5); ++i) {update};"
        elif form == "sorted" and sort in INTEGERS:
            items, algorithm = ", ".join(self.value(sort, 1) for _ in range(5)), pick(["sort", "reverse"])
            text = f"{sort} a{number}[] = {{{items}}}; std::{algorithm}(a{number}, a{number} + 5);"
            text += f" {sort} {name} = a{number}[{self.random.randrange(5)}];"
        elif form == "atomic" and sort in INTEGERS and INTEGERS[sort] == 64:
            operation = pick("add sub and or xor nand".split())
            text = f"{sort} {name} = {value}; {name} ^= __atomic_{operation}_fetch(n + {number % INPUTS}, {name}, 5);"
        elif form == "switch":
            cases = " ".join(f"case {case}: {name} = {self.value(sort, 1)}; break;" for case in range(3))
            text = f"{sort} {name} = {value}; switch (n[{number % INPUTS}] % 4) {{ {cases} }}"
        else:
            text = f"{sort} {name} = {value};"
        self.variables.setdefault(sort, []).append(name)
        return f"{text} out[{number}] = bits({name});"

    def value(self, sort, depth):
        if depth:
            made = (self.integer if sort in INTEGERS else self.real)(sort, depth - 1)
        elif sort in self.variables and self.random.random() < 0.4:
            made = self.random.choice(self.variables[sort])
        elif sort in INTEGERS:
            made = f"Wide(n[{self.random.randrange(INPUTS)}]) * n[{self.random.randrange(INPUTS)}]"
        else:
            made = f"x[{self.random.randrange(INPUTS)}]"
        return f"static_cast<{sort}>({made})"

    def integer(self, sort, depth):
        pick = self.random.choice
        a, b, other = self.value(sort, depth), self.value(sort, depth), self.value(pick(list(INTEGERS)), depth)
        real = self.value(pick(REALS), depth)
        return pick(
            [
                f"Wide({a}) {pick('+-*&|^')} Wide({other})",
                f"{a} {pick('/%')} divisor({b})",
                f"{a} >> ({other} & {INTEGERS[sort] - 1})",
                f"Wide({a}) << ({other} & 127)",
                f"{a} {pick(['<', '>=', '=='])} {other} ? {a} : {b}",
                f"std::{pick(['min', 'max'])}({a}, {b})",
                f"__builtin_{pick(['popcountl', 'clzl', 'ctzl', 'bswap64'])}(uint64_t({a}) | 256)",
                f"std::{pick(['lround', 'llround', 'lrint', 'llrint'])}(within<double>({real}, 1e18))",
                f"static_cast<__int128>(within<double>({real}, 1e38))",
                f"std::gcd(uint64_t({a}), uint64_t({other}))",
            ]
        )

    def real(self, sort, depth):
        pick = self.random.choice
        count, wide = pick([1, 1, 2, 3]), "double" if sort == "double" else "float"
        arguments = ", ".join(self.value(wide, depth) for _ in range(count))
        sorts = [pick("ild") for _ in range(3)]
        passed = (self.value({"i": "int32_t", "l": "int64_t", "d": "double"}[letter], 0) for letter in sorts)
        return pick(
            [
                *[f"{self.value(sort, depth)} {pick('+-*/')} {self.value(pick([sort, *REALS]), depth)}"] * 3,
                *[f"std::{pick(EXACT[count])}({arguments})"] * 2,
                f"std::ldexp({self.value(wide, depth)}, {self.value('int8_t', depth)})",
                self.value(pick(list(INTEGERS)), depth),
                f'weighed("{"".join(sorts)}", {", ".join(passed)})',
            ]
        )

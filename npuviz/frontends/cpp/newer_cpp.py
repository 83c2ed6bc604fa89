"""Finds what only C++20 has. Our headers need that standard, but the vendor builds kernels as C++17."""

import os
import re
from collections.abc import Iterable, Iterator

from npuviz.frontends.cpp import text, toolchain
from npuviz.frontends.cpp.ir import Module
from npuviz.frontends.cpp.uncompilable import Probe
from npuviz.isa.base import Frame, Problem, Remark

_LIBRARY = "|".join("""
assume_aligned atomic_ref bind_front bit_cast bit_ceil bit_floor bit_width cmp_equal cmp_greater cmp_greater_equal
cmp_less cmp_less_equal cmp_not_equal common_reference_t construct_at convertible_to countl_one countl_zero countr_one
countr_zero derived_from endian floating_point has_single_bit identity in_range integral invocable is_bounded_array_v
is_constant_evaluated is_nothrow_convertible_v is_unbounded_array_v lerp midpoint numbers popcount ranges remove_cvref
remove_cvref_t rotl rotr same_as shift_left shift_right signed_integral source_location span ssize to_address to_array
type_identity type_identity_t unsigned_integral views
""".split())  # fmt: skip
# What the compiler has no warning for.
_SPELLED = re.compile(
    rf"""\b(?: (?P<word>concept|requires|co_await|co_return|co_yield|std\s*::\s*(?:{_LIBRARY}))\b
    | (?!decltype\b)(?:operator\s*\(\)|\w+)\s*\((?:[^(){{}};]{{0,400}},)?\s*
      (?:(?:const|__\w+__)\s+)*auto\b[\s*&.]*\w*\s*[,)] )""",
    re.VERBOSE,
)
# Its warnings of what the vendor's compiler does not take even as an extension, and our words for each.
_WARNED = {
    r"missing 'typename'": "leaving out `typename`",
    r"non-type template parameter of type": "a template parameter of a class or floating-point type",
    r"aggregate initialization .* parenthesized": "initialising a struct with parentheses",
    r"deduction for alias": "deducing the template arguments of an alias",
    r"captured structured bindings": "capturing a structured binding",
    r"(?:default construction|assignment) of lambda": "making or assigning a lambda by its type",
    r"virtual constexpr": "a virtual `constexpr` function",
    r"'<=>'": "`<=>`",
    r"'consteval'": "`consteval`",
    r"'constinit'": "`constinit`",
    r"'char8_t'": "`char8_t`",
}
_WARNING = re.compile(r"^(.+?):(\d+):\d+: warning: (.*)", re.MULTILINE)
_MARK = "npuviz found "
_HELP = "write it in C++17, unless your own build passes `-std=c++20`"


def uses(module: Module, sources: Iterable[str], probe: Probe) -> list[Remark]:
    """Where there seem to be some, the preprocessor is asked which of them a C++17 build would see."""
    is_spelled = any(_SPELLED.search(text.code_only(source)) for source in sources)
    marked = probe(_marked) if is_spelled or any(_warned(module)) else None
    firsts = dict(reversed([(feature, frame) for frame, feature in _warned(marked)] if marked else []))
    problem = "{} needs C++20, but the vendor builds kernels as C++17"
    return [
        Remark(Problem("newer-cpp", problem.format(feature), _HELP, "warning"), (frame,))
        for feature, frame in sorted(firsts.items(), key=lambda item: item[1])
    ]


def _warned(module: Module) -> Iterator[tuple[Frame, str]]:
    for file, line, message in _WARNING.findall(module.warnings):
        features = [words for pattern, words in _WARNED.items() if re.search(pattern, message) and "C++" in message]
        features += re.findall(rf"^{_MARK}(.*?)(?: \[-W.*)?$", message)
        if features and not toolchain.is_ours(file):
            yield Frame(os.path.realpath(file), int(line), ""), features[0]


def _marked(source: str) -> str:
    source = re.sub(r"\b__cplusplus\b(?=\s*[<>=!])", "201703L", source)
    source = re.sub(r"\b__cpp_(?=concepts|consteval|constinit|char8_t|impl_|lib_)", "__npuviz_cpp_", source)
    insertions = []
    for match in _SPELLED.finditer(text.code_only(source)):
        feature = f"`{''.join(match['word'].split())}`" if match["word"] else "an `auto` parameter of a function"
        insertions.append((match.start(), f'_Pragma("GCC warning \\"{_MARK}{feature}\\"") '))
    return text.with_insertions(source, insertions)

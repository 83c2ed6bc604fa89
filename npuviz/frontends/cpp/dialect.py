"""Rewrites of the vendor's C++ dialect. Each keeps every line at its number."""

import re

from npuviz.frontends.cpp import text

_VENDOR_HEADER = re.compile(
    r"""^[ \t]*\#[ \t]*include[ \t]*["<]
    (pto/(?:common|npu|comm)/(?:\w+/)*\w+\.hpp | acl/\w+\.h | runtime/rt\w*\.h)[">]""",
    re.MULTILINE | re.VERBOSE,
)
_CORE_QUALIFIER = re.compile(r"(?<!\[)\[\s*(?:host\s*,\s*)?aicore\s*(?:,\s*host\s*)?\]")
_INSTANTIATION = re.compile(r"^template\s+(?:(?:__global__|AICORE|__aicore__)\s+)*void\s[^;{}#\\]*\)\s*;", re.MULTILINE)


def vendor_headers(source: str) -> list[str]:
    """List the includes that need only exist, because the prelude already has all that we offer of them."""
    return _VENDOR_HEADER.findall(source)


def blank(source: str, start: int, end: int) -> str:
    return source[:start] + re.sub(r"[^\n]", " ", source[start:end]) + source[end:]


def standard(source: str, *, instantiate: bool) -> str:
    """Give standard C++. Without `instantiate`, leave out explicit instantiations: an entry makes those it needs."""
    code = text.code_only(source)
    for pattern in (_CORE_QUALIFIER,) if instantiate else (_CORE_QUALIFIER, _INSTANTIATION):
        for match in pattern.finditer(code):
            source = blank(source, *match.span())
    return text.rewrite_launches(source)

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
_ASSEMBLY = re.compile(
    r"(?:\b(?:asm|__asm__|__asm)\s+(?:volatile|__volatile__)|(?<=[;{}])\s*(?:asm|__asm__))\s*\((?:[^()]|\([^()]*\))*\)"
)
_READ_REGISTER = re.compile(r'\(\s*"MOV %0, *(SYS_CNT|PC)(?:\\n)?"\s*:\s*"[+=]l"\s*(\([^()]*\))')
_NO_OPERATION = re.compile(r'\(\s*"(?:nop)?"\s*(?::\s*:\s*:[^()]*)?\)')


def vendor_headers(source: str) -> list[str]:
    """List the includes that need only exist, because the prelude already has all that we offer of them."""
    return _VENDOR_HEADER.findall(source)


def replaced(source: str, start: int, end: int, new: str = "") -> str:
    """Blank out a stretch, and write `new` where its code began."""
    old = source[start:end]
    indent = len(old) - len(old.lstrip())
    return source[: start + indent] + new + re.sub(r"[^\n\\]|\\(?!\n)", " ", old[indent:]) + source[end:]


def _without_assembly(statement: str) -> str:
    if register := _READ_REGISTER.search(statement):
        return f"{register[2]} = {'get_sys_cnt()' if register[1] == 'SYS_CNT' else 0}"
    return "(void)0" if _NO_OPERATION.search(statement) else '::npuviz_refuse("inline assembly")'


def standard(source: str, *, instantiate: bool) -> str:
    """Give standard C++. Without `instantiate`, leave out explicit instantiations: an entry makes those it needs."""
    code = text.code_only(source)
    for pattern in (_CORE_QUALIFIER,) if instantiate else (_CORE_QUALIFIER, _INSTANTIATION):
        for match in pattern.finditer(code):
            source = replaced(source, *match.span())
    for match in reversed(list(_ASSEMBLY.finditer(code))):
        source = replaced(source, *match.span(), _without_assembly(source[match.start() : match.end()]))
    return text.rewrite_launches(source)

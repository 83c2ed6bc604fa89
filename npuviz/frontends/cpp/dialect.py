"""Rewrites of the vendor's C++ dialect. Each keeps every line at its number."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path

from npuviz.frontends.cpp import text
from npuviz.isa.catalog import INSTRUCTIONS
from npuviz.util.errors import SourceError

_MAX_SPELLINGS = 10_000  # links can make a circle
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_VENDOR_HEADER = re.compile(
    r"pto/(?:common|npu|comm)/(?:\w+/)*\w+\.h(?:pp)?|common/pto_\w+\.hpp|ccelib/print/print\.h"
    r"|acl/\w+\.h|runtime/rt\w*\.h"
)
_ASCENDC_HEADER = re.compile(
    r"(?:\w+/)*(?:(?:basic|adv|simt|c|tensor|micro)_api/[\w/]+|kernel_operator\w*|kernel_tiling/kernel_tiling)\.h"
    r"|lib/(?:matmul|matrix)[\w/]*\.h|utils/(?:debug/asc_|std/|base/)\w+\.h|ascendc/host_api/[\w/]+\.h"
)
# More of the toolkit's headers, and those of hosts. A file of the user's that has such a name comes first.
_TOOLKIT_HEADER = re.compile(
    r"(?:lib|impl|dav_\w+|tiling|register|graph|exe_graph|aclnn|hccl|torch|torch_npu|ATen|c10|pybind11|gtest)/[\w/]+\.h"
    r"|kernel_(?:\w+_intf|struct_\w+|tensor|tpipe|type|common|utils|log|event|macros|reg|base_types)\.h"
    r"|aclrtlaunch_\w+\.h|cpu_debug_launch\.h|tikicpulib\.h|securec\.h|cassert|assert\.h"
)
_CORE_QUALIFIER = re.compile(
    r"(?:(?<![\w\[\])])|(?<=inline__)|(?<=inline))\[\s*(?:host\s*,\s*)?aicore\s*(?:,\s*host\s*)?\]"
)
# Generated code stands these in for the types that A2A3's compiler lacks. We have them on every chip.
_BYTE_TYPE = re.compile(r"\btypedef\s+struct\s*\{[^{}]*\}\s*(?:hifloat8|float[48]_e\dm\d(?:x2)?)_t\s*;")
_INSTANTIATION = re.compile(r"^template\s+(?:(?:__global__|AICORE|__aicore__)\s+)*void\s[^;{}#\\]*\)\s*;", re.MULTILINE)
_INSTANTIATION_IN_MACRO = re.compile(r"(?<=\\\n)[ \t]*template void\s(?:[^;{}#\\\n]|\\\n)*\);")
_ASSEMBLY = re.compile(
    r"(?:\b(?:asm|__asm__|__asm)\s+(?:volatile|__volatile__)|(?<=[;{}])\s*(?:asm|__asm__))\s*\((?:[^()]|\([^()]*\))*\)"
)
_READ_REGISTER = re.compile(r'\(\s*"MOV %0, *(SYS_CNT|PC)(?:\\n)?"\s*:\s*"[+=]l"\s*(\([^()]*\))')
_C_FUNCTIONS = frozenset("""
abs acos acosh asin asinh atan atan2 atanh ceil cos cosh div erf erfc exp exp2 expm1 floor fmax fmin fmod hypot index
lgamma log log10 log1p log2 pow remainder rint round select sin sinh sqrt tan tanh trunc
""".split())  # fmt: skip
_MLIR = re.compile(r"\A\s*module\b[^;{}]*\{|^[ \t]*func\.func\s+(?:\w+\s+)?@", re.MULTILINE)
_NO_OPERATION = re.compile(r'\(\s*"(?:nop)?"\s*(?::\s*:\s*:[^()]*)?\)')


def refuse_other_languages(path: Path, source: str) -> None:
    code = text.code_only(source)
    if _MLIR.search(code) or (path.suffix in (".pto", ".mlir") and not re.search(r"#\s*include|\bvoid\b", code)):
        raise SourceError(
            f"{path} is PTO's MLIR, not C++; compile it first, as in `ptoas {path.name} -o {path.stem}.cpp`, "
            "and load the result"
        )


def is_vendor_header(name: str) -> bool:
    return bool(_VENDOR_HEADER.fullmatch(name) or _ASCENDC_HEADER.fullmatch(name))


def is_matmul_header(name: str) -> bool:
    return bool(re.fullmatch(r"(?:\w+/)*(?:lib|adv_api)/mat(?:mul|rix)[\w/]*\.h", name)) and "tiling" not in name


def includes(source: str) -> list[str]:
    return _INCLUDE.findall(source)


def is_ascendc(source: str) -> bool:
    """Say whether a file includes a header of Ascend C's."""
    return any(map(_ASCENDC_HEADER.fullmatch, _INCLUDE.findall(source)))


def toolkit_headers(source: str) -> list[str]:
    """List the includes of an Ascend C program that count as empty, unless the user has them."""
    return list(filter(_TOOLKIT_HEADER.fullmatch, _INCLUDE.findall(source)))


def vendor_headers(source: str) -> list[str]:
    """List the includes that need only exist, because the prelude already has all that we offer of them."""
    return list(filter(is_vendor_header, _INCLUDE.findall(source)))


def spellings(texts: Mapping[Path, str], include_dirs: Sequence[Path]) -> dict[Path, Path]:
    """Map each path by which the compiler may reach one of these files, through links too, to the file."""
    found = {path: path for path in texts}
    unread = list(texts)
    while unread and len(found) < _MAX_SPELLINGS:
        current = unread.pop()
        for name, folder in product(_INCLUDE.findall(texts[found[current]]), (current.parent, *include_dirs)):
            spelled = Path(os.path.normpath(folder / name))
            if spelled not in found and (file := (folder / name).resolve()) in texts:
                found[spelled] = file
                unread.append(spelled)
    return found


def blank_keeping_continuations(source: str) -> str:
    return re.sub(r"[^\n\\]|\\(?!\n)", " ", source)


def _blanked(source: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Blank out each span, and write its new text where its code began."""
    parts, done = [], 0
    for start, end, new in sorted(changes):
        old = source[max(start, done) : end].lstrip()
        parts += [source[done : end - len(old)], new, blank_keeping_continuations(old)]
        done = max(done, end)
    return "".join([*parts, source[done:]])


def _without_assembly(statement: str) -> str:
    if register := _READ_REGISTER.search(statement):
        return f"{register[2]} = {'get_sys_cnt()' if register[1] == 'SYS_CNT' else 0}"
    return "(void)0" if _NO_OPERATION.search(statement) else '::npuviz_refuse("inline assembly")'


def inner_names(code: str) -> list[str]:
    """Give macros that make `TADD_IMPL`, which is TADD without events, mean TADD, unless the source has its own."""
    used = set(re.findall(r"\b(\w+)_IMPL\b", code)) - set(re.findall(r"\b(?:void|define)\s+(\w+)_IMPL\b", code))
    return [f"{name}_IMPL={name}" for name in sorted(used) if name in INSTRUCTIONS or name == "TASSIGN"]


def kernel_renames(code: str) -> dict[str, str]:
    """Give another name to each kernel that is called what a function of C's is. A device has no such library."""
    return {name: f"{name}_" for name in text.kernels_named(code) if name in _C_FUNCTIONS}


def renamed(source: str, renames: Mapping[str, str]) -> str:
    """Rename kernels where they are declared and where they are launched."""
    for old, new in renames.items():
        source = re.sub(rf"(\bvoid\s+){old}(?=\s*\()|\b{old}(?=\s*(?:<[^<>;]*>\s*)?<<<)", rf"\g<1>{new}", source)
    return source


def for_host(source: str) -> str:
    """Take out what a compiler for this machine would not read. Launches stay as they are."""
    code = text.code_only(source)
    return _blanked(
        source, [(*match.span(), "") for rule in (_CORE_QUALIFIER, _BYTE_TYPE) for match in rule.finditer(code)]
    )


def without_instantiations(source: str) -> str:
    code, rules = text.code_only(source), (_INSTANTIATION, _INSTANTIATION_IN_MACRO)
    return _blanked(source, [(*match.span(), "") for rule in rules for match in rule.finditer(code)])


def standard(source: str, *, instantiate: bool) -> str:
    """Give standard C++. Without `instantiate`, leave out explicit instantiations: an entry makes those it needs."""
    code = text.code_only(source)
    patterns = (_CORE_QUALIFIER, _BYTE_TYPE, *([] if instantiate else [_INSTANTIATION]))
    changes = [(*match.span(), "") for pattern in patterns for match in pattern.finditer(code)]
    for match in _ASSEMBLY.finditer(code):
        changes.append((*match.span(), _without_assembly(source[match.start() : match.end()])))
    return text.rewrite_launches(_blanked(source, changes))

"""Tells a name of the vendor's that we lack from a mistake of the user's, in what the compiler says."""

import re
from functools import cache
from pathlib import Path

from npuviz.isa.catalog import INSTRUCTIONS, is_unmodelled

_UNKNOWN = re.compile(
    r"(?:use of undeclared identifier|no \w+ named|unknown type name) '(\w+)'(?: in (namespace )?'([^']*)')?(.*)"
)
# We have nothing of these namespaces, which the headers declare empty.
_EMPTY_NAMESPACE = re.compile(r"(?:pto::|AscendC::)?(comm(?:::\w+)?|cce|MicroAPI|Reg|Simt|Te)")
_FAMILY = re.compile(r"asc_\w+|HCCL_\w+")  # the C API with SIMT, and HCCL's constants

# A kernel may bring its own copy of something that PTO has had only at times.
_REDEFINED = re.compile(
    r"error: (?:call to|redefinition of) '(\w+)'.*\n(?:(?!.*: error: ).*\n){0,20}?"
    r".*npuviz[/\\](?:older_forms|typed_pipe|control)\.hpp:\d+:\d+: note: (?:candidate function|previous)"
)
_ALWAYS_IN_PTO = frozenset("""
AccToVecMode AtomicType BLOCK_BYTE_SIZE BLOCK_LEN BLOCK_MAX_PER_REPEAT BLOCK_SIZE BLayout BaseShape2D C0_SIZE_BYTE
CUBE_BLOCK_SIZE CmpMode DYNAMIC FRACTAL_NZ_ROW GlobalTensor GlobalTensorDim Layout MASK_LEN MaskPattern
MrgSortExecutedNumList PadValue REPEAT_BYTE REPEAT_MAX REPEAT_STRIDE_MAX ReluPreMode RoundMode SHIFT_BLOCK_BYTE SLayout
Shape Stride TCopyMode Tile TileAcc TileConfig TileLayoutCustom TileLeft TileRight TileShape2D TileType
""".split())  # fmt: skip


@cache
def _ascendc_names() -> frozenset[str]:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


def unknown_name(message: str) -> str:
    """Give the name that an error says is unknown, if it says so."""
    match = _UNKNOWN.match(message)
    return match[1] if match else ""


def lacked(message: str, *, is_ascendc: bool) -> str:
    """If an error is about a name of the vendor's, give it as a refusal should spell it."""
    if not (match := _UNKNOWN.match(message)):
        return ""
    name, is_namespace, scope, rest = match[1], bool(match[2]), match[3] or "", match[4]
    if is_namespace and (empty := _EMPTY_NAMESPACE.fullmatch(scope)):
        return f"{empty[1]}::{name}"
    if re.search(rf"did you mean (?:simply )?'(?:\w*::)*{name}'", rest):
        return ""  # we have it, in a namespace that the user left out
    names = _ascendc_names() if is_ascendc else frozenset()
    outermost = re.split(r"\W", scope)[0]  # the compiler may leave the namespace out of a class's name
    if scope and outermost not in ("AscendC", "pto") and (is_namespace or outermost not in names):
        return ""
    if scope and not is_namespace:
        return f"{scope.partition('<')[0].rpartition('::')[2]}::{name}" if {name, f".{name}"} & names else ""
    # What a public call is built on is named after it, and some kernels call that.
    is_vendors = name.removesuffix("Impl") in names or is_unmodelled(name) or (is_ascendc and _FAMILY.fullmatch(name))
    return f"{scope}::{name}".removeprefix("::") if is_vendors else ""


def own_names_that_clash(compiler_output: str, code: str) -> list[str]:
    """List the user's names that clash with ones which not every version of PTO has."""
    variables = re.findall(r"note: candidate found by name lookup is 'pto::(?:\w+::)?(\w+)'", compiler_output)
    unqualified = [name for name in variables if not re.search(rf"\bpto\s*::\s*{name}\b", code)]
    names = dict.fromkeys([*unqualified, *_REDEFINED.findall(compiler_output)])
    return [name for name in names if name not in _ALWAYS_IN_PTO and name not in INSTRUCTIONS]

"""What the vendor's build makes for the kernel of an operator project: its tiling struct, and its operands' macros."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from npuviz.frontends.cpp import dialect, host_code, text, toolchain
from npuviz.util.errors import SourceError

KEY = "TILING_KEY_VAR"
# Stands for a macro that the build gives and the user has not. It is an error even in an `#if`, where a name is 0.
MISSING = "npuviz_missing"
HOST_NAMESPACE = "npuviz_host"  # keeps the host's constants apart from the kernel's

# The vendor's numbers for element types and for layouts, from its basic_api/kernel_type.h.
_TYPES = """FLOAT FLOAT16 INT8 INT32 UINT8 _ INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING DUAL_SUB_INT8
DUAL_SUB_UINT8 COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF DUAL VARIANT BF16 UNDEFINED
INT4 UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1
FLOAT4_E1M2 MAX"""
_FORMATS = """NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0 FRACTAL_DECONV_TRANSPOSE
FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT
FILTER_HWCK HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT
HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC
FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL"""
NUMBERS = {
    **{f"DT_{name}": number for number, name in enumerate(_TYPES.split())},
    **{f"FORMAT_{name}": number for number, name in enumerate(_FORMATS.split())},
}
TYPE_NAMES = {
    **{"float": "DT_FLOAT", "half": "DT_FLOAT16", "bfloat16_t": "DT_BF16", "double": "DT_DOUBLE", "bool": "DT_BOOL"},
    **{f"{sign}int{bits}_t": f"DT_{sign.upper()}INT{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{"int": "DT_INT32", "int4b_t": "DT_INT4"},
}

_STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\).*?\bEND_TILING_DATA_DEF\b", re.DOTALL)
_REGISTERED = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\(\s*(\w+?)(?:_(\d+))?\s*,\s*(\w+)\s*\)")
_DEFAULT = re.compile(r"\bREGISTER_TILING_DEFAULT\s*\(([^()]*)\)")
_FOR_KEY = re.compile(r'\bREGISTER_TILING_FOR_TILINGKEY\s*\(\s*"([^"]*)"\s*,([^()]*)\)')
_USES_MATMUL = re.compile(r"\busing\s+namespace\s+matmul\b|\bmatmul::")
_MAX_HOST_FILES = 200


def host_files(texts: Mapping[Path, str], include_dirs: Sequence[Path], max_bytes: int) -> dict[Path, str]:
    """Give the code of the files that define tiling structs: in `op_host`, beside the kernel, or in these folders."""
    if not any("GET_TILING_DATA" in source for source in texts.values()):
        return {}
    kernel = next(iter(texts))
    projects = [folder.parent for folder in kernel.parents[:3] if folder.name == "op_kernel"]
    files = [file for project in projects for file in sorted((project / "op_host").rglob("*"))]
    files += [file for folder in (kernel.parent, *include_dirs) for file in sorted(folder.glob("*tiling*.h"))]
    found: dict[Path, str] = {}
    for file in [file for file in files if file.suffix in (".h", ".hpp", ".cpp", ".cc")][:_MAX_HOST_FILES]:
        # A file that cannot be read may well be nothing to this kernel. If it is, the missing struct is reported.
        with suppress(SourceError):
            if file.resolve() not in found and _STRUCT.search(text.read(file, max_bytes)):
                found |= text.read_with_includes(file.resolve(), include_dirs, toolchain.provides, max_bytes)
    return {path: text.without_disabled(text.code_only(source)) for path, source in found.items() if path not in texts}


def tiling_keys(code: str) -> list[str]:
    """List the keys that the text compares the tiling key with."""
    compared = re.findall(rf"\bTILING_KEY_(?:IS|LIST)\s*\(([^()]*)\)|\b{KEY}\s*==\s*(\w+)", code)
    return list(dict.fromkeys(key.strip() for match in compared for key in "".join(match).split(",")))


def missing_types(code: str, macros: Sequence[str]) -> list[str]:
    """List the `DTYPE_` macros that the text uses, under that name or as `ORIG_DTYPE_`, and that nothing defines."""
    known = {macro.partition("=")[0] for macro in macros if MISSING not in macro}
    known |= _declared(code)
    return [name for name in dict.fromkeys(re.findall(r"\b(?:ORIG_)?(DTYPE_\w+)", code)) if name not in known]


def _declared(code: str) -> set[str]:
    """Give the names that the text seems to give a meaning of its own."""
    found = re.findall(r"\b(?:define|typename|class|struct|using)\s+(\w+)|\b(\w+)\s*=(?!=)", code)
    return {"".join(match) for match in found}


def macros(code: str, given: Sequence[str]) -> list[str]:
    """Give the macros that follow from the user's own, and stand-ins for those that an `#if` must not take for 0."""
    values = dict(macro.split("=", 1) for macro in given)
    added = {}
    for name, value in values.items():
        if name.startswith("DTYPE_") and (number := TYPE_NAMES.get(value.removeprefix("AscendC::"))):
            added[f"ORIG_{name}"] = number
    if len(keys := tiling_keys(code)) == 1 and re.fullmatch(r"\d+[uUlL]*", keys[0]):
        added[KEY] = keys[0]
    needed = {KEY, *re.findall(r"\bORIG_DTYPE_\w+", code), *re.findall(r"#\s*(?:el)?if.*?\b(FORMAT_\w+)\s*[=!]=", code)}
    if any("DTYPE_" in name for name in values):  # then an operand with no macro is an optional one, left out
        needed -= set(re.findall(r"\b(?:defined|ifn?def)\b[\s(]*(\w+)", code)) - {KEY}
    stand_ins = {name: f"{MISSING}({name})" for name in sorted(needed - set(NUMBERS))}
    declared = _declared(code)
    return [f"{name}={value}" for name, value in (stand_ins | added).items() if name not in {*values, *declared}]


def preamble(texts: Mapping[Path, str], code: str, hosts: Mapping[Path, str], all_macros: Sequence[str]) -> str:
    """Give the C++ that goes before the kernel's file."""
    lines = [*_numbers(code, all_macros), *_structs(code, hosts)]
    if _USES_MATMUL.search(code) and not re.search(r"\bnamespace\s+matmul\s*[{=]", code):
        lines.append("namespace matmul = AscendC;")  # only on demand, as kernels are often called `matmul`
    if any(dialect.is_matmul_header(name) for source in texts.values() for name in dialect.includes(source)):
        lines.append('#include "ascendc/matmul.hpp"')
    if struct := _tiling_type(texts, code, hosts):
        lines += ["#ifndef NPUVIZ_TILING", f"#define NPUVIZ_TILING {struct}", "#endif"]  # a template key may name it
    return "\n".join(lines)


def _numbers(code: str, all_macros: Sequence[str]) -> Iterator[str]:
    """Define the numbers that the text names. They are macros in an operator project, and else in the namespace."""
    named = set(re.findall(r"\b(?:DT|FORMAT)_\w+", " ".join((code, *all_macros))))
    for name in sorted(named & set(NUMBERS) - _declared(code)):
        if re.search(rf"::\s*{name}\b", code):
            yield f"namespace AscendC {{ constexpr int {name} = {NUMBERS[name]}; }}"
        else:
            yield f"#define {name} {NUMBERS[name]}"


def _structs(code: str, hosts: Mapping[Path, str]) -> Iterator[str]:
    """Repeat the host's tiling structs that the kernel may mean, with the constants that size their arrays."""
    structs: dict[str, str] = {}
    constants: dict[str, str] = {}
    for path, host in hosts.items():
        for item in host_code.definitions(host):
            if re.match(r"(?:static\s+)?const(?:expr)?\b[^{]*$", item.code):
                constants.setdefault(item.name, item.code)
        for name, value in re.findall(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\S.*)", host, re.MULTILINE):
            constants.setdefault(name, f"constexpr auto {name} = {value};")
        for match in _STRUCT.finditer(host):
            line = host.count("\n", 0, match.start()) + 1
            place = f'#line {line} "{path.as_posix()}"\n'
            earlier = structs.setdefault(match[1], place + match[0])
            if earlier.partition("\n")[2].split() != match[0].split():
                structs[match[1]] = (
                    f"{place}#error {match[1]} is defined in two ways, and npuviz cannot tell which holds"
                )
    own = set(
        re.findall(
            r"\b(?:struct|class)\s+(?:alignas\(\w+\)\s*)?(\w+)\s*[{:]|\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)", code
        )
    )
    own_names = {"".join(match) for match in own}
    wanted = set(re.findall(r"\w+", code)) | {struct for _, struct in _registered(code, hosts)}
    shown = [name for name in structs if name in wanted and name not in own_names]
    yield f"namespace {HOST_NAMESPACE} {{"
    yield from _in_order(shown, constants | structs, set())
    yield "}"
    yield from (f"using {HOST_NAMESPACE}::{name};" for name in shown)


def _in_order(names: Sequence[str], definitions: Mapping[str, str], done: set[str]) -> Iterator[str]:
    """Give these definitions, each after those that it names."""
    for name in names:
        if name in definitions and name not in done:
            done.add(name)
            # A field may be called what a constant is, which does no harm.
            yield from _in_order(re.findall(r"\w+", definitions[name].split('"')[-1]), definitions, done)
            yield definitions[name]


def _registered(code: str, hosts: Mapping[Path, str]) -> list[tuple[str, str]]:
    """List the host's structs for this kernel, each after its tiling key. The default has none, and comes last."""
    found = [match for host in (*hosts.values(), code) for match in _REGISTERED.findall(host)]
    kernels = {name.replace("_", "").lower() for name in text.kernels_named(code)}
    named = [match for match in found if match[0].replace("_", "").lower() in kernels]
    # `XOp` registers a struct that is only a field of others.
    others = [match for match in found if not match[0].endswith(f"{match[2]}Op")]
    chosen = named or (others if len({match[0] for match in others}) == 1 else [])
    return sorted({key: struct for _, key, struct in chosen}.items(), reverse=True)


def _tiling_type(texts: Mapping[Path, str], code: str, hosts: Mapping[Path, str]) -> str:
    """Give the type that GET_TILING_DATA declares, which may depend on the tiling key."""
    if defaults := {name.strip() for name in _DEFAULT.findall(code)}:
        # Several stand under `#if`s, and only the compiler knows which holds.
        result = defaults.pop() if len(defaults) == 1 else "npuviz_registered_tiling"
        choices = [
            (match[1], match[2])
            for source in texts.values()
            for match in _FOR_KEY.finditer(source)
            if text.code_only(source[: match.start() + 1]).endswith("R")
        ]
    else:
        registered = _registered(code, hosts)
        result = registered.pop()[1] if registered else ""
        choices = [(f"{KEY} == {key}", struct) for key, struct in registered]
    for condition, struct in choices:
        result = f"std::conditional_t<({condition}), {' '.join(struct.split())}, {result}>"
    return result

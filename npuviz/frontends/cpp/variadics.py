"""Makes calls with `...` pass their values as the code that reads them expects.

The source is parsed for 64-bit Arm, whose `va_arg` takes each value from a slot of 8 bytes once the registers are used
up. WebAssembly's back end packs the values more tightly, and knows only the first field of Arm's `va_list`.
"""

import re
from itertools import count

from npuviz.frontends.cpp.ir import SYMBOL, VALUE, split_list

_CALL = re.compile(rf"(.* call .*?\(((?:[^()]*, )?)\.\.\.\) (?:{SYMBOL}|{VALUE})\()(.*)\)")
_NARROW = re.compile(r"(i(?:1|8|16|32)|half|float) (?:noundef |signext |zeroext )*(.+)")
_START = re.compile(r"\s+call void @llvm\.va_start\.p0\((ptr .+)\)")
_COPY = re.compile(r"\s+call void @llvm\.va_copy\.p0\((.+)\)")
_AS_INTEGER = {"half": "i16", "float": "i32"}


def rewritten(ir: str) -> str:
    """Take IR whose calls have no attributes or metadata left."""
    names = (f"%npuviz.slot{number}" for number in count())

    def in_slot(argument: str, before: list[str]) -> str:
        if not (narrow := _NARROW.fullmatch(argument)):
            return argument
        sort, value = narrow.groups()
        name, integer = next(names), _AS_INTEGER.get(sort, sort)
        before += [
            f"  {name}.bits = bitcast {sort} {value} to {integer}",
            f"  {name} = sext {integer} {name}.bits to i64",
        ]
        return f"i64 {name}"

    def rewrite(line: str) -> str:
        if start := _START.match(line):
            # `__gr_offs` and `__vr_offs`, whose zeros say that no value is in a register.
            name = next(names)
            return f"{line}\n  {name} = getelementptr i8, {start[1]}, i64 24\n  store i64 0, ptr {name}"
        if copy := _COPY.match(line):
            return f"  {next(names)} = call ptr @memmove({copy[1]}, i64 32)"
        if not (call := _CALL.fullmatch(line)):
            return line
        before: list[str] = []
        fixed, arguments = len(split_list(call[2].removesuffix(", "))), split_list(call[3])
        arguments[fixed:] = [in_slot(argument, before) for argument in arguments[fixed:]]
        return "\n".join([*before, f"{call[1]}{', '.join(arguments)})"])

    lines = ir.split("\n")
    return "\n".join(
        rewrite(line) if line[:1] == " " and ("...) " in line or "@llvm.va_" in line) else line for line in lines
    )

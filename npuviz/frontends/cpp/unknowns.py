"""Rewrites instrumented IR to follow the values that a launch with `values=False` could not read.

Each value gets a companion that says whether it is unknown, and runtime/unknowns.cpp keeps the same for each byte of
memory. Such a value may be computed with, stored, and given to an instruction as a real number. Anything that could
change which instructions are issued stops the launch: a branch, an address, a size, or a call that is not followed.
"""

import re

from npuviz.frontends.cpp.ir import FUNCTION, SYMBOL, VALUE, split_list

_RUNTIME = """
@npuviz.unknown_arguments = internal global i64 0
@npuviz.unknown_result = internal global i1 false
declare zeroext i1 @npuviz_is_unknown(ptr, i64)
declare void @npuviz_mark_unknown(ptr, i64, i1 zeroext)
declare void @npuviz_note_read(ptr, ptr, i64)
declare void @npuviz_insist_known(i1 zeroext)
declare void @npuviz_insist_all_known()
declare void @npuviz_followed_number(i64, i64, i1 zeroext)
declare ptr @npuviz_followed_memmove(ptr, ptr, i64)
"""
_LINE = re.compile(rf"\s+(?:({VALUE}) = )?(?:tail |musttail )?(\w+) ?(.*)")
_CALL = re.compile(rf"(?:^| )({SYMBOL}|{VALUE})\((.*)\)")
_TYPED = re.compile(r"(?:atomic )?(?:volatile )?(\[.*\]|\{.*\}|<.*>|%\"[^\"]+\"|\S+)")
_INCOMING = re.compile(rf"\[ (.+?), ({VALUE}) \]")
# The runtime reads these structs, so nothing unknown may get into one.
_RUNTIME_DATA = re.compile(r'%"(?:struct|class)\.npuviz::(?!Keyword|.*[fF]loat)|@npuviz_')
_READS = ("@npuviz_load", "@npuviz_readable", "@npuviz_get_element", "@npuviz_ask")
_READS_TEXT_OR_BYTES = ("@npuviz_text", "@npuviz_upload", "@npuviz_atomic")
_IGNORES_CONTENTS = re.compile(r"@(?:free$|_Zd|llvm\.(?!mem|va_)|npuviz_)")
_LONGEST_REPLY_BYTES = 4096
_DIVISIONS = ("sdiv", "udiv", "srem", "urem")


def followed(ir: str) -> str:
    defined = {match[2] for match in FUNCTION.finditer(ir)}
    return FUNCTION.sub(lambda match: _Follower(match[1], match[3], defined).text(), ir) + _RUNTIME


def _size_of(value_type: str) -> str:
    return f"i64 ptrtoint (ptr getelementptr ({value_type}, ptr null, i32 1) to i64)"


def _type_of(operand: str) -> str:
    return _TYPED.match(operand)[1]  # type: ignore[index]


def _pointer_of(operand: str) -> str:
    """Drop the ordering that follows an atomic access's pointer."""
    return re.sub(r"( syncscope\(.*\))? (unordered|monotonic|acquire|release|seq_cst)$", "", operand)


class _Follower:
    def __init__(self, header: str, body: str, defined: set[str]) -> None:
        self._header, self._lines, self._defined = header, body.split("\n"), defined
        signature = _CALL.search(header[: header.rindex(")") + 1])
        self._parameters = [item.rpartition(" ")[2] for item in split_list(signature[2] if signature else "")]
        results = (match[1] for line in self._lines if (match := _LINE.match(line)) and match[2] != "alloca")
        names = [name for name in (*self._parameters, *results) if name and name.startswith("%")]
        self._companions = {name: f"%npuviz.unknown.{number}" for number, name in enumerate(names)}
        self._in_runtime_data: set[str] = set()
        self._out: list[str] = []

    def text(self) -> str:
        lines = iter(self._lines)
        if not self._lines[0].startswith(" "):
            self._out.append(next(lines))
        given = self._new("load i64, ptr @npuviz.unknown_arguments")
        for place, name in enumerate(self._parameters):
            if name in self._companions:
                self._define(name, f"trunc i64 {self._new(f'lshr i64 {given}, {min(place, 63)}')} to i1")
        for line in lines:
            match = _LINE.match(line)
            if match and not re.match(r"\s+i\d+ -?\d+, label ", line):  # the cases of a switch have lines of their own
                self._follow(line, *match.groups())
            else:
                self._out.append(line)
        return "\n".join([self._header, *self._out, "}"])

    def _new(self, expression: str) -> str:
        name = f"%npuviz.following.{len(self._out)}"
        self._out.append(f"  {name} = {expression}")
        return name

    def _define(self, value: str, expression: str) -> None:
        self._out.append(f"  {self._companions[value]} = {expression}")

    def _unknown(self, operands: str) -> str:
        """Give a value that says whether any of the values in some text is unknown."""
        first, *others = [self._companions[one] for one in re.findall(VALUE, operands) if one in self._companions] or [
            "false"
        ]
        for other in others:
            first = self._new(f"or i1 {first}, {other}")
        return first

    def _insist(self, operands: str) -> None:
        if (unknown := self._unknown(operands)) != "false":
            self._out.append(f"  call void @npuviz_insist_known(i1 {unknown})")

    def _is_in_runtime_data(self, text: str) -> bool:
        return bool(_RUNTIME_DATA.search(text)) or not self._in_runtime_data.isdisjoint(re.findall(VALUE, text))

    def _follow(self, line: str, result: str | None, opcode: str, rest: str) -> None:
        operands = split_list(rest)
        if opcode == "call":
            self._call(line, result, rest)
            return
        if opcode in ("br", "switch", "indirectbr"):
            self._insist(operands[0])
        elif opcode == "ret":
            self._out.append(f"  store i1 {self._unknown(rest)}, ptr @npuviz.unknown_result")
        elif opcode in ("atomicrmw", "cmpxchg", "va_arg"):
            self._out.append("  call void @npuviz_insist_all_known()")
        elif opcode in ("load", "store"):
            self._insist(operands[1] + operands[0] * (opcode == "store" and self._is_in_runtime_data(operands[1])))
        elif opcode == "getelementptr" and result and self._is_in_runtime_data(rest):
            self._in_runtime_data.add(result)
        elif opcode in _DIVISIONS and (unknown := self._unknown(operands[1])) != "false":
            kind = operands[0].removeprefix("exact ").rpartition(" ")[0]  # what stands in for a divisor must not trap
            line = f"{line.rpartition(', ')[0]}, {self._new(f'select i1 {unknown}, {kind} 1, {kind} {operands[1]}')}"
        elif opcode == "alloca":
            self._insist(rest)
        self._out.append(line)
        if opcode in ("load", "store"):
            place = f"{_pointer_of(operands[1])}, {_size_of(_type_of(operands[0]))}"
            if result:
                self._define(result, f"call i1 @npuviz_is_unknown({place})")
            else:
                self._out.append(f"  call void @npuviz_mark_unknown({place}, i1 {self._unknown(operands[0])})")
        elif opcode == "phi" and result:
            edges = (f"[ {self._companions.get(value, 'false')}, {label} ]" for value, label in _INCOMING.findall(rest))
            self._define(result, f"phi i1 {', '.join(edges)}")
        elif opcode == "alloca":  # an earlier call may have left unknown bytes there
            size = _size_of(operands[0])
            self._out.append(f"  call void @npuviz_mark_unknown(ptr {result}, {size}, i1 false)")
        elif result:
            self._define(result, f"or i1 {self._unknown(rest)}, false")

    def _call(self, line: str, result: str | None, rest: str) -> None:
        call = _CALL.search(rest[: rest.rindex(")") + 1])
        callee, given = (call[1], call[2]) if call else ("asm", "ptr")
        arguments, outcome = split_list(given), "or i1 false, false"
        plain = [re.sub(r"^(\S+) .*?(\S+|\w+ (?:\w+ )*\(.*\))$", r"\1 \2", argument) for argument in arguments]
        after = ""
        if (callee in self._defined or callee.startswith("%")) and "byval" not in given:
            self._insist(callee)
            self._pass(arguments)
            outcome = "load i1, ptr @npuviz.unknown_result"
        elif callee == "@npuviz_number":
            line = f"  call void @npuviz_followed_number({', '.join(plain)}, i1 {self._unknown(arguments[1])})"
        elif callee in ("@memmove", "@memcpy") or re.match(r"@llvm\.mem(cpy|move)", callee):
            self._insist(given)
            name = result or f"%npuviz.moved.{len(self._out)}"
            line = f"  {name} = call ptr @npuviz_followed_memmove({', '.join(plain[:3])})"
        elif callee == "@memset" or callee.startswith("@llvm.memset"):
            self._insist(arguments[0] + arguments[2])
            after = f"@npuviz_mark_unknown({plain[0]}, {plain[2]}, i1 {self._unknown(arguments[1])})"
        elif callee.startswith("@npuviz_") or any(argument.startswith("ptr") for argument in arguments):
            self._insist(given)
            if callee in _READS_TEXT_OR_BYTES or not _IGNORES_CONTENTS.match(callee):
                self._out.append("  call void @npuviz_insist_all_known()")
            if callee in _READS and result:
                source = plain[0] if plain and plain[0].startswith("ptr") else "ptr null"
                after = (
                    f"@npuviz_note_read(ptr {result}, {source}, {plain[1] if plain else f'i64 {_LONGEST_REPLY_BYTES}'})"
                )
        elif result:
            outcome = f"or i1 {self._unknown(given)}, false"
        else:
            self._insist(given)
        self._out += [line, *[f"  call void {after}"] * bool(after)]
        if result:
            self._define(result, outcome)

    def _pass(self, arguments: list[str]) -> None:
        """A function that is called through a pointer may be one that is not followed, and sets no result."""
        bits = "0"
        for place, argument in enumerate(arguments):
            if (unknown := self._unknown(argument)) != "false":
                bit = self._new(f"select i1 {unknown}, i64 {1 << place if place < 63 else -(1 << 63)}, i64 0")
                bits = self._new(f"or i64 {bits}, {bit}")
        self._out.append(f"  store i64 {bits}, ptr @npuviz.unknown_arguments")
        self._out.append(f"  store i1 {self._new(f'icmp ne i64 {bits}, 0')}, ptr @npuviz.unknown_result")

"""How PTO C++ and Ascend C spell sync statements, and where a C++ file has room for one."""

import re
from collections.abc import Iterator

from npuviz.frontends.cpp.text import code_only, comments
from npuviz.isa.operands import BLOCK_BYTES
from npuviz.record.edits import CrossCoreSet, CrossCoreWait, FlushCache, PipeBarrier, SetFlag, Statement, WaitFlag
from npuviz.record.language import FFTS_MODES, Language, Lines, Outline, PlainLines, event_id

_LOOP = re.compile(r"(for|while|do)\b")
_CONTROL = re.compile(r"\b(if|else|for|while|do|switch|case|default|return|break|continue|goto)\b")


class Cpp(Language):
    def spell(self, statement: Statement) -> str:
        if isinstance(statement, FlushCache):  # the vendor's `dcci` is overloaded on the pointer's address space
            return "dcci((__gm__ void*)0, ENTIRE_DATA_CACHE); dsb(DSB_DDR);"
        return super().spell(statement)

    def outline(self, source: str) -> Outline:
        plain, loops = [], []
        open_braces: list[int | None] = []  # for each, the first line of the loop that it is the body of
        for lines, code in _pieces(source):
            loop_start = lines.first if _LOOP.match(code) else None
            opened = code.count("{") - code.count("}")
            if opened > 0:
                open_braces += [loop_start] + [None] * (opened - 1)
            elif opened < 0:
                loops += [Lines(start, lines.last) for start in open_braces[opened:] if start]
                del open_braces[opened:]
            elif loop_start:
                loops.append(lines)
            elif code.endswith(";") and not _CONTROL.search(code):
                plain.append(PlainLines(lines, code.count(";")))
        return Outline(plain, loops)

    def comments(self, source: str) -> Iterator[tuple[int, str]]:
        return comments(source)


class AscendC(Cpp):
    """Its spellings are qualified, so that they compile with or without `using namespace AscendC`."""

    reserved_events = 2
    sets_may_alternate = True  # the vendor's own queues rely on it in every loop
    subblocks_help = "`GetBlockIdx()` counts the vector cores of a mixed launch one by one: split the work by it"
    uninitialized_help = (
        "check that the counts of the calls that fill the tensor cover what is used. `DataCopy` rounds down to "
        "32 bytes, and a repeat count has 8 bits"
    )

    def spell(self, statement: Statement) -> str:
        match statement:
            case SetFlag(source, target, event):
                return f"AscendC::SetFlag<AscendC::HardEvent::{source}_{target}>({event_id(event)});"
            case WaitFlag(source, target, event):
                return f"AscendC::WaitFlag<AscendC::HardEvent::{source}_{target}>({event_id(event)});"
            case PipeBarrier(pipe):
                return f"AscendC::PipeBarrier<PIPE_{pipe}>();"
            case CrossCoreSet(pipe, route, event):
                return f"AscendC::CrossCoreSetFlag<{FFTS_MODES[route]}, PIPE_{pipe}>({event});"
            case CrossCoreWait(event):
                return f"AscendC::CrossCoreWaitFlag({event});"
            case FlushCache():
                options = "uint8_t, AscendC::CacheLine::ENTIRE_DATA_CACHE, AscendC::DcciDst::CACHELINE_OUT"
                return f"AscendC::DataCacheCleanAndInvalid<{options}>(AscendC::GlobalTensor<uint8_t>());"

    def event_in(self, line: str, op: str) -> str:
        calls = re.findall(rf"\b{re.escape(op)}\s*<[^<>]*>\s*\(((?:[^()]|\([^()]*\))*)\)", line)
        return calls[0].strip() if len(calls) == 1 else super().event_in(line, op)

    def shared_tail_help(self, op: str, shared_bytes: int) -> str:
        if op != "DataCopy" or shared_bytes >= BLOCK_BYTES:
            return ""
        return (
            "`DataCopy` stores whole 32-byte blocks, so the tail of one core's part overwrites the start of the next: "
            "store the exact number of bytes with `DataCopyPad`"
        )


def _pieces(source: str) -> Iterator[tuple[Lines, str]]:
    """Cut the code after each line that ends a statement, or that opens or closes a block."""
    first, depth, parts = 0, 0, []
    in_directive = False
    for number, text in enumerate(code_only(source).split("\n"), 1):
        line = text.strip()
        if in_directive or line.startswith("#"):
            in_directive = line.endswith("\\")
            if re.match(r"#\s*pragma\s+(unroll|nounroll|clang\s+loop)\b", line):
                first = first or number  # nothing may come between it and its loop
        elif line:
            first = first or number
            depth += line.count("(") - line.count(")")
            parts.append(line)
            if depth <= 0 and line.endswith((";", "{", "}")):
                yield Lines(first, number), " ".join(parts)
                first, depth, parts = 0, 0, []

"""How PTO C++ and Ascend C spell sync statements, and where a C++ file has room for one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from npuviz.frontends.cpp.outline import outline
from npuviz.frontends.cpp.text import comments
from npuviz.isa.operands import BLOCK_BYTES
from npuviz.record.edits import CrossCoreSet, CrossCoreWait, FlushCache, PipeBarrier, SetFlag, Statement, WaitFlag
from npuviz.record.language import FFTS_MODES, Language, event_id
from npuviz.record.outline import Outline


class Cpp(Language):
    braces = ("{ ", " }")
    empty_block = "{}"

    def spell(self, statement: Statement, where: Outline) -> str:
        if isinstance(statement, FlushCache):  # the vendor's `dcci` is overloaded on the pointer's address space
            return "dcci((__gm__ void*)0, ENTIRE_DATA_CACHE); dsb(DSB_DDR);"
        text = super().spell(statement, where)
        return text if _opens("pto", where) else text.replace("getFFTSMsg", "pto::getFFTSMsg")

    def outline(self, file: str, source: str) -> Outline:
        return outline(file, source)

    def comments(self, source: str) -> Iterator[tuple[int, str]]:
        return comments(source)


class AscendC(Cpp):
    reserved_events = 2
    sets_may_alternate = True  # the vendor's own queues rely on it in every loop
    subblocks_help = "`GetBlockIdx()` counts the vector cores of a mixed launch one by one: split the work by it"
    uninitialized_help = (
        "check that the counts of the calls that fill the tensor cover what is used. `DataCopy` rounds down to "
        "32 bytes, and a repeat count has 8 bits"
    )

    def spell(self, statement: Statement, where: Outline) -> str:
        text = self._qualified(statement)
        return text.replace("AscendC::", "") if _opens("AscendC", where) else text

    def _qualified(self, statement: Statement) -> str:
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

    def as_event(self, expression: str) -> str:
        return expression

    def shared_tail_help(self, op: str, shared_bytes: int) -> str:
        if op != "DataCopy" or shared_bytes >= BLOCK_BYTES:
            return ""
        return (
            "`DataCopy` stores whole 32-byte blocks, so the tail of one core's part overwrites the start of the next: "
            "store the exact number of bytes with `DataCopyPad`"
        )


@lru_cache(maxsize=32)
def _opens(namespace: str, where: Outline) -> bool:
    """Say whether a file has `using namespace` for it before any braces, and so everywhere."""
    return bool(re.search(rf"\busing\s+namespace\s+{namespace}\s*;", where.code.partition("{")[0]))

"""The scalar unit's data cache. These steps move no values: here a scalar store reaches memory at once.

They are recorded so that the checks can tell what a cache would have held back.
"""

from npuviz.isa.base import Flush, Instruction
from npuviz.isa.operands import locate
from npuviz.isa.table import Call, declare, instruction

DCCI = "dcci"
# The values of cache_line_t, dcci_dst_t and mem_dsb_t.
SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE = range(2)
CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC = range(4)
DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ = range(4)


def _dcci(call: Call, name: str, pointer: int, extent: int, memory: int = CACHELINE_ALL) -> Instruction:
    """`name` is that of the array which the pointer is into."""
    call.insist(
        extent in (SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE),
        f"is given {extent} as its extent",
        "give it SINGLE_CACHE_LINE or ENTIRE_DATA_CACHE",
    )
    cycles, (array, address) = call.target.costs.scalar_access_cycles, locate(pointer)
    if memory == CACHELINE_UB or (extent == SINGLE_CACHE_LINE and array < 0):
        return Instruction("S", cycles, "flushes no line of global memory")
    if extent == ENTIRE_DATA_CACHE:
        return Instruction("S", cycles, "flushes its whole data cache", flush=Flush())
    return Instruction("S", cycles, f"flushes one cache line of {name}", flush=Flush(array, address))


declare(DCCI, "S", "Write a line of the data cache, or all of it, back to global memory, and drop it.", _dcci)


@instruction(pipe="S")
def dsb(call: Call, memory: int) -> Instruction:
    """Wait for the scalar unit's own accesses to memory. It flushes nothing, and waits for no other pipe."""
    return Instruction("S", call.target.costs.sync_cycles, "waits for its own accesses")

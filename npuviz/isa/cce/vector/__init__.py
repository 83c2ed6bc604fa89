"""The vector unit's intrinsics. Importing a module declares its instructions."""

from npuviz.isa.cce.vector import (  # noqa: F401
    compare,
    convert,
    elementwise,
    fill,
    gather,
    rearrange,
    reduce,
    registers,
    select,
    sort,
)

"""Instructions on Vec tiles. Importing a module declares its instructions."""

from npuviz.isa.pto.vector import (
    argreduce,
    compare,
    convert,
    elementwise,
    expand,
    fused,
    gather,
    generate,
    lookup,
    partial,
    quantize,
    rearrange,
    reduce,
    sort,
)

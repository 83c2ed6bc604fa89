"""Instructions on Vec tiles. Importing a module declares its instructions."""

from npuviz.isa.pto.vector import (  # noqa: F401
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

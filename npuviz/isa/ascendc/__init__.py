"""Ascend C's high-level calls, each as a step or two of our own. Importing a module declares its calls."""

from npuviz.isa.ascendc import (  # noqa: F401
    elementwise,
    filters,
    matmul,
    matmul_faults,
    norm_gradients,
    norms,
    quantize,
    rearrange,
    reduce,
    sequences,
    softmax,
    sort,
    transpose,
    welford,
)

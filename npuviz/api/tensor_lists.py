"""A list of arrays as one operand of an Ascend C kernel, which reads it with `ListTensorDesc`."""

from collections.abc import Sequence

import numpy as np

from npuviz.frontends.program import ArrayArgument
from npuviz.isa.dtypes import Array
from npuviz.util.errors import ArgumentError


def descriptor(name: str, tensors: Sequence[ArrayArgument]) -> Array:
    """Lay out, in words: the offset of the pointers in bytes; each tensor's rank, index and shape; the pointers."""
    shapes = [tensor.shape or (1,) for tensor in tensors]
    if len(ranks := sorted(set(map(len, shapes)))) > 1:
        raise ArgumentError(f"the arrays in `{name}` need one number of dimensions, but have {ranks[0]} and {ranks[1]}")
    words = []
    for index, shape in enumerate(shapes):
        words += [len(shape) | (index or len(shapes)) << 32, *shape]  # the first has the count in place of its index
    return np.array([8 * (1 + len(words)), *words, *(tensor.pointer for tensor in tensors)], np.uint64)

"""Four-bit integers, which lie two to a byte with the first in the low bits."""

import numpy as np

from npuviz.isa.dtypes import I8, U8, Array


def unpacked(pairs: Array) -> Array:
    """Give int8 values, twice as many along the last axis."""
    halves = np.stack([pairs << 4, pairs], axis=-1).view(I8) >> 4
    return halves.reshape(*pairs.shape[:-1], -1)


def packed(values: Array) -> Array:
    bits = values.astype(U8) & 15
    return np.asarray(bits[..., 0::2] | bits[..., 1::2] << 4)

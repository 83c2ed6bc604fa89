"""Where a convolution's filter lies on its feature map."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import Array


class Window(NamedTuple):
    """A filter, and the size and the borders of the map that it slides over."""

    filter_h: int
    filter_w: int
    stride_h: int
    stride_w: int
    dilation_h: int
    dilation_w: int
    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int

    @property
    def out_width(self) -> int:
        return (self.width + self.left + self.right - self.dilation_w * (self.filter_w - 1) - 1) // self.stride_w + 1

    def taps(self, pixels: Array, taps: Array) -> tuple[Array, Array, Array]:
        """Give y, x and whether they are inside the map, with a row for each output pixel and a column for each tap."""
        out_y, out_x = np.divmod(pixels[:, None], self.out_width)
        y = out_y * self.stride_h + taps // self.filter_w * self.dilation_h - self.top
        x = out_x * self.stride_w + taps % self.filter_w * self.dilation_w - self.left
        return y, x, (y >= 0) & (y < self.height) & (x >= 0) & (x < self.width)

"""Moves into, out of and between tiles, and matrix products. Importing a module declares its instructions."""

from npuviz.isa.pto.matrix import cube, img2col, load, move, store  # noqa: F401

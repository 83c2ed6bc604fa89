"""Products, and the moves of their operands and results. Importing a module declares its instructions."""

from npuviz.isa.cce.cube import fixpipe, fractals, mad, sparse, unfold  # noqa: F401

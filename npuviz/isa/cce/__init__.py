"""The compiler's intrinsics, which Ascend C is built on. Importing a module declares its instructions."""

from npuviz.isa.cce import between_cores, copies, cube, queues, vector  # noqa: F401

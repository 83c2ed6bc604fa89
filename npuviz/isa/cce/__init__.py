"""The compiler's intrinsics, which Ascend C is built on. Importing a module declares its instructions."""

from npuviz.isa.cce import addressed, dma, layouts, padded, queues, vector  # noqa: F401

"""The compiler's intrinsics, which Ascend C is built on. Importing a module declares its instructions."""

from npuviz.isa.cce import addressed, dma, elementwise, layouts, padded, queues  # noqa: F401

"""Copies and fills. Importing a module declares its instructions."""

from npuviz.isa.cce.copies import addressed, dma, fill, layouts, padded  # noqa: F401

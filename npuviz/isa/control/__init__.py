"""Synchronisation, and the scalar unit. Importing a module declares its instructions."""

from npuviz.isa.control import cross_core, data_cache, printing, scalar, sync  # noqa: F401

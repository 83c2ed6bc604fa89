"""Synchronisation, and the scalar unit. Importing a module declares its instructions."""

from npuviz.isa.control import cross_core, printing, scalar, sync  # noqa: F401

"""Instructions of the vector pipe. Importing a module declares its instructions."""

from npuviz.isa.vector import elementwise, generate, reduce  # noqa: F401

"""A VTA instruction stream as a Program."""

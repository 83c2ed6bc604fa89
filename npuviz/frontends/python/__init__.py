"""Python kernels: ordinary functions whose calls to `npuviz.pto` are recorded."""

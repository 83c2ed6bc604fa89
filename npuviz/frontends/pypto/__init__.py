"""The PyPTO runtime's view of a launch, for C++ and Python kernels alike."""

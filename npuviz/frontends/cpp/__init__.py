"""C++ kernels: compiled against our own headers to WebAssembly, and run in a sandbox."""

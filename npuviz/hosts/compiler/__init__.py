"""The stand-in for `bisheng`. It builds the host half of a program natively, and packs the kernels' source in."""

"""Running a kernel over a grid of defines, sizes and core counts."""

from npuviz.api.sweeps.grid import plot_sweep, sweep

__all__ = ["plot_sweep", "sweep"]

"""See, learn and debug Ascend NPU kernels, with no NPU."""

from npuviz.checks import Finding
from npuviz.errors import ArgumentError, CompileError, EntryError, Error, SourceError, UnsupportedError
from npuviz.launch import Interrupted, Kernel, kernel, load
from npuviz.run import Run
from npuviz.witness import Witness

__all__ = [
    "ArgumentError",
    "CompileError",
    "EntryError",
    "Error",
    "Finding",
    "Interrupted",
    "Kernel",
    "Run",
    "SourceError",
    "UnsupportedError",
    "Witness",
    "kernel",
    "load",
]

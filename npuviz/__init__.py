"""See, learn and debug Ascend NPU kernels, with no NPU."""

import sys as _sys

from npuviz import examples, pto, testing, vta
from npuviz.api.device import Device, DeviceArray
from npuviz.api.kernel import Interrupted, Kernel, kernel, load
from npuviz.api.msprof_profile import LoadedProfile, load_profile
from npuviz.api.packing import pack, unpack
from npuviz.api.profile import Profile, side_by_side
from npuviz.api.pypto_runtime import Runtime
from npuviz.api.repair import Repair
from npuviz.api.run import Run, open_run
from npuviz.api.sweeps import plot_sweep, sweep
from npuviz.api.witness import Witness
from npuviz.cli import file_magic as _file_magic
from npuviz.cli import magic as _magic
from npuviz.hosts.hosting import hosting
from npuviz.hosts.operators.operator import Operator, load_operator
from npuviz.record.finding import Finding
from npuviz.targets import Chip
from npuviz.util.errors import ArgumentError, CompileError, EntryError, Error, HostError, SourceError, UnsupportedError

__all__ = [
    "ArgumentError",
    "Chip",
    "CompileError",
    "Device",
    "DeviceArray",
    "EntryError",
    "Error",
    "Finding",
    "HostError",
    "Interrupted",
    "Kernel",
    "LoadedProfile",
    "Operator",
    "Profile",
    "Repair",
    "Run",
    "Runtime",
    "SourceError",
    "UnsupportedError",
    "Witness",
    "examples",
    "hosting",
    "kernel",
    "load",
    "load_operator",
    "load_profile",
    "open_run",
    "pack",
    "plot_sweep",
    "pto",
    "side_by_side",
    "sweep",
    "testing",
    "unpack",
    "vta",
]


def load_ipython_extension(shell: object) -> None:
    """Register `%%pto`, `%%ascendc` and `%%cpp_file`. Importing npuviz in IPython does this too."""
    _magic.register(shell)
    _file_magic.register(shell)


if "IPython" in _sys.modules and (_shell := _sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)

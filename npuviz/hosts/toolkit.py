"""A folder that looks like an installed CANN toolkit, and the environment that points a program at it."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from npuviz.hosts.compiler import library, native
from npuviz.hosts.compiler.bisheng import ARCH_VARIABLE, SWITCHES_VARIABLE
from npuviz.util import build_cache

DEVICE_VARIABLE = "NPUVIZ_DEVICE"  # runtime/connection.cpp reads it
PYTHON = "python/site-packages"
_HOMES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_CANN_PACKAGE_PATH")
_COMPILERS = [
    f"{folder}bin/{name}"
    for folder in ("", "compiler/ccec_compiler/", "tools/bisheng_compiler/")
    for name in ("bisheng", "ccec")
]
_CMAKE_FOLDERS = ("cmake", "compiler/tikcpp/ascendc_kernel_cmake", "tools/tikicpulib/lib/cmake")
_FILES = {
    **dict.fromkeys(("set_env.sh", "bin/setenv.bash"), "# npuviz has set the environment already.\n"),
    # By these, PyTorch finds torch_npu when it is imported itself.
    f"{PYTHON}/torch_npu-0.dist-info/METADATA": "Metadata-Version: 2.1\nName: torch_npu\nVersion: 0\n",
    f"{PYTHON}/torch_npu-0.dist-info/entry_points.txt": "[torch.backends]\ntorch_npu = torch_npu:_autoload\n",
}


def home() -> Path:
    """Give the folder, made once for each installation of npuviz."""
    libraries = library.path().parent
    folder = build_cache.folder() / f"toolkit-{build_cache.digest(native.fingerprint(), sys.executable, _FILES)}"
    links = {"lib64": libraries, "include": native.INCLUDE, f"{PYTHON}/torch_npu": native.HOSTS / "python/torch_npu"}
    links |= dict.fromkeys(_CMAKE_FOLDERS, native.HOSTS / "cmake")
    for name, target in links.items():
        if not (folder / name).is_dir():
            build_cache.store(str(folder / name), lambda link, target=target: link.symlink_to(target))  # type: ignore[misc]
    for name in _COMPILERS:
        build_cache.obtain(str(folder / name), _write_compiler)
    for name, content in _FILES.items():
        build_cache.obtain(str(folder / name), partial(Path.write_text, data=content))
    return folder


def environment(socket: Path, arch: str, switches: Sequence[str], base: Mapping[str, str]) -> dict[str, str]:
    """Give the variables to change. `switches` go after the options of every `bisheng` command."""
    folder = home()
    first = {
        "PATH": folder / "bin",
        "LD_LIBRARY_PATH": folder / "lib64",
        "PYTHONPATH": folder / PYTHON,
        "CMAKE_PREFIX_PATH": folder / "cmake",
    }
    return {
        **dict.fromkeys(_HOMES, str(folder)),
        **{name: os.pathsep.join(filter(None, [str(path), base.get(name)])) for name, path in first.items()},
        DEVICE_VARIABLE: str(socket),
        ARCH_VARIABLE: arch,
        SWITCHES_VARIABLE: shlex.join(switches),
    }


def _write_compiler(path: Path) -> None:
    # The empty entry of `sys.path` is the build's own folder, whose files must not stand in for modules.
    start = (
        f"import sys; sys.path[:] = [{str(native.HOSTS.parents[1])!r}, *filter(None, sys.path)]; "
        "from npuviz.hosts.compiler.bisheng import main; sys.exit(main(sys.argv[1:]))"
    )
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", start])} "$@"\n', "utf-8", "surrogateescape")
    path.chmod(0o755)

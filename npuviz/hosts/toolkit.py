"""A folder that looks like an installed CANN toolkit, and the environment that points a program at it."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from npuviz.frontends.cpp import cache
from npuviz.hosts.compiler import library, native
from npuviz.hosts.compiler.bisheng import ARCH_VARIABLE, SWITCHES_VARIABLE

DEVICE_VARIABLE = "NPUVIZ_DEVICE"  # runtime/connection.cpp reads it
_HOMES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH", "ASCEND_CANN_PACKAGE_PATH")
_COMPILERS = ("bin/bisheng", "bin/ccec", "compiler/ccec_compiler/bin/bisheng", "tools/bisheng_compiler/bin/bisheng")


def home() -> Path:
    """Give the folder, made once for each installation of npuviz."""
    libraries = library.path().parent
    folder = cache.folder() / f"toolkit-{cache.digest(native.fingerprint(), sys.executable)}"
    for name, target in (("lib64", libraries), ("include", native.INCLUDE)):
        if not (folder / name).is_dir():
            cache.store(str(folder / name), lambda link, target=target: link.symlink_to(target))  # type: ignore[misc]
    for name in _COMPILERS:
        cache.obtain(str(folder / name), _write_compiler)
    for name in ("set_env.sh", "bin/setenv.bash"):
        cache.obtain(str(folder / name), lambda path: path.write_text("# npuviz has set the environment already.\n"))
    return folder


def environment(socket: Path, arch: str, switches: Sequence[str], base: Mapping[str, str]) -> dict[str, str]:
    """Give the variables to change. `switches` go after the options of every `bisheng` command."""
    folder = home()
    first = {"PATH": folder / "bin", "LD_LIBRARY_PATH": folder / "lib64"}
    return {
        **dict.fromkeys(_HOMES, str(folder)),
        **{name: os.pathsep.join(filter(None, [str(path), base.get(name)])) for name, path in first.items()},
        DEVICE_VARIABLE: str(socket),
        ARCH_VARIABLE: arch,
        SWITCHES_VARIABLE: shlex.join(switches),
    }


def _write_compiler(path: Path) -> None:
    start = (
        f"import sys; sys.path.insert(0, {str(native.HOSTS.parents[1])!r}); "
        "from npuviz.hosts.compiler.bisheng import main; sys.exit(main(sys.argv[1:]))"
    )
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", "-c", start])} "$@"\n', "utf-8")
    path.chmod(0o755)

"""`npuviz lab`: copy the notebooks out and open JupyterLab on the first."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from npuviz.util.errors import Error

_START = "start.ipynb"


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "lab",
        help="open JupyterLab on the start notebook",
        description="Copy the notebooks into a folder, keeping any that are there, and open JupyterLab.",
        epilog="Other options go to JupyterLab. Write their values with '=', as in --port=8890.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", nargs="?", type=Path, default=Path("npuviz-notebooks"), help="default: %(default)s")
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.set_defaults(run=_run, takes_extra=True)


def _shipped() -> Path:
    package = Path(__file__).resolve().parent.parent
    in_checkout = package.parent / "notebooks"
    return package / "notebooks" if (package / "notebooks").is_dir() else in_checkout


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that the folder lacks, and list them."""
    copied = []
    for source in sorted(_shipped().rglob("*")):
        relative = source.relative_to(_shipped())
        if not source.is_file() or any(part.startswith((".", "__")) for part in relative.parts):
            continue
        target = folder / relative
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(target):
                with target.open("xb") as file:
                    file.write(source.read_bytes())
                copied.append(target)
        except OSError as error:
            raise Error(f"cannot copy the notebooks to {folder}: {error.strerror}") from None
    return copied


def _run(options: argparse.Namespace) -> int:
    folder = options.folder.expanduser().resolve()
    print(f"npuviz: the notebooks are in {folder} ({len(copy_notebooks(folder))} copied there now)", flush=True)
    if options.copy_only:
        return 0
    settings = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{_START}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        settings.append("--allow-root")  # as in a container, where there is no other user to be
    command = [sys.executable, "-m", "jupyterlab", *settings, *options.extra]
    os.execv(command[0], command)

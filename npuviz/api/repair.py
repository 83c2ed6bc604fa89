"""What `Run.repair` gives."""

from functools import cached_property
from typing import Any

from npuviz.api.execution import Launcher
from npuviz.api.kernel import Kernel
from npuviz.api.launching import Launched
from npuviz.api.run import Run
from npuviz.checks.repairing import Repaired
from npuviz.record.finding import Findings
from npuviz.util import diffs, text
from npuviz.util.errors import UnsupportedError


class Repair:
    """Edits that were built and launched with the run's own arguments. It is false if none was found or needed."""

    def __init__(self, original: Run, repaired: Repaired) -> None:
        self._repaired = repaired
        self._run = Run(repaired.record, repaired.findings) if self else original

    def __bool__(self) -> bool:
        return self._repaired.record is not self._repaired.original

    @cached_property
    def diff(self) -> str:
        """A unified diff for `git apply`, from the current folder if the files are in it, and else from theirs."""
        return text.decode(diffs.unified(self._repaired.texts)) if self else ""

    @property
    def run(self) -> Run:
        """The launch of the edited kernel; with no repair, the original run."""
        return self._run

    @cached_property
    def kernel(self) -> Kernel:
        """The edited kernel, to be launched with other arguments too."""
        launcher = self._repaired.record.relaunch
        if not isinstance(launcher, Launcher) or not isinstance(launcher.origin, Launched):
            raise UnsupportedError("this run was not made by a kernel")
        return Kernel(*launcher.origin)

    @property
    def remaining(self) -> Findings:
        """The errors and warnings of `run`."""
        return self._repaired.remaining

    def __str__(self) -> str:
        parts = [self.diff.rstrip("\n"), self._repaired.verdict, *map(str, self.remaining)]
        return "\n\n".join(part for part in parts if part)

    def __repr__(self) -> str:
        return f"<npuviz.Repair: {self._repaired.verdict}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

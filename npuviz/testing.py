"""For a kernel's own test suite."""

from collections.abc import Collection

from npuviz.api.run import Run
from npuviz.record.finding import Findings
from npuviz.util.errors import ArgumentError

__all__ = ["assert_clean"]


def assert_clean(run: Run, *, ignore: Collection[str] = (), allow_warnings: bool = False) -> None:
    """Fail, with their full text, if a run has errors or warnings. Notes never fail it.

    Args:
        run: what `Kernel.launch` gave.
        ignore: kinds of finding to let pass, such as "flag-leak".
        allow_warnings: fail on errors only, as `npuviz check` does.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if not isinstance(run, Run):
        raise ArgumentError(f"assert_clean takes the run that `launch` gives, not {type(run).__name__}")
    kinds = {ignore} if isinstance(ignore, str) else set(ignore)
    severities = ("error",) if allow_warnings else ("error", "warning")
    faults = Findings(item for item in run.findings if item.severity in severities and item.kind not in kinds)
    if faults:
        raise AssertionError(f"the kernel has {len(faults)} finding{'s' * (len(faults) > 1)}:\n\n{faults}")

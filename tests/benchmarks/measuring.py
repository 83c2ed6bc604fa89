"""Clocks, and the rows of the table."""

import multiprocessing
import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    seconds: float
    baseline: str
    baseline_seconds: float
    target: float | None  # the highest ratio that is wanted

    def __str__(self):
        ratio = self.seconds / self.baseline_seconds
        in_percent = self.baseline == "its launch"

        def spelled(value, digits):
            return f"{value * 100:{digits}}%" if in_percent else f"{value:{digits}}x"

        verdict = "" if self.target is None else spelled(self.target, "g") + (", **missed**" * (ratio > self.target))
        baseline = f"{self.baseline}: {duration(self.baseline_seconds)}"
        return f"| {self.work} | {duration(self.seconds)} | {baseline} | {spelled(ratio, '.2f')} | {verdict} |"


def duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cpu_seconds():
    """Give the processor time of all our threads, and of the child processes that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work):
    start = cpu_seconds()
    result = work()
    return cpu_seconds() - start, result


def fastest(*works, rounds=5):
    """Take them in turns, so that a busy spell touches all alike, and give each one's best time."""
    return [min(times) for times in zip(*([timed(work)[0] for work in works] for _ in range(rounds)), strict=True)]


def peak_bytes():
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # There, ru_maxrss starts from the parent's peak.
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def in_own_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()

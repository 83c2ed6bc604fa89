"""The clock that turns a profile's microseconds into cycles. The simulator's files do not name their chip."""

from collections import defaultdict

import numpy as np

from npuviz.formats.msprof.capture import Capture
from npuviz.targets import Core

_SIMULATED_MHZ = (1850, 1800, 1650, 1224, 1060)
_BOARD_MHZ, _SIMULATOR_MHZ = 1650.0, 1850.0  # what the profiler itself falls back on


def clock_of(capture: Capture) -> tuple[float, str]:
    """Give the clock in MHz, and how it is known: "stated", "inferred" or "assumed"."""
    if (stated := capture.clock_mhz or capture.info.get("current_mhz", 0)) > 0:
        return float(stated), "stated"
    for counters in capture.counters.values():
        for unit in ("aic", "aiv"):
            cycles, time_us = counters.get(f"{unit}_total_cycles", 0), counters.get(f"{unit}_time(us)", 0)
            if cycles > 0 and time_us > 0:
                return float(max(1, round(cycles / time_us))), "inferred"
    if capture.in_microseconds:
        fitting = set(_in_whole_cycles(capture)) & set(_agreeing_with_totals(capture))
        if len(fitting) == 1:
            return float(fitting.pop()), "inferred"
    return _SIMULATOR_MHZ if basis_of(capture) == "simulator" else _BOARD_MHZ, "assumed"


def basis_of(capture: Capture) -> str:
    return capture.basis or ("simulator" if capture.instructions or capture.lines else "measured")


def _in_whole_cycles(capture: Capture) -> list[int]:
    """Find the clocks on whose ticks all the times fall, but for those that were rounded to nanoseconds."""
    times = np.array([event.start for event in capture.events])
    slack = 6e-7 + times * 2.0**-23  # six decimals, of a 32-bit float
    exact = np.abs(times - times.round(3)) > slack
    times, slack = times[exact], slack[exact]
    return [mhz for mhz in _SIMULATED_MHZ if (np.abs(times - (times * mhz).round() / mhz) <= slack).all()]


def _agreeing_with_totals(capture: Capture) -> list[int]:
    """Find the clocks at which the trace's durations add up to the cycles in the table of instructions."""
    lengths: dict[tuple[Core, int], list[float]] = defaultdict(list)
    for event in capture.events if capture.instructions else ():
        if event.kind == "work":
            lengths[event.core, event.pc].append(event.end - event.start)
    pairs = [(row, found) for row in capture.instructions if len(found := lengths[row.core, row.pc]) == row.calls]
    return [
        mhz
        for mhz in _SIMULATED_MHZ
        if all(abs(sum(found) * mhz - row.cycles) <= row.calls * mhz * 0.001 for row, found in pairs)
    ]

"""Hue means pipe, in every panel. These are Okabe and Ito's colours, which colour-blind readers can tell apart."""

PIPES = {
    "S": "#999999",
    "MTE2": "#56B4E9",
    "MTE1": "#0072B2",
    "V": "#009E73",
    "M": "#E69F00",
    "FIX": "#F0E442",
    "MTE3": "#CC79A7",
}
JOBS = {
    "S": "scalar",
    "MTE2": "load",
    "MTE1": "L1 to L0",
    "V": "vector",
    "M": "matmul",
    "FIX": "L0C out",
    "MTE3": "store",
}
FAULT = "#D55E00"  # for faults only, and always with a "!"


def colour(pipe: str) -> str:
    return PIPES.get(pipe, PIPES["S"])


def ink(pipe: str) -> str:
    """Give the colour of a label on this pipe's colour."""
    return "#fff" if pipe == "MTE1" else "#000"


def core_hue(core: int) -> int:
    """Give neighbouring cores hues far apart, however many there are."""
    return round(215 + core * 137.508) % 360

"""Hue means pipe, in every panel. These are Okabe and Ito's colours, which colour-blind readers can tell apart."""

from npuviz.targets.words import ASCEND, Words

_HUES = {
    "grey": "#999999",
    "sky": "#56B4E9",
    "blue": "#0072B2",
    "green": "#009E73",
    "orange": "#E69F00",
    "yellow": "#F0E442",
    "purple": "#CC79A7",
}
FAULT = "#D55E00"  # for faults only, and always with a "!"


def colour(pipe: str, words: Words = ASCEND) -> str:
    return _HUES.get(words.hues.get(pipe, ""), _HUES["grey"])


def ink(pipe: str, words: Words = ASCEND) -> str:
    """Give the colour of a label on this pipe's colour."""
    return "#fff" if words.hues.get(pipe) == "blue" else "#000"


def pipes(words: Words) -> dict[str, list[str]]:
    """Give each pipe's colour and ink."""
    return {pipe: [colour(pipe, words), ink(pipe, words)] for pipe in words.hues}


PIPES = {pipe: colour(pipe) for pipe in ASCEND.hues}


def core_hue(core: int) -> int:
    """Give neighbouring cores hues far apart, however many there are."""
    return round(215 + core * 137.508) % 360

"""Turns the bytes of a user's file into text."""

from math import inf

from charset_normalizer import from_bytes

from npuviz.util.errors import SourceError

# What editors and spreadsheets write where these chips are used. GB18030 includes GBK.
# UTF-16 without a BOM is left out, because almost any even number of bytes is valid in it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Give the text without its BOM, and with its line endings as they are."""
    # The library checks that an encoding fits the whole file, then scores samples of it as prose. Code is not prose,
    # and that score takes drawings in UTF-8 for GBK. With a sample of one byte the encodings that fit tie, and the one
    # that gives the fewest characters wins. No score is too bad.
    best = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=inf, preemptive_behaviour=False
    ).best()
    if best is None or "\0" in str(best)[:64]:
        raise SourceError("it is a binary file, or UTF-16 without a BOM; save text as UTF-8")
    return str(best)

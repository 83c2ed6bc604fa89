"""Turns the bytes of a user's file into text."""

import codecs
from math import inf

from charset_normalizer import CharsetMatch, from_bytes

from npuviz.util.errors import SourceError

# What editors and spreadsheets write where these chips are used. GB18030 includes GBK.
# UTF-16 without a BOM is left out, because almost any even number of bytes is valid in it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Give the text without its BOM, and with its line endings as they are."""
    return str(_best_reading(data))


def encode_like(data: bytes, text: str) -> bytes:
    """Give text in the encoding of these bytes, with their BOM if they have one."""
    reading = _best_reading(data)
    encoding = reading.encoding
    if encoding in ("utf_16", "utf_32"):
        encoding += "_le" if data.startswith(codecs.BOM_LE) else "_be"
    return ("\ufeff" * reading.bom + text).encode(encoding)


def _best_reading(data: bytes) -> CharsetMatch:
    # The library checks that an encoding fits the whole file, then scores samples of it as prose. Code is not prose,
    # and that score takes drawings in UTF-8 for GBK. With a sample of one byte the encodings that fit tie, and the one
    # that gives the fewest characters wins. No score is too bad.
    best = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=inf, preemptive_behaviour=False
    ).best()
    if best is None or "\0" in str(best)[:64]:
        raise SourceError("it is a binary file, or UTF-16 without a BOM; save text as UTF-8")
    return best

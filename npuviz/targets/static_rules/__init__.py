"""What PTO's headers assert about the types in a call, so that a kernel which breaks it does not compile.

The rules are those of pto-isa at 3186c381. Those that hold on every chip are in `vector.py` and `transfers.py`.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def fingerprint() -> str:
    """Identify the rules, since a cached build holds their verdicts."""
    return sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))).hexdigest()

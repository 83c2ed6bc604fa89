"""Runs as files. Everything is saved as data, so opening compiles, schedules and checks nothing."""

import os
import stat
import zipfile

from npuviz.formats.saved import document, written
from npuviz.formats.saved.archive import Budget, Damaged, Packer, TooLarge, Unreadable, unpack
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util import files
from npuviz.util.errors import ArgumentError, SourceError, UnsupportedError
from npuviz.util.numbers import real_number

MAX_BYTES = 4 << 30


def _budget(max_bytes: object) -> Budget:
    return Budget(int(real_number("max_bytes", max_bytes, 2**62, lowest=1)))


def save(record: Record, findings: Findings, path: str | os.PathLike[str], values: bool, max_bytes: int) -> None:
    budget = _budget(max_bytes)
    if not isinstance(values, bool):
        raise ArgumentError(f"values must be True or False, not {values!r:.40}")
    try:
        with files.writing(path) as file, zipfile.ZipFile(file, "w") as archive:
            values = values and record.has_values
            pool = Packer(archive, budget, written.version_for(record) if values else 1)
            pool.finish(document.write(record, findings, pool, values))
    except Damaged as error:
        raise UnsupportedError(f"the run was not saved, because it would not open again: {error}") from None
    except TooLarge as error:
        raise ArgumentError(
            f"the run was not saved: once opened, {error}. Pass a larger max_bytes, here and to open_run; "
            "or values=False, which keeps all but the contents of memory"
        ) from None


def load(path: str | os.PathLike[str], max_bytes: int) -> tuple[Record, Findings]:
    given, budget = files.as_path(path), _budget(max_bytes)
    try:
        status = given.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is a folder" if given.is_dir() else "it is not a regular file")
        budget.allow(status.st_size, f"its {status.st_size:,} bytes")
        with given.open("rb") as file:
            return document.read(*unpack(file, budget), budget)
    except OSError as error:
        reason = "there is no such file" if isinstance(error, FileNotFoundError) else str(error.strerror or error)
    except Unreadable as error:
        reason = str(error)
    except (Damaged, RecursionError) as error:
        reason = f"it is damaged: {error}"
    except TooLarge as error:
        reason = f"it is too large: {error}. If you trust the file, pass a larger max_bytes"
    except MemoryError:
        reason = "it is too large for the memory that this process may use"
    raise SourceError(f"cannot open {given}: {reason}")

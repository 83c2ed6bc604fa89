"""Writing the files that users ask for."""

import errno
import os

import pytest

import npuviz
from npuviz.util.files import writing


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), npuviz.SourceError)],
)
def test_a_write_that_fails_keeps_the_old_file_and_leaves_nothing(tmp_path, fault, raised):
    (path := tmp_path / "kept").write_bytes(b"old")
    with pytest.raises(raised), writing(path) as file:
        file.write(b"half of the new")
        raise fault
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]


def test_a_write_follows_a_link_and_keeps_the_files_mode(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with writing(str(link)) as file:
        file.write(b"new")
    assert link.is_symlink() and real.read_bytes() == b"new" and real.stat().st_mode & 0o777 == 0o600


def test_paths_that_cannot_be_written(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path, cause in [
        (tmp_path, "it is a folder"),
        (tmp_path / "fifo", "not a regular file"),
        (tmp_path / "missing/file", "there is no folder"),
        (tmp_path / ("x" * 300), "too long"),
        ("", "names a file"),
        (None, "not None"),
    ]:
        with pytest.raises(npuviz.Error, match=cause), writing(path):
            pass

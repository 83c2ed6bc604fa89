"""The limits on memory that Linux's control groups put on this process, as in a container or a batch job."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# Where the memory controller is usually mounted, its file with the limit, and the line of `memory.stat` that counts
# what cannot be given back. Cached files can be, so they are left out.
_VERSION_1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss")
_VERSION_2 = ("sys/fs/cgroup", "memory.max", "anon")


def room_bytes(root: Path = Path("/")) -> Iterator[int]:
    """Give how much more may be taken under each limit, of the process's own group or of one above it."""
    own = _own_groups(root)
    for controller, (mount, limit_file, used_key) in (("memory", _VERSION_1), ("", _VERSION_2)):
        group = PurePosixPath(own.get(controller, "").lstrip("/"))
        # A container sees its own group at the top, whatever that is called outside.
        for folder in (root / mount / name for name in (group, *group.parents)):
            with suppress(OSError, ValueError, KeyError):  # "max" is no limit
                limit = int((folder / limit_file).read_bytes())
                used = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())[used_key]
                yield limit - int(used)


def _own_groups(root: Path) -> dict[str, str]:
    """Give the process's group by controller. Version 2's has no name."""
    try:
        lines = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
        return {controller: group for _, controllers, group in lines for controller in controllers.split(",")}
    except (OSError, ValueError):
        return {}

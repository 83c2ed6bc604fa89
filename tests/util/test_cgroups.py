"""Limits on memory, from files laid out as the kernel's documentation of both versions has them."""

import pytest

from npuviz.util import cgroups

NONE_V1 = "9223372036854771712\n"


def v1(folder, limit):
    stat = "cache 900\nrss 10\ntotal_cache 900\ntotal_rss 100\n"
    return {f"memory/{folder}/memory.limit_in_bytes": limit, f"memory/{folder}/memory.stat": stat}


def v2(folder, limit):
    return {f"{folder}/memory.max": limit, f"{folder}/memory.stat": "anon 100\nfile 900\n"}


@pytest.mark.parametrize(
    ("own", "files", "room"),
    [
        ("0::/\n", v2(".", "1000\n"), 900),
        ("0::/user/job\n", v2("user", "500\n") | v2("user/job", "max\n"), 400),
        ("5:cpu,cpuacct:/x\n4:memory:/kubepods/pod1\n0::/\n", v1(".", "2000\n"), 1900),
        ("4:memory:/slurm/job\n", v1(".", NONE_V1) | v1("slurm/job", "700\n") | v1("other", "200\n"), 600),
        (None, v1(".", "2000\n"), 1900),
        ("0::/\n", v2(".", "max\n"), None),
        (None, {}, None),
    ],
)
def test_the_tightest_limit_over_the_process_is_found(tmp_path, own, files, room):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | ({"proc/self/cgroup": own} if own else {})
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert min(cgroups.room_bytes(tmp_path), default=None) == room

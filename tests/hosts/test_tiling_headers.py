"""The headers that a host works out its tiling with."""

from support import KERNELS
from support.hosts import HOST_MARKS, npuviz_run

pytestmark = HOST_MARKS


def test_a_kernel_reads_what_its_host_half_saved_of_the_chip(capfd):
    status, out, _ = npuviz_run(capfd, "--arch", "910B4", KERNELS / "hosts/tiled.asc")
    assert (status, out) == (0, f"40 7 {192 * 1024 - 256} 1 3\n")

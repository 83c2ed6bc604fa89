"""Prints the tables of docs/performance.md. Name some parts to run only those."""

import os
import platform
import sys

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[variable] = "1"  # before NumPy is loaded


def main():
    import numpy as np
    from support.lab import CHROMIUM

    from benchmarks import clicks, launches, long_runs, released, repairs, repeated, sizes, unrolled

    memory_lines = []

    def seeks():
        for rows, line in long_runs.measured():
            memory_lines.append(line)
            yield from rows

    parts = {"gemm": launches.gemm, "add": launches.stream_add, "ascendc": launches.ascendc, "scalar": launches.scalar}
    parts |= {"steps": released.rows, "blocks": launches.blocks, "endless": launches.endless}
    parts |= {"edit": launches.edit, "seek": seeks}
    parts["unrolled"] = unrolled.rows
    parts["click"] = clicks.rows if CHROMIUM else lambda: ["| Click to paint: Chromium was not found | | | | |"]
    tables = {"sizes": sizes.lines, "repeat": repeated.lines, "repair": repairs.lines}
    parts |= dict.fromkeys(tables, tuple)  # each has a table of its own
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"there is no part {unknown.pop()!r}; the parts are {', '.join(parts)}")
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.1f}"
    print(f"{machine}; Python {platform.python_version()}, NumPy {np.__version__}\n")
    print("| Work | Time | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or parts:
        for row in parts[name]():
            print(row, flush=True)
    if memory_lines:
        print("\n| Run | Steps | Launch | Checks | Arrays | Our copies | History | Peak beyond the arrays | Target |")
        print("|---" * 9 + "|", *memory_lines, sep="\n")
    for name in (name for name in sys.argv[1:] or parts if name in tables):
        print()
        for line in tables[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main()

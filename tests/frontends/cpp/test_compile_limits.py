"""Limits on source size and on the compiler, and launches under a cap on memory."""

import subprocess
import sys

import pytest
from support import ROOT

import npuviz
from npuviz.frontends.cpp.compile_limits import CompileLimits

KERNEL = "__global__ AICORE void k(int n) { pipe_barrier(PIPE_V); }\n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="memory is capped only on Linux")


def doubled(times):
    macros = "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(times))
    return f"#define A0 n += 1;\n{macros}__global__ AICORE void k(int n) {{ A{times} }}"


def test_the_source_limit_counts_includes_and_can_be_raised(load_cpp, tmp_path):
    (tmp_path / "big.h").write_text("// padding\n" * 100)
    with pytest.raises(npuviz.SourceError, match=r"kernel\.cpp is larger than 50 bytes.*max_source_bytes"):
        load_cpp(KERNEL, max_source_bytes=50)
    with pytest.raises(npuviz.SourceError, match=r"with .*big\.h, the source is larger than 1,150 bytes"):
        load_cpp(f'#include "big.h"\n{KERNEL}', max_source_bytes=1150)
    assert load_cpp(f'#include "big.h"\n{KERNEL}', max_source_bytes=2000).launch(1).timeline.sizes["step"] == 1


def test_the_vendors_headers_are_not_read_where_ours_come_first(load_cpp, tmp_path):
    (tmp_path / "vendor/pto").mkdir(parents=True)
    (tmp_path / "vendor/pto/pto-inst.hpp").write_text("#error the vendor's\n" * 1000)
    kernel = load_cpp(KERNEL, include_dirs=[tmp_path / "vendor"], max_source_bytes=2000)
    assert kernel.launch(1).timeline.sizes["step"] == 1


def test_a_macro_that_expands_without_end_runs_out_of_time(load_cpp):
    with pytest.raises(npuviz.CompileError, match=r"did not finish in 0\.3 seconds.*max_compile_seconds"):
        load_cpp(doubled(40), max_compile_seconds=0.3)


@pytest.mark.slow
def test_only_processor_time_counts_but_a_tool_may_not_wait_for_ever():
    limits = CompileLimits(1, 0.5, 1 << 30)
    for _ in range(3):
        limits.run(["sleep", "0.3"])
    with pytest.raises(npuviz.CompileError, match=r"did nothing for 0\.5 seconds"):
        limits.run(["sleep", "60"])


@linux_only
def test_a_huge_array_runs_out_of_memory(load_cpp):
    with pytest.raises(npuviz.CompileError, match=r"ran out of memory.*max_compile_bytes"):
        load_cpp("char big[3000000000] = {1};\n__global__ AICORE void k(int n) { big[n] = 1; }")


@pytest.mark.slow
def test_too_much_output_is_not_worked_on(load_cpp):
    with pytest.raises(npuviz.CompileError, match=r"compiles to [\d,]+ bytes.*max_compile_bytes"):
        load_cpp(doubled(16), max_compile_bytes=200 << 20)


@pytest.mark.parametrize("option", ["max_source_bytes", "max_compile_seconds", "max_compile_bytes"])
@pytest.mark.parametrize("value", [0, -1, "1", None, True, float("nan"), 10**400])
def test_a_limit_must_be_a_positive_number(load_cpp, option, value):
    with pytest.raises(npuviz.ArgumentError, match=f"{option} must be a positive number"):
        load_cpp(KERNEL, **{option: value})


CAPPED = """
import resource, sys, numpy, psutil, npuviz
kernel = npuviz.load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (300 << 20),) * 2)
print(*(finding.kind for finding in kernel.launch(numpy.ones(1, "int32"), block_dim=40).findings))
"""


@linux_only
@pytest.mark.slow
def test_cores_that_do_not_fit_under_a_cap_on_memory_are_a_finding(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text("__global__ AICORE void k(__gm__ int* x) { if (*x) pipe_barrier(PIPE_V); }")
    done = subprocess.run([sys.executable, "-c", CAPPED, path], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["limit"], done.stderr

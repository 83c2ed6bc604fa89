"""Scalar code gives the numbers that g++ and this machine's own C library give."""

import ctypes
import os
import shutil
import subprocess

import numpy as np
import pytest
from support import kinds
from support.scalar_programs import INPUTS, PREAMBLE, Program

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")]


@pytest.fixture
def both_ways(load_cpp, tmp_path):
    """Build a function of arrays in the sandbox and natively. Give what each leaves in its last array."""

    def build(parameters, body):
        source = f'{PREAMBLE}\nextern "C" __global__ void k({parameters}) {{\n{body}\n}}\n'
        (tmp_path / "native.cpp").write_text(source)
        flags = "-std=c++17 -w -O0 -fsigned-char -ffp-contract=off -D__global__= -shared -fPIC".split()
        subprocess.run(["g++", *flags, "native.cpp", "-o", "native.so"], cwd=tmp_path, check=True)
        kernel, native = load_cpp(source, "k"), ctypes.CDLL(str(tmp_path / "native.so")).k

        def results(*arrays):
            run = kernel.launch(*arrays)
            assert set(kinds(run)) <= {"data-cache"}  # from plain loads of what an atomic has changed
            copies = [array.copy() for array in arrays]
            native(*(ctypes.c_void_p(array.ctypes.data) for array in copies))
            return run.outputs["out"].values, copies[-1]

        return results

    return build


@pytest.mark.parametrize("seed", range(int(os.environ.get("NPUVIZ_SCALAR_SEEDS", 2))))
def test_generated_programs_give_the_same_bits(both_ways, seed):
    lines, rng = Program(seed, 100).lines, np.random.default_rng(seed)
    results = both_ways("uint64_t* n, double* x, uint64_t* out", "\n".join(lines))
    for scale in (1, 6, 300):
        n = rng.integers(0, 2**64, INPUTS, "u8") >> rng.integers(0, 64, INPUTS, "u8")
        x = rng.normal(size=INPUTS) * 10 ** rng.uniform(-scale, scale, INPUTS)
        x[:3] = rng.choice([0.0, -0.0, 0.5, -2.5, 65520, 2**-25, np.inf, np.nan], 3)
        ours, theirs = results(n, x, np.zeros(len(lines), "u8"))
        assert [line for line, a, b in zip(lines, ours, theirs, strict=True) if a != b] == []


@pytest.mark.parametrize(("sort", "dtype"), [("float", "f4"), ("double", "f8")])
def test_every_function_of_cmath_is_within_a_few_units_of_the_last_place(both_ways, rng, sort, dtype):
    of_one = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh tan"
    calls = [f"{name}(a)" for name in f"{of_one} tanh tgamma".split()]
    calls += [f"{name}(a, b)" for name in "atan2 hypot pow fmin fmax copysign".split()]
    calls += [
        "lgamma(std::abs(a) + 3)",
        "frexp(a, &e) + (std::isfinite(a) ? e : 0)",
        "modf(a, &b)",
        "remquo(a, b, &e)",
        "scalbn(a, 3)",
    ]
    body = "".join(f"{{ {sort} b = y; *out++ = std::{call}; }}" for call in calls)
    body = f"for (int i = 0, e; i < 32; ++i) {{ {sort} a = x[i], y = x[i + 1]; {body} }}"
    edges = [1e-30, 1e30, 1, 100, -3, -744, -3348032.666784318, 0, np.inf, -1, -np.inf, np.nan, 2]
    x = np.concatenate([rng.uniform(-1, 1, 10), rng.normal(size=10) * 20, edges]).astype(dtype)
    ours, theirs = both_ways(f"{sort}* x, {sort}* out", body)(x, np.zeros((32, len(calls)), dtype))
    close = np.isclose(ours, theirs, rtol=8 * np.finfo(dtype).eps, atol=np.finfo(dtype).tiny, equal_nan=True)
    assert [(calls[call], x[row], ours[row, call], theirs[row, call]) for row, call in np.argwhere(~close)] == []

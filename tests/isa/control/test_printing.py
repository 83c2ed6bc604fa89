"""printf and TPRINT."""

import ctypes

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import pto
from npuviz.isa.control.printing import formatted

C_TYPES = {int: ctypes.c_long, float: ctypes.c_double, bytes: ctypes.c_char_p}


@pytest.mark.parametrize(
    ("format", "values"),
    [
        (b"%d %5u|%-6x|%hhd %ld %llu%%", (-3, -1, 255, 200, -(2**40), -1)),
        (b"%8.3f %e %g %+.0f", (3.14159, 1e-7, 2.5e10, 2.5)),
        (b"%*d|%-*.*s|%c|%03d", (5, 42, 6, 2, b"hello", 65, 7)),
    ],
)
@pytest.mark.skipif(not hasattr(ctypes, "pythonapi") or np.dtype("l").itemsize != 8, reason="needs a 64-bit long")
def test_formats_as_c_does(format, values):
    out = ctypes.create_string_buffer(200)
    snprintf = ctypes.pythonapi["PyOS_snprintf"]
    snprintf.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p]
    snprintf(out, 200, format, *(C_TYPES[type(value)](value) for value in values))
    assert formatted(format, *values) == out.value.decode()


def test_a_conversion_without_a_value_stays_as_written():
    assert formatted("%d and %s %", 1) == "1 and %s %"


@pytest.mark.slow
def test_cpp_prints_once_in_whole_lines(load_cpp, capsys):
    kernel = load_cpp("""
        #include <iostream>
        __global__ AICORE void talk(half* x) {
            cce::printf("%s %ld: ", "block", get_block_idx());
            cce::printf("%.2f\\n", x[get_block_idx()]);
        }
        void wrapper(half* x) {
            printf("launching");
            std::cout << ' ' << 2 << std::endl;
            talk<<<2, nullptr, nullptr>>>(x);
        }
    """, "wrapper")  # fmt: skip
    run = kernel.launch(np.array([1.5, -2], "f2"))
    run.seek(run.timeline.sizes["step"])
    assert run.gm["x"][0] == 1.5
    assert kinds(run) == []
    assert capsys.readouterr().out == "launching 2\n[core 0] block 0: 1.50\n[core 1] block 1: -2.00\n"


def test_tprint_waits_for_the_load(load_cpp, capsys):
    run = load_cpp("""
        __global__ AICORE void show(float* x) {
            Tile<TileType::Vec, float, 2, 8, BLayout::RowMajor, 2, 2> tile;
            TASSIGN(tile, 32);
            GlobalTensor<float, Shape<1, 1, 1, 2, 2>, Stride<4, 4, 4, 2, 1>> in(x);
            TLOAD(tile, in);
            TPRINT<PrintFormat::Width8_Precision2>(tile);
            TPRINT(in);
        }
    """).launch(np.arange(4, dtype="f4"))
    assert kinds(run) == []
    assert capsys.readouterr().out.splitlines() == [
        *("tile: 2x2 float in UB 0x0020", "    0.00     1.00", "    2.00     3.00"),
        *("x: 2x2 float in global memory", "  0.0000   1.0000", "  2.0000   3.0000"),
    ]


def test_python_prints_once_although_it_is_launched_again_as_mixed(capsys):
    @npuviz.kernel
    def talk():
        if not pto.get_subblockid():
            pto.printf("%s %d\n", "cube" if pto.is_cube() else "vector", pto.get_block_num())

    assert talk.launch().core_type == "mix"
    assert capsys.readouterr().out == "[core 0] cube 1\n[core 1] vector 1\n"

"""An argument reaches the kernel as the numbers that were passed, or is refused with a way that works."""

import re
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import npuviz

HEAD = """
    #include <complex>
    #include "acl/acl.h"
    struct Sizes { int32_t m, n; };
    struct Mixed { uint32_t count; float step; };
    using Host16 = aclFloat16;
"""


@pytest.fixture
def reader(load_cpp):
    """Give a function that passes one argument, `x`, and gives what the kernel makes of it."""

    def reader(parameter, expression):
        kernel = load_cpp(f"{HEAD} __global__ void k({parameter}, double* o) {{ o[0] = {expression}; }}", "k")
        return lambda value: kernel.launch(value, np.zeros(1)).outputs["o"].item()

    return reader


def advised(read, array):
    """Give the array as each piece of advice changes it."""
    with pytest.raises(npuviz.ArgumentError) as caught:
        read(array)
    return {call: getattr(array, call)(name) for call, name in re.findall(r"`\.(\w+)\('(\w+)'\)`", str(caught.value))}


@pytest.mark.parametrize(("parameter", "expression"), [("Sizes* x", "x->n"), ("Sizes x", "x.n")])
def test_a_struct_takes_only_numbers_of_its_own_sort(reader, parameter, expression):
    read, right = reader(parameter, expression), np.array([4, 2], "i4")
    for value in (right, right.astype("u4"), right.astype(">i4"), right.view("u1"), {"m": 4, "n": 2}):
        assert read(value) == 2
    for wrong in (np.array([4, 2]), np.array([4]), np.array([4, 2], "f4"), np.array([4, 2, 0, 0], "i2")):
        with pytest.raises(npuviz.ArgumentError, match=rf"struct of int32, .* of {wrong.dtype}; pass a dict of m, n"):
            read(wrong)


def test_a_struct_of_two_sorts_takes_bytes_here_and_on_a_device(reader):
    read, packed = reader("Mixed* x", "x->step"), np.array([4, np.float32(0.5).view("u4")], "u4")
    assert read(advised(read, packed)["view"]) == 0.5
    with pytest.raises(npuviz.ArgumentError, match="struct of uint32 and float32"):
        read(npuviz.Device("910B4").array(packed))


def test_rows_and_complex_numbers_have_an_element_type(reader):
    read = reader("int x[][2]", "x[1][0]")
    assert read(advised(read, np.arange(4))["astype"]) == 2
    read = reader("std::complex<float>* x", "x->imag()")
    assert read(np.array([1 + 2j], "c8")) == 2 and advised(read, np.array([1 + 2j]))


@pytest.mark.parametrize("name", ["aclFloat16", "const Host16"])
def test_an_acl_half_takes_floats_or_their_bits(reader, name):
    read, x = reader(f"{name}* x", "*(half*)x"), np.array([1.5], "f2")
    assert read(x) == read(x.view("u2")) == read(advised(read, x.astype("f4"))["astype"]) == 1.5
    read = reader(f"{name} x", "*(half*)&x")
    assert read(2.0) == read(np.float16(2)) == read(0x4000) == 2


def test_a_conversion_that_would_destroy_the_values_is_not_advised(reader):
    read = reader("uint16_t* x", "x[0]")
    assert list(advised(read, np.array([1.5], "f2"))) == list(advised(read, np.array([1.5], ml_dtypes.bfloat16)))
    assert {call: read(x) for call, x in advised(read, np.array([1.5], "f2")).items()} == {"view": 0x3E00}
    assert {call: read(x) for call, x in advised(read, np.array([7])).items()} == {"astype": 7}
    assert advised(read, np.array([70000])) == advised(read, np.array([0.5])) == {}


@pytest.mark.parametrize("parameter", ["float x", "int x", "Mixed x"])
def test_a_number_too_large_for_any_type_is_refused(reader, parameter):
    read = reader(parameter, "0")
    for huge in (10**400, -(10**5000), Fraction(10**400, 3)):
        with pytest.raises(npuviz.ArgumentError, match=r"`.*x(\.step)?`") as caught:
            read({"count": 1, "step": huge} if "Mixed" in parameter else huge)
        assert len(str(caught.value)) < 200


def test_a_dict_stands_for_the_struct_that_the_kernel_casts_its_bytes_to(load_cpp):
    kernel = load_cpp("""
        #include "kernel_operator.h"
        struct Tiling { uint32_t count; float step; };
        extern "C" __global__ AICORE void ramp(__gm__ float* y, GM_ADDR tiling) {
          auto* sizes = reinterpret_cast<__gm__ Tiling*>(tiling);
          for (uint32_t i = 0; i < sizes->count; ++i) y[i] = i * sizes->step;
        }""")
    assert kernel.launch(np.ones(4, "f4"), {"count": 4, "step": 0.5}).outputs["y"].values.tolist() == [0, 0.5, 1, 1.5]

"""Scalar code gives the right number, or is refused by name."""

import ml_dtypes
import numpy as np
import pytest
from support import kinds

import npuviz

BF16 = ml_dtypes.bfloat16
HALVES = [("half", np.float16), ("bfloat16_t", BF16)]


@pytest.fixture
def launch(load_cpp):
    def launch(parameters, body, *values, before="", **options):
        source = f"{before}\n__global__ AICORE void k({parameters}) {{\n{body}\n}}\n"
        return load_cpp(source, "k").launch(*values, **options)

    return launch


@pytest.fixture
def evaluate(launch):
    """Check C++ expressions, in order, against the numbers that they should give."""

    def evaluate(expected, parameters="int unused", *values, start="", before=""):
        body = start + "".join(f"o[{at}] = ({text});\n" for at, text in enumerate(expected))
        run = launch(f"double* o, {parameters}", body, np.zeros(len(expected)), *values or [0], before=before)
        assert kinds(run) == []
        assert dict(zip(expected, run.outputs["o"].values.tolist(), strict=True)) == {
            text: float(value) for text, value in expected.items()
        }
        return run

    return evaluate


def text(value):
    return np.frombuffer(value + b"\0", "u1")


@pytest.mark.parametrize(("name", "dtype"), HALVES)
def test_the_limits_of_16_bit_floats(evaluate, name, dtype):
    info = ml_dtypes.finfo(dtype)
    expected = {"L::lowest()": info.min, "L::max()": info.max, "L::min()": info.tiny, "L::epsilon()": info.eps}
    expected |= {"L::denorm_min()": info.smallest_subnormal, "L::infinity()": np.inf, "L::round_error()": 0.5}
    expected |= {"L::digits": info.nmant + 1, "L::digits10": info.precision, "L::is_specialized": 1}
    expected |= {"L::min_exponent": info.minexp + 1, "L::max_exponent": info.maxexp, "largest": -1}
    expected |= {
        "L::max_exponent10": int(np.log10(float(info.max))),
        "L::min_exponent10": int(np.log10(float(info.tiny))),
    }
    expected |= {"L::quiet_NaN() != L::quiet_NaN()": 1, "L::signaling_NaN() != L::signaling_NaN()": 1}
    start = (
        f"using L = std::numeric_limits<const {name}>; constexpr {name} lowest = L::lowest(); {name} largest = lowest;"
    )
    start += "for (int i = 0; i < 3; ++i) if (x[i] > largest) largest = x[i];"
    evaluate(expected, f"{name}* x", np.array([-3, -1, -2], dtype), start=start)


def test_the_limits_of_a_type_that_scalar_code_cannot_compute_with_are_refused(launch):
    with pytest.raises(npuviz.CompileError, match=r"no member named 'max' in .*float8_e4m3_t"):
        launch("float8_e4m3_t* o", "o[0] = std::numeric_limits<float8_e4m3_t>::max();", None)


@pytest.mark.parametrize(("name", "dtype"), HALVES)
def test_both_16_bit_floats_round_each_result(evaluate, name, dtype):
    a, b = x = np.array([1.0078125, 3.140625], dtype)
    one, big = dtype(1), 2 ** (ml_dtypes.finfo(dtype).nmant + 1)
    expected = {"a * b": a * b, "a / b + b": a / b + b, "b - a * 3": b - a * dtype(3), "7 / b": dtype(7) / b}
    expected |= {"a * 0.1f": np.float32(a) * np.float32(0.1), "a * 0.1": float(a) * 0.1, "-a * b": -a * b}
    expected |= {"sizeof(a * b)": 2, "sizeof(-a)": 2, "sizeof(a + 1L)": 2, "sizeof(a + 1.f)": 4, "a < 2": 1}
    expected |= {f"T({big}) == {big + 1}": 1, "std::max(a * b, a)": a * b, "int(b)": 3}
    expected |= {"s += b": a + b, "s *= 3": (a + b) * dtype(3), "s = a, s++": a, "s": a + one, "--s": a + one - one}
    expected |= {
        "s = a, s /= 0.3f": dtype(np.float32(a) / np.float32(0.3)),
        "v[0] = b, v[0] += a, v[0] * v[1]": (a + b) * b,
    }
    # Rounded through a float, these would land on a tie, and then go down.
    expected |= {f"T({1 + 1 / big + 2**-40!r})": 1 + 2 / big}
    if dtype is BF16:
        expected |= {"T(-(1L << 40) - (1L << 32) - 1)": -(2**40) - 2**33, "T(1e300)": np.inf, "T(1e-300)": 0}
    start = f"using T = {name}; T a = x[0], b = x[1], s = a; volatile T* v = x;"
    evaluate(expected, f"{name}* x", x, start=start)


def test_printf_takes_every_sort_of_value(launch, capsys):
    body = r"""
        printf("%f %d\n", h, 7); std::printf("%f %d\n", b, 7); cce::printf("%f %d\n", h, 7);
        fprintf(stderr, "%f %d\n", b, 7);
        printf("%d %d %ld %u %Lf %c\n", get_block_num(), 2, -3, 4u, 5.25L, 'x');
        printf("%s %.2s %*.*s|", s, s + 1, 3, 1, s); puts(s); say("%d %.1f", 1, 2.5f); putchar('\n');
    """
    before = "#include <cstdarg>\nvoid say(const char* f, ...) { va_list v; va_start(v, f); vprintf(f, v); }"
    assert kinds(launch("half h, bfloat16_t b, char* s", body, 1.5, 1.5, text(b"abc"), before=before)) == []
    assert capsys.readouterr().out == "1.500000 7\n" * 4 + "1 2 -3 4 5.250000 x\nabc bc   a|abc\n1 2.5\n"


def test_cout_writes_integers_in_the_base_that_is_asked_for(launch, capsys):
    launch("", "std::cout << std::hex << 255 << ' ' << -1 << std::dec << ' ' << -1;", before="#include <iostream>")
    assert capsys.readouterr().out.split() == ["ff", "ffffffff", "-1"]


def test_a_function_of_the_kernels_own_can_take_any_number_of_values(evaluate):
    before = """#include <cstdarg>
        struct Pair { int a, b; };
        double twice(int first, ...) {
          va_list values, again;
          va_start(values, first);
          double sum = va_arg(values, int);
          va_copy(again, values);
          sum += va_arg(values, int) + va_arg(again, int);
          sum += va_arg(values, Pair).b;
          return sum + va_arg(values, double);
        }"""
    evaluate({"twice(0, 1, char(-20), Pair{0, 300}, 0.5f)": 261.5}, before=before)


@pytest.mark.slow
def test_maths_and_wide_numbers(evaluate):
    expected = {"std::fma(a, a, -(a * a))": 2.0**-54, "std::lround(a * 2.5)": 3, "std::erf(a * 0)": 0}
    expected |= {"uint64_t((unsigned __int128)n * n >> 64)": 4, "int(-(__int128)n * n / n / n)": -1}
    expected |= {"(a + 0x1p-100L) - a": 2.0**-100, "a + 0x1p-100L > a": 1, "std::div(-int(n >> 30), 3).rem": -2}
    expected |= {
        "std::ldiv(n + 1, 4L).quot": 2**31,
        "(std::complex<double>(1, 2) / std::complex<double>(0, 1)).real()": 2,
    }
    expected |= {"std::abs(std::complex<float>(3, 4))": 5, "std::erf(float(a) / 2)": np.float32(0.5204998778)}
    evaluate(expected, "double a, uint64_t n", 1 + 2.0**-27, 2**33, before="#include <complex>")


@pytest.mark.slow
def test_library_functions_reach_global_memory(evaluate):
    expected = {"strlen(s)": 7, 'memcmp(s, "12 b", 4) < 0': 1, 'strcmp(s, "12 abca")': 0, "strrchr(s, 'a') - s": 6}
    expected |= {"(char*)memchr(s, 'c', 7) - s": 5, 'strstr(s, "bc") - s': 4, "atoi(s)": 12, 'atoi(strcpy(s, "5"))': 5}
    expected |= {"std::sort(v, v + 40), v[0] + 100 * v[39]": 3900, "std::find(v, v + 40, 17) - v": 17}
    expected |= {"qsort(v, 40, 4, [](const void* a, const void* b) { return *(int*)b - *(int*)a; }), v[1]": 38}
    expected |= {"std::frexp(48.0, v), v[0]": 6, "std::equal(v + 1, v + 3, v + 1)": 1}
    shuffled = np.random.default_rng(0).permutation(40).astype("i4")
    run = evaluate(expected, "char* s, int* v", text(b"12 abca"), shuffled, before="#include <cstring>")
    assert run.outputs["v"].values.tolist() == [6, *range(38, -1, -1)]


@pytest.mark.slow
def test_text_without_an_end_is_read_out_of_bounds_at_the_kernels_line(launch):
    run = launch(
        "char* s, long* o", "o[0] = strlen(s);", np.ones(3, "u1"), np.zeros(1, "i8"), before="#include <cstring>"
    )
    assert sorted(kinds(run)) == ["limit", "out-of-bounds"] and "kernel.cpp:3" in str(run.findings)


@pytest.mark.slow
def test_the_standard_containers(evaluate):
    before = "".join(f"#include <{name}>\n" for name in "map memory string unordered_map vector".split())
    start = (
        "std::unordered_map<int, int> u; std::map<int, int> m; for (int i = 0; i < 9; ++i) u[i % 4] += i, m[-i] = i;"
    )
    expected = {"u[0]": 12, "m.begin()->second": 8, "*std::make_shared<int>(3)": 3, "std::vector<long>(5, 2).back()": 2}
    expected |= {'std::stoi(std::string("4") + std::to_string(n))': 42, "((int*)realloc(calloc(4, 4), 64))[3]": 0}
    evaluate(expected, "int n", 2, start=start, before=before)


@pytest.mark.parametrize("call", ["fesetround(1)", 'fopen("a", "r")', "time(nullptr)", "nowhere()"])
def test_what_needs_an_operating_system_is_refused_by_name(launch, call):
    with pytest.raises(npuviz.UnsupportedError, match=rf"kernel.cpp:\d: the kernel calls `{call.partition('(')[0]}`"):
        launch("", f"{call};", before="#include <cfenv>\n#include <ctime>\nint nowhere();")


def test_atomics_give_what_was_there(evaluate):
    expected = {"__atomic_fetch_add(n, 2, 5)": 5, "__sync_sub_and_fetch(n, 10)": -3, "__atomic_fetch_max(n, 1, 0)": -3}
    expected |= {"__sync_val_compare_and_swap(n, 0, 9)": 1, "__sync_bool_compare_and_swap(n, 1, 8)": 1}
    expected |= {"__atomic_exchange_n(n, 4, 5)": 8, "__atomic_store_n(n + 1, 6, 5), __atomic_load_n(n + 1, 5)": 6}
    expected |= {"__atomic_add_fetch(x, 0.25f, 5)": 1.75, "((std::atomic<char>*)n)->fetch_or(3)": 4}
    expected |= {"own += 2": 3, "own.exchange(0)": 3}
    values = np.array([5, 0], "i4"), np.array([1.5], "f4")
    run = evaluate(expected, "int* n, float* x", *values, start="std::atomic<int> own{1};", before="#include <atomic>")
    assert run.outputs["n"].values.tolist() == [7, 6]


def test_atomics_of_many_cores_lose_nothing_and_do_not_race(load_cpp, tmp_path):
    kernel = load_cpp("""
        __global__ AICORE void k(int* next, int* sum, int plain) {
          for (int i; (i = __atomic_fetch_add(next, 1, __ATOMIC_SEQ_CST)) < 100;) __atomic_fetch_add(sum, i, 0);
          if (plain && block_idx == 0) *sum = 0;
        }""")
    run = kernel.launch(np.zeros(1, "i4"), np.zeros(1, "i4"), 0, block_dim=8)
    run.save(tmp_path / "run.npuviz")
    for one in (run, npuviz.open_run(tmp_path / "run.npuviz")):
        assert (one.outputs["next"].item(), one.outputs["sum"].item(), kinds(one)) == (108, 4950, [])
    assert "race" in kinds(kernel.launch(np.zeros(1, "i4"), np.zeros(1, "i4"), 1, block_dim=8))


def test_why_gives_a_stored_number_and_not_its_bits(launch):
    run = launch("float* o, int* n", "o[0] = 2.5f; n[0] = -3;", np.ones(1, "f4"), np.ones(1, "i4"))
    run.seek(2)
    assert str(run.why("o", 0)).startswith("o[0] = 2.5:") and str(run.why("n", 0)).startswith("n[0] = -3:")


def test_a_lock_that_nobody_frees_is_stopped(launch):
    run = launch("int* lock", "while (__sync_lock_test_and_set(lock, 1)) {}", np.ones(1, "i4"), max_scalar_seconds=0.01)
    assert "unchanging memory" in run.findings[0].message

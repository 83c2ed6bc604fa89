"""What npuviz does not model is refused by name and line, and only where the entry needs it."""

import numpy as np
import pytest

import npuviz

MIXED = """
    template <bool Raw> AICORE void put(int* out) {
        if constexpr (Raw) {
    #if 1
            int lengths[] = {1, 2};
            copy_gm_to_ubuf_align_v2((__ubuf__ int*)0, out, 0, lengths[0], 1, 0, 0);
    #endif
        } else {
            *out = 7;
        }
    }
    __global__ AICORE void plain(int* out) { put<false>(out); }
    __global__ AICORE void raw(int* out) { put<true>(out); }
    __global__ AICORE void remote(int* out) { comm::TNOTIFY(out, 1); }
    namespace helpers {
    template <typename T> AICORE void twice(RegTensor<T>* value) { twice(value); }
    }
    __global__ AICORE void in_registers() { helpers::twice<float>(nullptr); }
"""


def test_only_an_entry_that_reaches_it_is_refused(load_cpp):
    assert load_cpp(MIXED, "plain").launch(np.zeros(1, "i4")).outputs["out"] == 7


@pytest.mark.parametrize(
    ("entry", "name"), [("raw", "copy_gm_to_ubuf_align_v2"), ("remote", "comm::TNOTIFY"), ("in_registers", "RegTensor")]
)
@pytest.mark.slow
def test_the_refusal_gives_name_and_line(tmp_path, entry, name):
    path = tmp_path / "mixed.cpp"
    path.write_text(MIXED)
    line = next(number for number, text in enumerate(MIXED.split("\n"), 1) if name in text)
    with pytest.raises(npuviz.UnsupportedError, match=f"mixed.cpp:{line}: npuviz does not model `{name}"):
        npuviz.load(path, entry)


def test_a_misspelt_name_is_a_compile_error_wherever_it_is(load_cpp):
    with pytest.raises(npuviz.CompileError, match="lenghts"):
        load_cpp(MIXED + "void other() { lenghts(); }", "plain")


def test_assembly_is_refused_unless_it_only_reads_the_timer(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void timed(long* out, bool halt) {
            long start;
            asm volatile("MOV %0, SYS_CNT\\n" : "+l"(start));
            __asm__ __volatile__("" ::: "memory");
            *out = get_sys_cnt() > start;
            if (halt) asm volatile("HALT");
        }
    """)
    run = kernel.launch(np.zeros(1, "i8"), False)
    assert run.outputs["out"] == 1
    assert [finding.kind for finding in run.findings] == ["timer"]
    with pytest.raises(npuviz.UnsupportedError, match=":6: npuviz does not model inline assembly"):
        kernel.launch(np.zeros(1, "i8"), True)


def test_a_function_that_is_only_declared_is_named_with_its_line(load_cpp):
    with pytest.raises(npuviz.UnsupportedError, match=":2: the kernel calls `other::step`"):
        load_cpp("namespace other { void step(int); }\n__global__ AICORE void run() { other::step(1); }")

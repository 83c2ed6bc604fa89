"""The command lines that real projects give `bisheng`, and the kernels' names as a host sends them."""

import pytest

from npuviz import UnsupportedError
from npuviz.hosts.compiler.options import parse
from npuviz.hosts.kernels import entry_of


@pytest.mark.parametrize(
    ("words", "arch", "core_type"),
    [
        ("--npu-arch=dav-2201", "a2a3", "mix"),
        ("--cce-aicore-arch=dav-c220-cube", "a2a3", "cube"),
        ("--cce-aicore-arch=dav-c310-vec", "a5", "vector"),
        ("--cce-soc-version=Ascend910B4 --cce-soc-core-type=CubeCore", "a2a3", "cube"),
        ("--npu-soc=Ascend950", "a5", None),
        ("", None, None),
    ],
)
def test_the_chip_and_its_cores(words, arch, core_type):
    options = parse(words.split())
    assert (options.arch, options.core_type) == (arch, core_type)


@pytest.mark.parametrize("word", ["--npu-arch=dav-2002", "--cce-soc-version=Ascend910", "--npu-soc=Ascend310P3", "-E"])
def test_what_is_not_modelled_is_refused_by_name(word):
    with pytest.raises(UnsupportedError, match=word):
        parse([word])


def test_sources_and_the_linkers_words_keep_their_order_through_a_response_file(tmp_path):
    (tmp_path / "more").write_text("-DB='a b' -UA -lm")
    words = "-x cce k.txt old.o -DA -mllvm -cce-x=1 -Xhost-start -Wall -Wl,-soname,k --cce-auto-sync=off -O2 -fPIC"
    options = parse([*words.split(), f"@{tmp_path}/more"])
    assert [getattr(item, "language", item) for item in options.inputs] == ["cce", "old.o", "-Wl,-soname,k", "-lm"]
    assert (options.macros, options.for_clang, options.auto_sync) == (["B=a b"], [], False)


def test_the_entry_of_a_signature():
    assert entry_of("add") == entry_of("add(float*)") == "add"
    assert entry_of("void a::(anonymous namespace)::k<half, (Mode)1>(void (*)(int))") == "a::k<half, (Mode)1>"

"""The statements that are found in a file, as far as an edit depends on them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from npuviz import examples
from npuviz.frontends.cpp.outline import outline


def shape(block, found):
    """Give a simple statement as its text, and any other as its sort and its blocks."""
    return [
        found.text[node.start : node.end]
        if node.sort == "simple" and not node.blocks
        else (node.sort, *(shape(inner, found) for inner in node.blocks))
        for node in block.nodes
    ]


def body(source):
    found = outline("k.cpp", f"template <class T = int> __global__ void k(T* x) {{\n{source}\n}}")
    ((sort, statements),) = shape(found.root, found)
    assert sort == "definition"
    return statements


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('a();  // for (;;) {\nb(); c("; {");', ["a();", "b();", 'c("; {");']),
        ("Tile a{1, 2}, b = {{3}, 4}; f({5, 6});", ["Tile a{1, 2}, b = {{3}, 4};", "f({5, 6});"]),
        ("f(a), g<b, c>(d);\nPart x(1), y(2);", ["f(a),", "g<b, c>(d);", "Part x(1), y(2);"]),
        ("if (i) e(); else if constexpr (j) { f(); }", [("branch", ["e();"], [("branch", ["f();"])])]),
        ("if ASCEND_IS_AIC { a(); }", [("branch", ["a();"])]),
        ("for (int i = 0; i < 2;\n++i) while (g()) h();", [("loop", [("loop", ["h();"])])]),
        ("do { a(); } while (b); c();", [("loop", ["a();"]), "c();"]),
        ("auto f = [&](int i) { a(); }; f(1);", [("simple", ["a();"]), "f(1);"]),
        ("#define MORE \\\n i();\na();", ["a();"]),
        ("#if A\na();\n#elif B\nb();\n#endif\nc();", [("branch", ["a();"], ["b();"]), "c();"]),
        ("#if A\nif (a) {\n#else\nif (b) {\n#endif\nc(); }", [("branch", ["c();"])]),
        ("f(a,\n#if B\nb\n#else\nc\n#endif\n);", ["f(a,\n#if B\nb\n#else\nc\n#endif\n);"]),
        ("switch (a) { case 1: b(); break; }", [("branch", [("definition",), "b();", "break;"])]),
    ],
)
def test_statements_of_cpp(source, expected):
    assert body(source) == expected


def test_nothing_comes_between_a_pragma_and_its_loop():
    found = outline("k.cpp", "void k() {\n#pragma unroll\nfor (;;) a();\n}")
    assert found.lines(found.on_line(3)[0]) == (2, 3)


def test_a_name_is_declared_in_its_own_block_only():
    found = outline("k.cpp", "void k(int n) {\nfor (int s = f(n), t; ;) {\nint u = g(s, v);\na();\n}\nb();\n}")
    (inside,), (outside,) = found.on_line(4), found.on_line(6)
    assert [name for name in "nstuvfg" if found.declaration(name, inside)] == [*"nstu"]
    assert [name for name in "nstuvfg" if found.declaration(name, outside)] == ["n"]


@given(st.data())
def test_any_part_of_a_file_is_read_without_an_error(data):
    text = examples.path("flash_attention").read_text()
    start, stop = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    found = outline("k.cpp", text[:start] + text[stop:])
    assert all(0 <= node.start <= node.end <= len(found.text) for node in found.root.nodes)


def test_nesting_beyond_the_parser_gives_no_statements():
    assert outline("k.cpp", "void k() " + "{" * 5000 + "a();" + "}" * 5000).on_line(1) == []

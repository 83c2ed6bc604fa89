"""A finding's edits: what they hold, where they go in each language, and how they are applied."""

import linecache
import textwrap
from itertools import count

import numpy as np
import pytest
from support import kinds
from support.advice import follow
from support.saved import reopened

import npuviz
from npuviz import pto
from npuviz.frontends.cpp.language import Cpp
from npuviz.frontends.python.language import Python
from npuviz.frontends.python.program import PythonProgram
from npuviz.record.edits import CrossCoreSet, CrossCoreWait, Edit, PipeBarrier, SetFlag, WaitFlag, apply_edits

_files = count()


def launch(body, **options):
    """Launch a Python kernel whose body starts at line 2, and give its source and its run."""
    source = "def kernel(x, y):\n" + textwrap.indent(textwrap.dedent(body).lstrip("\n"), "    ")
    return source, launch_source(source, **options)


def launch_source(source, **options):
    name = f"<edited kernel {next(_files)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)

    def tile(slot):
        made = pto.Tile(pto.TileType.Vec, "float32", 1, 8, name=f"t{slot}")
        pto.TASSIGN(made, 32 * slot)
        return made

    words = vars(pto) | {"tile": tile, "gm": lambda pointer: pto.GlobalTensor(pointer, (8,))}
    exec(compile(source, name, "exec"), words)
    return npuviz.kernel(words["kernel"]).launch(np.ones(16, "f4"), np.zeros(8, "f4"), **options)


RACE = """
    TLOAD(tile(0), gm(x))
    TSTORE(
        gm(y), tile(0)
    )
"""
# Each has the kernel's body, its first finding's kind, that finding's (line, action, statements), and launch options.
MENDED = {
    "a new flag": (RACE, "race", [(3, "insert_before", (SetFlag("MTE2", "MTE3", 0), WaitFlag("MTE2", "MTE3", 0)))], {}),
    "a wait, with the kernel's own event": (
        """
        for slot in range(2):
            TLOAD(tile(slot), gm(x))
            set_flag(PIPE_MTE2, PIPE_V, slot)
            TABS(tile(slot), tile(slot))
        """,
        "race",
        [(5, "insert_before", (WaitFlag("MTE2", "V", event="slot"),))],
        {},
    ),
    "barriers": (
        """
        TEXPANDS(tile(0), 1.0)
        TABS(tile(1), tile(0))
        TABS(tile(2), tile(1))
        """,
        "race",
        [(line, "insert_before", (PipeBarrier("V"),)) for line in (3, 4)],
        {},
    ),
    "a set after a call of several lines": (
        """
        TLOAD(
            tile(0), gm(x)
        )
        wait_flag(PIPE_MTE2, PIPE_V, 0)
        TABS(tile(0), tile(0))
        """,
        "deadlock",
        [(4, "insert_after", (SetFlag("MTE2", "V", 0),))],
        {},
    ),
    "a set with the wrong event": (
        """
        TLOAD(tile(0), gm(x))
        set_flag(PIPE_MTE2,
                 PIPE_V, 1)
        wait_flag(PIPE_MTE2, PIPE_V, 0)
        TABS(tile(0), tile(0))
        """,
        "deadlock",
        [(3, "replace", (SetFlag("MTE2", "V", 0),)), (4, "delete", ())],
        {},
    ),
    "a first set, outside both loops": (
        """
        for _ in range(2):
            for _ in range(2):
                wait_flag(PIPE_V, PIPE_MTE2, 0)
                set_flag(PIPE_MTE2, PIPE_V, 0)
                wait_flag(PIPE_MTE2, PIPE_V, 0)
                set_flag(PIPE_V, PIPE_MTE2, 0)
        wait_flag(PIPE_V, PIPE_MTE2, 0)
        """,
        "deadlock",
        [(2, "insert_before", (SetFlag("V", "MTE2", 0),))],
        {},
    ),
    "a last wait, after the loop": (
        """
        set_flag(PIPE_V, PIPE_MTE2, 0)
        for slot in range(2):
            TLOAD(tile(slot), gm(x))
        """,
        "flag-leak",
        [(4, "insert_after", (WaitFlag("V", "MTE2", 0),))],
        {},
    ),
    "a flag back, against an overflow": (
        """
        for _ in range(2):
            set_flag(PIPE_MTE2, PIPE_V, 0)
            wait_flag(PIPE_MTE2, PIPE_V, 0)
        """,
        "flag-overflow",
        [(3, "insert_before", (SetFlag("V", "MTE2", 0), WaitFlag("V", "MTE2", 0)))],
        {},
    ),
    "a lighter barrier": (
        """
        TEXPANDS(tile(0), 1.0)
        pipe_barrier(PIPE_ALL)
        TABS(tile(1), tile(0))
        """,
        "unneeded-sync",
        [(3, "replace", (PipeBarrier("V"),))],
        {},
    ),
    "an idle pair on one line": (
        """
        TLOAD(tile(0), gm(x))
        set_flag(PIPE_MTE2, PIPE_V, 0); wait_flag(PIPE_MTE2, PIPE_V, 0)
        TEXPANDS(tile(1), 1.0)
        """,
        "unneeded-sync",
        [(3, "delete", ())],
        {},
    ),
    "a meeting of all the cores": (
        """
        TEXPANDS(tile(0), 1.0)
        pipe_barrier(PIPE_ALL)
        TSTORE(gm(x + 8 * get_block_idx()), tile(0))
        TLOAD(tile(1), gm(x + 8 - 8 * get_block_idx()))
        """,
        "race",
        [(5, "insert_before", (CrossCoreSet("MTE3", "peers", 0), CrossCoreWait(0)))],
        {"block_dim": 2, "core_type": "vector"},
    ),
}


@pytest.mark.parametrize("name", MENDED)
def test_the_edits_are_the_help_mend_the_kernel_and_are_saved(name, tmp_path):
    body, kind, expected, options = MENDED[name]
    source, run = launch(body, **options)
    finding = run.findings[0]
    assert finding.kind == kind
    assert [(edit.line, edit.action, edit.statements) for edit in finding.edits] == expected
    assert all(f"`{edit.text}`" in finding.help for edit in finding.edits if edit.text)
    assert kinds(launch_source(follow(source, [finding]), **options)) == []
    assert reopened(run, tmp_path).findings[0].edits == finding.edits


@pytest.mark.parametrize(
    "body",
    [
        "TLOAD(tile(0), gm(x)); TSTORE(gm(y), tile(0))",
        "TLOAD(tile(0), gm(x))\nif True: TSTORE(gm(y), tile(0))",
        "TLOAD(tile(0), gm(x))\n[TSTORE(gm(y), tile(0)) for _ in range(1)]",
        "TLOAD(tile(0), gm(x))\nif True:\n    pipe_barrier(PIPE_V)",
        "TLOAD(tile(0), gm(x))\nvalue = 1; pipe_barrier(PIPE_V)",
    ],
)
def test_there_is_help_but_no_edit_where_whole_lines_would_not_do(body):
    finding = launch(body)[1].findings[0]
    assert finding.kind in ("race", "unneeded-sync") and finding.help and finding.edits == ()


def test_a_language_spells_both_the_help_and_the_edit(monkeypatch):
    class Templates(Python):
        def spell(self, statement):
            return f"{type(statement).__name__}<{statement.source}_{statement.target}>({statement.event});"

    monkeypatch.setattr(PythonProgram, "language", Templates())
    (finding,) = launch(RACE)[1].findings
    assert finding.edits[0].text == "SetFlag<MTE2_MTE3>(0); WaitFlag<MTE2_MTE3>(0);"
    assert finding.help == "just before line 3, add `SetFlag<MTE2_MTE3>(0); WaitFlag<MTE2_MTE3>(0);`"


def test_the_outline_of_cpp():
    outline = Cpp().outline("""void kernel() {
          a();  // for (;;) {
          b(); c("; {");
          #pragma unroll
          for (int i = 0; i < 2;
               ++i)
          {
            d(1,
              {2, 3});
            if (i)
              e();
            else f();
            while (g()) h();
          }
          #define MORE \\
            i();
          return j();
        }""")
    assert [(*plain.lines, plain.statements) for plain in outline.plain] == [(2, 2, 1), (3, 3, 2), (8, 9, 1)]
    assert sorted(outline.loops) == [(4, 14), (13, 13)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("has_ending", [True, False])
def test_edits_count_the_original_lines_and_keep_their_endings(newline, has_ending):
    edits = [
        Edit("k", 3, "insert_after", "last"),
        Edit("k", 1, "insert_before", "first", indent="\t"),
        Edit("k", 1, "insert_before", "second"),
        Edit("k", 1, "delete"),
        Edit("k", 2, "replace", "B"),
    ]
    source, wanted = (
        newline.join(lines) + newline * has_ending for lines in ("abc", ["\tfirst", "second", "B", "c", "last"])
    )
    assert apply_edits(source, edits) == wanted
    assert apply_edits(source, []) == source


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([Edit("k", 3, "delete")], "line 3, but k ends at line 2"),
        ([Edit("k", 0, "delete")], "line 0"),
        ([Edit("k", 1, "delete"), Edit("k", 1, "replace", "A")], "in different ways"),
        ([Edit("k", 1, "delete"), Edit("other", 2, "delete")], "more than one file"),
    ],
)
def test_edits_that_cannot_be_made_are_refused(edits, cause):
    with pytest.raises(npuviz.ArgumentError, match=cause):
        apply_edits("a\nb\n", edits)

"""A finding's edits: what they hold, where they go in each language, and how they are applied."""

import linecache
import textwrap
from itertools import count

import numpy as np
import pytest
from support import kinds
from support.advice import follow, follow_words
from support.saved import reopened

import npuviz
from npuviz import pto
from npuviz.record.edits import Edit, apply_edits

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
SET, WAIT = "set_flag(PIPE_MTE2, PIPE_V, 0)", "wait_flag(PIPE_MTE2, PIPE_V, 0)"
# Each has the kernel's body, its only finding's kind and help, and perhaps launch options.
MENDED = {
    "a new flag": (
        RACE,
        "race",
        "make MTE3 wait for MTE2: just before line 3, add "
        "`set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0)`",
    ),
    "the flag from the add, and not from the load before it": (
        f"TLOAD(tile(0), gm(x))\n{SET}\n{WAIT}\nTABS(tile(0), tile(0))\nTSTORE(gm(y), tile(0))",
        "race",
        "make MTE3 wait for V: just before line 6, add "
        "`set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0)`",
    ),
    "a wait, with the kernel's own event": (
        """
        for slot in range(2):
            TLOAD(tile(slot), gm(x))
            set_flag(PIPE_MTE2, PIPE_V, slot)
            TABS(tile(slot), tile(slot))
        """,
        "race",
        "a wait for MTE2→V is missing: just before line 5, add `wait_flag(PIPE_MTE2, PIPE_V, slot)`",
    ),
    "barriers": (
        "TEXPANDS(tile(0), 1.0)\nTABS(tile(1), tile(0))\nTABS(tile(2), tile(1))",
        "race",
        "just before line 3 and line 4, add `pipe_barrier(PIPE_V)`",
    ),
    "a set after a call of several lines": (
        f"TLOAD(\n    tile(0), gm(x)\n)\n{WAIT}\nTABS(tile(0), tile(0))",
        "deadlock",
        f"a set of MTE2→V #0 is missing: just after line 4, add `{SET}`",
    ),
    "a wait with its pipes swapped, and not the set that is right": (
        f"TLOAD(tile(0), gm(x))\n{SET}\nwait_flag(PIPE_V,\n    PIPE_MTE2, 0)\nTABS(tile(0), tile(0))",
        "deadlock",
        f"line 4 waits for V→MTE2 #0, where a wait for MTE2→V #0 is needed: "
        f"replace line 4 with `{WAIT}`; delete line 5",
    ),
    "a set with its pipes swapped": (
        f"TLOAD(tile(0), gm(x))\nset_flag(PIPE_V, PIPE_MTE2, 0)  # loaded\n{WAIT}\nTABS(tile(0), tile(0))",
        "deadlock",
        f"line 3 sets V→MTE2 #0, where a set of MTE2→V #0 is needed: replace line 3 with `{SET}  # loaded`",
    ),
    "a wait that comes too late": (
        f"TLOAD(tile(0), gm(x))\n{SET}\nTABS(tile(0), tile(0))\n{WAIT}",
        "race",
        f"line 5 is in the wrong place: just before line 4, add `{WAIT}`; delete line 5",
    ),
    "a first set, outside both loops": (
        f"""
        for _ in range(2):
            for _ in range(2):
                wait_flag(PIPE_V, PIPE_MTE2, 0)
                {SET}
                {WAIT}
                set_flag(PIPE_V, PIPE_MTE2, 0)
        wait_flag(PIPE_V, PIPE_MTE2, 0)
        """,
        "deadlock",
        "a set of V→MTE2 #0 is missing: just before line 2, add `set_flag(PIPE_V, PIPE_MTE2, 0)`",
    ),
    "a last wait, after the loop": (
        "set_flag(PIPE_V, PIPE_MTE2, 0)\nfor slot in range(2):\n    TLOAD(tile(slot), gm(x))",
        "flag-leak",
        "a wait for V→MTE2 #0 is missing: just after line 4, add `wait_flag(PIPE_V, PIPE_MTE2, 0)`",
    ),
    "a flag back, against an overflow": (
        f"for _ in range(2):\n    {SET}\n    {WAIT}",
        "flag-overflow",
        "make MTE2 wait for V: just before line 3, add "
        "`set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0)`",
    ),
    "a lighter barrier": (
        "TEXPANDS(tile(0), 1.0)\npipe_barrier(PIPE_ALL)\nTABS(tile(1), tile(0))",
        "unneeded-sync",
        "replace line 3 with `pipe_barrier(PIPE_V)`",
    ),
    "a meeting of all the cores": (
        """
        TEXPANDS(tile(0), 1.0)
        pipe_barrier(PIPE_ALL)
        TSTORE(gm(x + 8 * get_block_idx()), tile(0))
        TLOAD(tile(1), gm(x + 8 - 8 * get_block_idx()))
        """,
        "race",
        "give each core its own part of the array; or make all the vector cores wait for each other: just after line "
        "4, add `ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(0, 0))`; just before line 5, add `wait_flag_dev(0)`",
        {"block_dim": 2, "core_type": "vector"},
    ),
}


@pytest.mark.parametrize("name", MENDED)
def test_the_help_mends_the_kernel_as_its_edits_do_and_those_are_saved(name, tmp_path):
    body, kind, help, *options = MENDED[name]
    source, run = launch(body, **dict(*options))
    (finding,) = run.findings
    assert (finding.kind, finding.help) == (kind, help)
    for mended in (follow(source, [finding]), follow_words(source, finding.help)):
        assert kinds(launch_source(mended, **dict(*options))) == []
    assert reopened(run, tmp_path).findings[0].edits == finding.edits


@pytest.mark.parametrize(
    "body",
    [
        "TLOAD(tile(0), gm(x)); TSTORE(gm(y), tile(0))",
        "TLOAD(tile(0), gm(x))\nif True: TSTORE(gm(y), tile(0))",
        "for slot in range(2): TLOAD(tile(0), gm(x)); TSTORE(gm(y), tile(0))",
        "if False:\n    pass\nelif True:\n    TLOAD(tile(0), gm(x))\n[TSTORE(gm(y), tile(0)) for _ in range(1)]",
        "TLOAD(tile(0), gm(x))\nif True:\n    pipe_barrier(PIPE_V)",
        "TLOAD(tile(0), gm(x))\nvalue = '算子'; pipe_barrier(PIPE_V); value = 2",
        f"TLOAD(tile(0), gm(x))\n{SET}; {WAIT}\nTEXPANDS(tile(1), 1.0)",
        "for i in range(4):\n    TLOAD(tile(0), gm(x))\n    if i % 2:\n        continue\n    TSTORE(gm(y), tile(0))",
    ],
)
def test_statements_that_share_a_line_or_a_block_are_edited_too(body):
    source, run = launch(body)
    assert run.findings and all(finding.edits for finding in run.findings)
    assert not [item for item in launch_source(follow(source, run.findings)).findings if item.kind != "overwritten"]


def test_two_accesses_within_one_statement_have_help_but_no_edit():
    (finding,) = launch("both = [TLOAD(tile(0), gm(x)), TSTORE(gm(y), tile(0))]")[1].findings
    assert "make MTE3 wait for MTE2" in finding.help and "found no edit" in finding.help and finding.edits == ()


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

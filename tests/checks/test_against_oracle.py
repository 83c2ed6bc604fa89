"""Small random programs: the checker against an enumeration of all their schedules."""

import linecache
from itertools import count, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import kinds
from support.advice import follow
from support.oracle import Op, explore

import npuviz
from npuviz import pto
from npuviz.checks.analysis import Analysis

PIPES = ("MTE2", "V", "MTE3", "S")
OF_ORDER = ("race", "deadlock", "flag-overflow", "flag-leak")
PITCH = 16  # floats from row to row, on chip and off, so that two 2x8 regions can interleave
_files = count()


def cells(memory, first, rows=1, cols=1):
    return frozenset((memory, first + row * PITCH + col) for row in range(rows) for col in range(cols))


def tile(first, rows, cols):
    made = pto.Tile(pto.TileType.Vec, "float32", rows, PITCH, None, rows, cols, name=f"t{first}")
    pto.TASSIGN(made, 4 * first)
    return made


def gm(pointer, rows, cols):
    return pto.GlobalTensor(pointer, (rows, cols), (PITCH, 1))


def oracle_words(core, program):
    def emit(*fields, **accesses):
        program.append(Op(*fields, **accesses))

    class Tile(frozenset):
        def GetValue(self, _):
            emit("work", "S", reads=self)

        def SetValue(self, *_):
            emit("work", "S", writes=self)

    def move(pipe):
        return lambda to, source: emit("work", pipe, reads=source, writes=to)

    return {
        **{f"PIPE_{pipe}": pipe for pipe in (*PIPES, "ALL")},
        **{f"EVENT_ID{event}": event for event in range(8)},
        "get_block_idx": lambda: core,
        "tile": lambda *region: Tile(cells("UB", *region)),
        "gm": lambda *region: cells("GM", *region),
        "TLOAD": move("MTE2"),
        "TABS": move("V"),
        "TSTORE": move("MTE3"),
        "set_flag": lambda *flag: emit("set", flag[0], flag),
        "wait_flag": lambda *flag: emit("wait", flag[1], flag),
        "pipe_barrier": lambda pipe: emit("drain", "S") if pipe == "ALL" else emit("barrier", pipe),
        "getFFTSMsg": lambda _, event: event,
        "ffts_cross_core_sync": lambda pipe, event: emit("signal", pipe, (event,)),
        "wait_flag_dev": lambda event: emit("listen", "S", (event,)),
    }


def launch(source, cores, **options):
    name = f"<program {next(_files)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    words = vars(pto) | {"tile": tile, "gm": gm}
    exec(compile(source, name, "exec"), words)
    x = np.arange(-32, 32, dtype="f4")
    return npuviz.kernel(words["kernel"]).launch(x, block_dim=cores, core_type="vector", **options)


def judge(source, cores):
    programs = [[] for _ in range(cores)]
    for core, program in enumerate(programs):
        words = oracle_words(core, program)
        exec(source, words)
        words["kernel"](0)
    return explore(programs)


@st.composite
def work(draw):
    rows, cols = draw(st.sampled_from([(1, 8), (1, 16), (2, 8)]))
    one, other = (draw(st.sampled_from([0, 8, 16])) for _ in range(2))
    return draw(
        st.sampled_from(
            [
                f"TLOAD(tile({one}, {rows}, {cols}), gm(x + {other}, {rows}, {cols}))",
                f"TSTORE(gm(x + {other}, {rows}, {cols}), tile({one}, {rows}, {cols}))",
                f"TABS(tile({one}, {rows}, {cols}), tile({other}, {rows}, {cols}))",
                f"tile({one}, 1, 1).GetValue(0)" if other else f"tile({one}, 1, 1).SetValue(0, 5)",
            ]
        )
    )


def pipe_of(line):
    return {"TLOA": "MTE2", "TSTO": "MTE3", "TABS": "V", "tile": "S"}[line[:4]]


@st.composite
def programs(draw, cores=1, broken=True, works=5):
    """Work with mostly fitting sync in between; then perhaps a line is dropped or moved, or the whole is looped."""
    lines, previous = [], None
    for line in draw(st.lists(work(), min_size=2, max_size=works)):
        pipe = pipe_of(line)
        for _ in range(draw(st.sampled_from([1, 1, 0, 2])) if previous else 0):
            pipes = draw(st.sampled_from([(previous, pipe)] * 24 + list(permutations(PIPES, 2))))
            flag = f"(PIPE_{pipes[0]}, PIPE_{pipes[1]}, {draw(st.integers(0, 1))})"
            choices = [
                [f"set_flag{flag}", f"wait_flag{flag}"] if len(set(pipes)) == 2 else [f"pipe_barrier(PIPE_{pipe})"]
            ]
            choices = [*choices * 3, ["pipe_barrier(PIPE_ALL)"]]
            choices += (
                [[f"ffts_cross_core_sync(PIPE_{pipes[0]}, getFFTSMsg(0, 0))", "wait_flag_dev(0)"]] * 6 * (cores - 1)
            )
            lines += draw(st.sampled_from(choices))
        only = draw(st.sampled_from([None, 0, 1, 0, 1])) if cores > 1 else None
        lines.append(line if only is None else f"core != {only} or {line}")
        previous = pipe
    if broken and draw(st.booleans()):
        line = lines.pop(draw(st.integers(0, len(lines) - 1)))
        if draw(st.integers(0, 2)):
            lines.insert(draw(st.integers(0, len(lines))), line)
    repeats = draw(st.integers(1, 2)) if len(lines) * cores < 8 else 1
    return "\n".join(
        [
            "def kernel(x):",
            " core = get_block_idx()",
            f" for _ in range({repeats}):",
            *(f"  {line}" for line in lines),
            "",
        ]
    )


def compare(source, cores):
    run, faults = launch(source, cores), judge(source, cores)
    found = {*kinds(run), *(span.effect for finding in run.findings for span in finding.evidence.spans)}
    assert ("race" in found, "flag-overflow" in found) == (bool(faults.races), faults.overflow)
    assert ("deadlock" in found) == faults.deadlock
    assert faults.deadlock or ("flag-leak" in found) == faults.leak

    record, analysis = run._record, Analysis(run._record)
    rows = analysis.footprints.use_row[np.stack([analysis.conflicts.first, analysis.conflicts.second], axis=1)]
    pairs = {tuple(sorted((record.core[row], record.issued[row]) for row in pair)) for pair in rows}
    assert pairs <= faults.races
    # A call's latest use stands for its earlier ones, so every race has at least one side among those found.
    assert all(set(race) & {side for pair in pairs for side in pair} for race in faults.races)


@settings(max_examples=200)
@given(programs())
@pytest.mark.slow
def test_one_core_has_no_miss_and_no_false_alarm(source):
    compare(source, 1)


@settings(max_examples=80)
@given(programs(cores=2, works=3))
@pytest.mark.slow
def test_two_cores_have_no_miss_and_no_false_alarm(source):
    compare(source, 2)


@settings(max_examples=80)
@given(programs(broken=False, works=4))
@pytest.mark.slow
def test_following_the_help_leaves_no_fault(source):
    """A clean program then gives the same bytes under any schedule, and stays clean when its notes are followed."""
    source = follow(source, launch(source, 1).findings)
    run = launch(source, 1)
    assert set(kinds(run)) <= {"uninitialized"}
    for seed in range(3):
        assert launch(source, 1, schedule="random", seed=seed).outputs["x"].values.tobytes() == (
            run.outputs["x"].values.tobytes()
        )
    faults = judge(source, 1)
    assert not (faults.races or faults.overflow or faults.deadlock or faults.leak)


@pytest.mark.parametrize(("cores", "works"), [(1, 4), (2, 3)])
@settings(max_examples=80)
@given(data=st.data())
@pytest.mark.slow
def test_where_every_finding_has_edits_the_oracle_finds_nothing_after_them(cores, works, data):
    source = data.draw(programs(cores, works=works))
    findings = [finding for finding in launch(source, cores).findings if finding.kind in OF_ORDER]
    assert cores > 1 or all(finding.edits for finding in findings)
    if all(finding.edits for finding in findings):
        faults = judge(follow(source, findings), cores)
        # A hang may hide two cores that write the same bytes, which no sync is offered for.
        races = [
            race for race in faults.races if race[0][0] == race[1][0] or "deadlock" not in kinds(launch(source, cores))
        ]
        assert not (races or faults.overflow or faults.deadlock or faults.leak)

"""The notebooks teach a word before they use it, and each figure that they quote is the one that a run gives."""

import re
from itertools import pairwise
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from support import ROOT, kinds
from support.lessons import LESSONS, execute, prose

from npuviz import targets
from npuviz.api.run import debugger_of
from npuviz.course.traffic import working_cycles
from npuviz.debugger.views import sentence

# The lesson that teaches each word: the first in whose text, code or panels it appears.
TAUGHT = {
    1: ["kernel", "core", "launch", "pointer", "tile", "pipe", "flag", "finding", "cycle", "S", "ND", "MTE2", "V"],
    2: ["barrier", "alias"],
    3: ["race", "timeline", "critical path", "event"],
    4: ["deadlock", "flag-leak", "ping", "pong"],
    7: ["tiling", "valid"],
    8: ["ColMajor", "DN", "layout", "reduction"],
    9: ["L1", "L0C", "MTE1", "FIX", "NZ", "K"],
    11: ["mode", "subblock", "workspace", "mixed"],
    12: ["entry", "host wrapper", "stream"],
}


@pytest.mark.parametrize("lesson", TAUGHT)
def test_a_word_is_in_bold_in_the_first_lesson_that_uses_it(lesson):
    for word in TAUGHT[lesson]:
        assert re.search(rf"\*\*{word}s?\*\*", prose(LESSONS[lesson][0])), word
        for name, puzzle in (LESSONS[earlier] for earlier in range(1, lesson)):
            text = re.sub(r"Next: .*", "", prose(name)) + " ".join(puzzle.hints)
            assert not re.search(rf"\b{word}s?\b", text), (word, name)


def test_the_first_two_lessons_show_no_timeline():
    for name, puzzle in (LESSONS[1], LESSONS[2]):
        cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
        assert not [cell for cell in cells if cell.source.endswith("\nrun") or '"timeline"' in cell.source]
        assert puzzle.panels and "timeline" not in puzzle.panels


def test_links_between_notebooks_lead_somewhere():
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        for link in re.findall(r"\]\(([^)#]+)", prose(path.stem)):
            assert (path.parent / link).is_file(), (path.name, link)


def ran(shell, notebook):
    """Run a notebook up to its puzzle, and give its variables and its prose."""
    for cell in nbformat.read(ROOT / f"notebooks/{notebook}.ipynb", 4).cells:
        if "starter" in cell.metadata.get("tags", ()):
            break
        if cell.cell_type == "code":
            execute(shell, cell.source)
    return SimpleNamespace(**shell.user_ns), prose(notebook)


def cycles_of(run, op):
    """Give the time of an instruction, to the nearest 5 cycles."""
    step = run.timeline.isel(step=int(np.flatnonzero(run.timeline.op == op)[0]))
    return 5 * round((step.end - step.start).item() / 5)


def busy(run, pipe):
    return run.profile().cores.busy.sel(pipe=pipe).mean().item() / working_cycles(run)


FINDINGS = {1: [], 2: [], 3: ["race"], 4: ["deadlock"], 5: ["race"], 6: [], 7: [], 8: [], 9: [], 10: [], 11: []}


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.slow
def test_a_lessons_example_does_what_its_prose_says(shell, lesson):
    names, text = ran(shell, LESSONS[lesson][0])
    run = names.run
    assert kinds(run) == FINDINGS.get(lesson, [])
    assert not hasattr(names, "twin") or kinds(names.twin) == kinds(run)
    out = run.outputs["out"].values if "out" in run.outputs else None
    match lesson:
        case 1:
            assert f"\n{out[1, 0]:.0f}. The first stride" in text
            assert run.timeline.step.size == 4 and not names.twin.findings
        case 2:
            assert f"{out[0]:.0f} to {out[-1]:.0f}. A row" in text
        case 3:
            load, multiplication = cycles_of(run, "TLOAD"), cycles_of(run, "TMULS")
            assert f"about {load} cycles, and the multiplication about {multiplication}." in text
            assert (out == 1).all() and 1.7 < run.timeline.clock_mhz / 1000 < 2
        case 4:
            assert (out[:8] == names.x[:8]).all() and not out[8:].any()
        case 5:
            assert f"about {cycles_of(run, 'TLOAD')} cycles and a store about {cycles_of(run, 'TSTORE')}." in text
            assert (out == names.x).all() and (names.unlucky.outputs["out"] != names.x).any()
        case 6:
            one, two, three = (working_cycles(names.copy.launch(names.x, names.x * 0, count)) for count in (1, 2, 3))
            assert one > two and three == pytest.approx(two, rel=0.01)
        case 7:
            loads = run.timeline.core[run.timeline.op == "TLOAD"].values
            assert f"There are {loads.size} tiles" in text and list(np.flatnonzero(np.bincount(loads) == 2)) == [
                0,
                1,
                2,
            ]
            assert run.compare({"out": np.r_[names.x[:176], -1, -1, -1, -1]}).stores[0].core == 2
        case 8:
            assert out[:, 0] == pytest.approx([1 / 16] * 3 + [0], abs=1e-3)
        case 12:
            assert [finding.severity for finding in run.findings if finding.kind == "unwritten"] == ["note"]
            assert run.outputs["z"][31] and not run.outputs["z"][-8:].any()


@pytest.mark.slow
def test_the_start_notebook_leaves_its_first_debugger_at_what_the_text_describes(shell):
    names, _ = ran(shell, "start")
    focus = debugger_of(names.run).focus
    assert (focus.core, focus.tab, names.run.breakpoints) == (0, "pipes", ())
    assert re.search(r"MTE2 loads xs\[1\].*V adds xs\[0\].*MTE3 waits", sentence.text(focus))
    assert names.again.locals["t"] == 15 and not kinds(names.product)


@pytest.mark.slow
def test_the_vta_notebooks_figures(shell):
    names, text = ran(shell, "vta-double-buffering")
    assert f"compute, works for {busy(names.one, 'compute'):.0%}" in text
    assert f"With two it works for {busy(names.two, 'compute'):.0%}" in text
    assert f"stream takes {working_cycles(names.two) / working_cycles(names.one):.2f} times" in text
    assert f"and takes {working_cycles(names.double) / working_cycles(names.single):.2f} times" in text
    assert f"MTE2 is busy for {busy(names.single, 'MTE2'):.0%}" in text
    assert f"brings MTE2 to {busy(names.double, 'MTE2'):.0%}" in text


@pytest.mark.slow
def test_sorting_the_batch_evens_it_out(shell):
    names, _ = ran(shell, "variable-length-batch")
    assert not kinds(names.run) and names.by_length.profile().balance > names.run.profile().balance


@pytest.mark.slow
def test_the_tuning_notebook_meets_the_bottlenecks_that_it_tells_of(shell):
    names, text = ran(shell, "tuning-a-gemm")
    story = {"first": "MTE2", "large": "pipes that wait", "overlapped": "MTE2", "panels": "M (", "even": ""}
    story["more_bandwidth"] = "M ("
    profiles = {name: getattr(names, name).profile() for name in story}
    assert all(f"bottleneck is {words}" in profiles[name].bottleneck for name, words in story.items())
    assert all(after.cycles < before.cycles for before, after in pairwise(profiles.values()))
    assert f"about {profiles['first'].cycles / profiles['even'].cycles:.0f} times faster" in text
    short, long = (50 * round(cycles / 50) for cycles in (names.loads.busy / names.loads["count"]).values)
    assert f"About {short} cycles and {long}," in text
    expected = next(gain for gain in profiles["large"].gains if gain.obstacle == "buffers")
    assert f"expects {expected.share:.0%} from ping-pong" in text
    assert profiles["large"].cycles - profiles["overlapped"].cycles == pytest.approx(expected.cycles, rel=0.03)
    assert [busy(names.even, pipe) for pipe in ("M", "MTE2")] == pytest.approx([0.8, 0.8], abs=0.03)
    assert working_cycles(names.more_bandwidth) > 0.9 * working_cycles(names.even)
    timeline = names.panels.timeline
    assert sorted(np.bincount(timeline.core[timeline.op == "TSTORE"])) == [3] * 8 + [4] * 12

    times = names.results.microseconds.where(names.results.ok)
    assert times.min() > 0.95 * times.sel(ROWS=128, COLS=256)
    assert names.results.ok.sum() == 5 and not names.results.ok.sel(ROWS=256, COLS=256)

    usual, wider, real = (targets.by_name(chip) for chip in ("a2a3", names.wider, "910B4"))
    assert wider.costs.memory_gb_per_s == 2 * usual.costs.memory_gb_per_s
    assert wider.costs.cache_gb_per_s == 2 * usual.costs.cache_gb_per_s
    assert f"default chip has {usual.kinds['cube'].count} cube cores" in text
    cores, clocks = real.kinds["cube"].count, (real.costs.clock_mhz, usual.costs.clock_mhz)
    assert f"has {cores} cube cores, a clock of {clocks[0]:,.0f} MHz in place of {clocks[1]:,.0f}" in text
    assert f"{cores} cube cores (910B4" in repr(names.real.profile())

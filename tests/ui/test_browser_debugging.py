"""Stops, variables, provenance and memory over time, by mouse and keys in a real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect
from support import ROOT
from support.lab import ADD, click_at, expect_count

pytestmark = pytest.mark.xdist_group("browser")

DEBUGGED = (
    f"import sys; sys.path.insert(0, {str(ROOT / 'tests')!r})\nimport numpy as np\nfrom support.debugged import *\n"
)


def variables(debugger):
    return debugger.locator(".npuviz-locals")


@pytest.mark.parametrize("language", ["c++", "python"])
def test_stops_variables_and_provenance(lab, language):
    cells = (
        f"""{DEBUGGED}
x = np.ones((12, 64), "float16") * np.arange(12, dtype="float16")[:, None]
x[10, 3] = np.inf
run = add({language!r}, x, np.ones_like(x))
run""",
        "print(run.locals['t'], run.core, *run.breakpoints)",
        "wanted = x + 1\nwanted[6, 8:12] = 0\nrun.compare({'z': wanted})",
    )
    with lab.notebook(*cells, size=(980, 1300)) as book:
        book.run(0)
        debugger, keys = book.debugger(0), book.page.keyboard
        box, sentence, notice = (
            debugger.bounding_box(),
            debugger.get_by_role("status"),
            debugger.locator(".npuviz-tabs"),
        )
        expect(debugger.locator(".npuviz-as-keyword", has_text="for").first).to_have_css("color", "rgb(0, 128, 0)")

        line = debugger.locator(".npuviz-line", has_text="TADD(zs[s]")
        line.locator(".npuviz-number").click()
        expect(line.locator(".npuviz-number")).to_have_attribute("data-stop", "true")
        for t in (0, 4, 8, 1, 5, 9, 2):  # it stops on each of the three cores
            debugger.get_by_title("Run on to the next one").click()
            expect(variables(debugger)).to_contain_text(f"t = {t}")
        keys.press("Shift+C")
        expect(variables(debugger).locator(".npuviz-changed", has_text="t = 9")).to_be_visible()
        debugger.get_by_role("button", name="Play").click()
        expect(variables(debugger)).to_contain_text("t = 2")
        expect(notice).to_contain_text("Stopped at")
        expect(debugger.get_by_role("button", name="Play")).to_be_visible()

        click_at(debugger.locator(".npuviz-heat .npuviz-plot"), 0.5, 0.4)
        links = debugger.locator(".npuviz-links button")
        expect(links).to_have_text(
            [re.compile(text) for text in ("= 3.0TADD", "TLOAD", "TLOAD", r"^x\[2, ", r"^y\[2, ")]
        )
        links.nth(2).click()
        expect(sentence).to_contain_text("MTE2 has finished TLOAD")
        if language == "python":
            expect(debugger.locator(".npuviz-calls button")).to_have_text(
                [re.compile("fill"), re.compile("python_add")]
            )
            debugger.locator(".npuviz-calls button").first.click()
            expect(variables(debugger)).not_to_contain_text("blocks")
            expect(variables(debugger)).to_contain_text("start = 128")

        debugger.get_by_role("tab", name="Breakpoints (1)").click()
        debugger.get_by_title("Remove: ").click()
        debugger.get_by_title("Instruction", exact=True).select_option("TSTORE")
        debugger.get_by_title("Condition").fill("tt == 5")
        keys.press("Enter")
        expect(debugger.locator(".npuviz-error")).to_contain_text("`tt`, which is not among")
        debugger.get_by_title("Condition").fill("t == 5")
        debugger.get_by_role("button", name="Add breakpoint").click()
        debugger.get_by_title("Tile, element or bytes").fill("z[11, 0x3f]")
        keys.press("Enter")
        expect(debugger.locator(".npuviz-point")).to_have_count(2)
        debugger.get_by_title("(Home)").click()
        for words in ("TSTORE if t == 5", "writes to z[11, 63]"):
            keys.press("c")
            expect(notice).to_contain_text(f"Stopped at {words}")
        expect(book.run(1)).to_contain_text("11 2 TSTORE if t == 5 writes to z[11, 63]")
        debugger.get_by_role("tab", name="Pipes").click()
        for key, words in (("Shift+N", "infinity in xs[0][0, 3]"), ("n", "No later NaN"), ("Shift+W", "blocked wait")):
            keys.press(key)
            expect(notice).to_contain_text(words)

        expect(book.run(2)).to_contain_text("4 of 768 are wrong")
        expect(debugger.locator(".npuviz-compare")).to_contain_text("4 in z[6, 8:12]: core 1 from zs[0]")
        expect(sentence).to_contain_text("MTE3 has finished TSTORE")
        expect(variables(debugger)).to_contain_text("t = 6")
        assert debugger.bounding_box()["height"] == box["height"]
        assert book.problems == []


def test_memory_over_time_and_the_lenses(lab):
    cell = f"""{DEBUGGED}
a = (np.arange(128)[:, None] + np.arange(192) / 256).astype("float16")
run = gemm(a, np.ones((192, 128), "float16"))
run.seek(steps_where(run, op="TLOAD")[0] + 1)
run"""
    with lab.notebook(cell, size=(980, 1000)) as book:
        book.run(0)
        debugger = book.debugger(0)
        heat, plot = debugger.locator(".npuviz-heat"), debugger.locator(".npuviz-heat .npuviz-plot")
        readout = heat.locator("footer .npuviz-readout")

        def pointed(pattern):
            plot.hover()
            expect(readout).to_have_text(re.compile(pattern))
            return re.fullmatch(pattern, readout.inner_text()).groups()

        heat.get_by_title("Make this larger").click()
        heat.get_by_title("as it lies in memory").click()
        expect(heat).to_contain_text("a 16x16 box to a line")
        address, row, col, value = pointed(r"(0x\w+): \[(\d+), (\d+)\] = (.*)")
        row, col = int(row), int(col)
        assert int(address, 16) == 2 * (col // 16 * 128 * 16 + row * 16 + col % 16)
        assert float(value) == pytest.approx(row + col / 256, abs=0.04)
        heat.get_by_title("another type").select_option("uint8_t")
        assert int(pointed(r"0x\w+ = (\d+)")[0]) < 256

        heat.get_by_title("What to show").select_option("a")
        pointed(r"near .*largest of .*")
        plot.click()
        row, col, value = pointed(r"\[(\d+), (\d+)\] = (.*)")
        assert float(value) == pytest.approx(int(row) + int(col) / 256, abs=0.04)
        heat.get_by_title("What to show").select_option("L1")
        heat.get_by_title("what the last step changed").click()
        expect(readout).to_contain_text("TLOAD changed 8,192 of 8,192 in aL1[0]")

        debugger.get_by_role("tab", name="Memory over time").click()
        pane = debugger.locator(".npuviz-lifetimes")
        expect(pane.locator(".npuviz-choices button")).to_have_text(["L1", "L0A", "L0B", "L0C"])
        pane.get_by_role("button", name="L0C").click()
        expect(pane).to_contain_text("At most 64 KiB are live at once")
        click_at(pane.locator("canvas"), 0.96, 0.5)
        expect(debugger.get_by_role("status")).to_contain_text("M has finished TMATMUL_ACC")
        assert book.problems == []


def test_running_a_cell_again_frees_its_debugger(lab):
    cells = (
        ADD + "import gc, weakref, ipywidgets\nruns = []\nkept = add()\nkept",
        "run = add()\nruns.append(weakref.ref(run._record))\nrun",
        "kept",
        "gc.collect()\nprint(sum(run() is not None for run in runs), len(ipywidgets.widgets.widget._instances))",
    )
    with lab.notebook(*cells, size=(980, 2400)) as book:
        book.run(0)
        counts = []
        for times in (3, 3):
            for _ in range(times):
                book.run(1)
                book.run(2)
            printed = book.run(3).locator(".jp-OutputArea-output")
            expect(printed).to_contain_text(re.compile(r"\d+ \d+"))
            counts.append(printed.inner_text().split())
        assert counts[0] == counts[1] and int(counts[0][0]) <= 3  # IPython keeps three results in _, __ and ___
        for cell in range(3):
            book.debugger(cell).get_by_role("button", name="Step").click()
        expect_count(book.debugger(0), 2)
        expect_count(book.debugger(1), 1)
        assert book.problems == []

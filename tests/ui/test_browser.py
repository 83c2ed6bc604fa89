"""The debugger in a real JupyterLab, with every request to another host refused."""

import re

import pytest
from playwright.sync_api import expect
from support.lab import ADD, click_at, expect_count

pytestmark = pytest.mark.xdist_group("browser")


def test_clicking_through_the_debugger(lab):
    with lab.notebook(
        ADD + "run = add()\nrun", "print(run.core, int(run.timeline.core[run.position - 1]))", size=(980, 800)
    ) as book:
        book.run(0)
        debugger, page = book.debugger(0), book.page
        box = debugger.bounding_box()
        assert box["width"] <= 800 and box["height"] <= 630
        expect(book.cell(0).locator(".npuviz-still")).to_be_hidden()

        for _ in range(12):
            debugger.get_by_role("button", name="Step").click()
        debugger.get_by_role("button", name="Back").click()
        expect_count(debugger, 11)
        expect(debugger.get_by_role("status")).to_contain_text(
            "V adds xs[0] and ys[0] into zs[0], while MTE3 waits for V→MTE3 #0"
        )
        expect(debugger.locator(".npuviz-line.npuviz-waits")).to_contain_text("wait_flag(PIPE_V, PIPE_MTE3, s)")
        expect(debugger.locator(".npuviz-source-arrows path")).to_have_count(1)
        expect(debugger.locator(".npuviz-turns")).to_contain_text("ping: in usepong: filling")
        expect(debugger.locator(".npuviz-packets")).to_have_count(3)
        offset = debugger.locator(".npuviz-packets").first.evaluate("line => getComputedStyle(line).strokeDashoffset")
        expect(debugger.locator(".npuviz-packets").first).not_to_have_css("stroke-dashoffset", offset)
        assert debugger.bounding_box() == box

        debugger.get_by_role("button", name="xs[0]").click()
        expect(debugger.locator(".npuviz-heat header")).to_contain_text("xs[0]")
        debugger.locator(".npuviz-heat .npuviz-plot").hover()
        column, value = re.fullmatch(
            r"\[0, (\d+)\] = (.*)", debugger.locator(".npuviz-heat footer .npuviz-readout").inner_text()
        ).groups()
        assert float(value) == int(column) / 8

        for key, done in (("ArrowRight", 12), ("ArrowLeft", 11), ("x", 11), ("End", 56), ("Home", 0)):
            page.keyboard.press(key)
            expect_count(debugger, done)
        expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)  # `x` did not cut the cell
        click_at(debugger.locator(".noUi-base"), 0.5, 0.5)
        expect_count(debugger, 28)

        debugger.get_by_role("button", name="Play").click()
        expect(debugger.locator(".npuviz-count")).to_have_text(re.compile(r"^[345]\d / 56"))
        debugger.get_by_role("button", name="Pause").click()
        expect(debugger.get_by_role("button", name="Play")).to_be_visible()

        click_at(debugger.locator(".npuviz-strip canvas").last, 7.5 / 20, 0.5)
        expect(debugger.locator(".npuviz-focused")).to_have_text("7")
        click_at(debugger.locator(".npuviz-timeline .npuviz-plot"), 0.24, 0.15)
        expect(debugger.get_by_role("status")).to_contain_text("MTE2 has finished TLOAD at line 38")
        expect(book.run(1)).to_contain_text("7 7")
        assert book.problems == []


def test_views_follow_python_a_reload_and_the_theme_and_outlive_the_kernel(lab):
    cells = ADD + "run = add()\nrun", "run.panel('timeline')", "for _ in range(41): run.step()"
    with lab.notebook(*cells, size=(1000, 1500)) as book:
        for cell in range(2):
            book.run(cell)
            book.debugger(cell)
        book.run(2)
        expect_count(book.debugger(0), 41)
        position = book.debugger(0).locator(".npuviz-board").get_attribute("data-position")
        expect(book.debugger(1).locator(".npuviz-board")).to_have_attribute("data-position", position)

        book.command("docmanager:save")
        book.page.reload()
        book.wait_for_kernel()
        debugger = book.debugger(0)
        expect_count(debugger, 41)
        expect(debugger.locator(".npuviz-board")).to_have_attribute("data-position", position)
        debugger.get_by_role("button", name="Step").click()
        expect_count(debugger, 42)

        book.command("apputils:change-theme", theme="JupyterLab Dark")
        expect(debugger).to_have_css("background-color", "rgb(17, 17, 17)")
        book.command("apputils:change-theme", theme="JupyterLab Light")
        expect(debugger).to_have_css("background-color", "rgb(255, 255, 255)")

        lab.stop_kernels()
        book.page.reload()
        expect(book.cell(0).locator(".npuviz-still img")).to_be_visible()
        expect(book.cell(0)).to_contain_text("Run of add on 20 vector cores")
        assert book.problems == []


def test_a_faulty_run_opens_on_its_error_and_text_stays_text(lab):
    markup = "<img src=x onerror=window.ran=1>"
    cell = f"""
source = examples.path("pingpong_add.cpp").read_text().replace("set_flag(PIPE_MTE2, PIPE_V, s);", "// {markup}")
open("{markup}.cpp", "w").write(source)
add("{markup}.cpp")"""
    with lab.notebook(ADD + cell) as book:
        book.run(0)
        debugger = book.debugger(0)
        expect(debugger.get_by_role("status")).to_contain_text("Deadlock")
        expect(debugger.locator(".npuviz-open")).to_contain_text("error[deadlock]")
        expect(debugger.locator(".npuviz-files")).to_contain_text(markup)
        expect(debugger.locator(".npuviz-listing")).to_contain_text(f"// {markup}")
        assert debugger.locator("img").count() == 0 and book.page.evaluate("window.ran") is None
        assert book.problems == []


def test_a_click_on_a_race_marks_both_accesses(lab):
    cell = """
source = examples.path("pingpong_add.cpp").read_text().replace("wait_flag(PIPE_MTE3, PIPE_V, s);", "")
open("race.cpp", "w").write(source)
run = add("race.cpp")
run.seek(0)
run"""
    with lab.notebook(ADD + cell) as book:
        book.run(0)
        debugger = book.debugger(0)
        expect(debugger.locator(".npuviz-blamed")).to_have_count(0)
        debugger.get_by_role("button", name="1 error").click()
        expect(debugger.locator(".npuviz-blamed")).to_contain_text(["TADD", "TSTORE"])
        expect(debugger.get_by_role("status")).to_contain_text("V has finished TADD")
        debugger.get_by_role("button", name="line 49").click()
        expect(debugger.get_by_role("status")).to_contain_text("MTE3 has finished TSTORE")
        assert book.problems == []


def test_a_puzzle_and_a_playground(lab):
    cell = f"""{ADD}
from npuviz.course import flag_playground, puzzles
kernel = npuviz.load(examples.path("pingpong_add"), defines={{"TILE": 16}})"""
    cells = (
        cell,
        "flag_playground(kernel, x, x, x, 96)",
        "puzzles.cores.check(npuviz.kernel(lambda x, out, n: None))",
        "puzzles.cores.hint()",
    )
    with lab.notebook(*cells, "add().panel('chip')", size=(1000, 2400)) as book:
        switches, verdict, hints, _ = [book.run(number) for number in range(5)][1:]
        book.debugger(1, 1)
        switches.get_by_label("set_flag(PIPE_MTE2, PIPE_V, s)").uncheck()
        expect(switches).to_contain_text("error[deadlock]")
        expect(verdict).to_contain_text("Not yet")
        hints.get_by_text("Hint 1 of 3").click()
        expect(hints.get_by_text("Hint 2 of 3")).to_be_visible()
        expect(hints.get_by_text("Hint 3 of 3")).to_be_hidden()
        chip = book.debugger(4)
        for _ in range(6):
            chip.get_by_role("button", name="Step").click()
        expect(chip.locator(".npuviz-buffer.npuviz-lit")).to_have_text(["GMglobal memory", "UB192 KiB"])
        assert book.problems == []


def test_npuviz_lab_opens_the_start_notebook(lab):
    with lab.notebook() as book:
        book.command("notebook:run-all-cells")
        expect(book.page.locator('.npuviz-board[data-ready="true"]')).to_have_count(4, timeout=180_000)
        expect(book.page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
        assert book.page.locator(".npuviz-error").all_inner_texts() == [""] * 4
        assert book.problems == []

"""Room, edits, repairs and views that are no longer live, in a real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect
from support.lab import ADD, expect_count

pytestmark = pytest.mark.xdist_group("browser")

ATTENTION = """
import numpy as np, npuviz, shutil
from npuviz import examples
q, floats = np.random.default_rng(0).standard_normal((128, 64)).astype("float16"), np.zeros((128, 64), "float32")
kernel = npuviz.load(shutil.copy(examples.path("flash_attention"), "attention.cpp"))
def attend():
    return kernel.launch(q, q, q, floats, floats, q, floats, 128, block_dim=2)
"""
SIDE_BY_SIDE = "from ipywidgets import HBox\nHBox([run.panel('source'), run.panel('memory')])"


def size_of(debugger, pane):
    box = debugger.locator(f".npuviz-{pane}").bounding_box()
    return box["width"], box["height"]


def drag(grip, across, down):
    box, mouse = grip.bounding_box(), grip.page.mouse
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + across, y + down, steps=2)
    mouse.up()


def expect_at(debugger, words):
    expect(debugger.locator(".npuviz-line.npuviz-done")).to_contain_text(words)


def expect_only_a_still(cell, words):
    expect(cell.locator(".npuviz-still").first).to_be_visible()
    expect(cell.locator(".npuviz-still").first).to_contain_text(words)
    expect(cell.get_by_text("Run the cell to get the live view")).to_be_visible()
    expect(cell.locator(".jp-OutputArea-child").last).to_be_hidden()


def test_filling_the_window_dragging_searching_and_moving_by_line(lab):
    with lab.notebook(ATTENTION, "attend()", size=(1280, 800)) as book:
        book.run(0)
        book.run(1)
        debugger, keys = book.debugger(1), book.page.keyboard
        inline, notebook = debugger.bounding_box(), book.page.locator(".jp-WindowedPanel-outer").bounding_box()
        assert book.cell(1).bounding_box()["height"] <= notebook["height"]

        debugger.get_by_title("Fill the window").click()
        assert debugger.bounding_box() == {"x": 0, "y": 0, "width": 1280, "height": 800}
        (width, height), lower = size_of(debugger, "listing"), size_of(debugger, "lower")[1]
        assert height > 550
        drag(debugger.locator(".npuviz-side > .npuviz-grip"), 100, 0)
        drag(debugger.locator(".npuviz-tabs > .npuviz-grip"), 0, 40)
        dragged = pytest.approx((width + 100, lower - 40), abs=1)
        assert (size_of(debugger, "listing")[0], size_of(debugger, "lower")[1]) == dragged

        keys.press("/")
        keys.type("multiply(queries")
        expect(debugger.locator('[data-match="true"]')).to_be_in_viewport()
        debugger.get_by_title("Run to this line").click()
        expect_at(debugger, "multiply(queries")
        keys.press("i")
        expect_at(debugger, "hand_over(PIPE_MTE2, PIPE_MTE1)")
        debugger.get_by_title("Step over").click()
        expect_at(debugger, "TMOV")
        keys.press("Shift+U")
        expect_at(debugger, "multiply(queries")

        menu = debugger.locator(".npuviz-controls select").last
        menu.focus()
        menu.select_option(label="core 1: vector 0")
        expect(debugger.locator(".npuviz-focused")).to_have_text("1")
        done = int(debugger.locator(".npuviz-count").inner_text().split()[0])
        keys.press("ArrowRight")
        expect(debugger.locator(".npuviz-count")).to_have_text(re.compile(f"^{done + 1} /"))

        keys.press("Escape")
        assert [debugger.bounding_box()[side] for side in ("width", "height")] == [inline["width"], inline["height"]]
        debugger.get_by_role("tab", name="Breakpoints").click()
        debugger.get_by_title("Line, or file:line").fill("9999")
        keys.press("Enter")
        expect(debugger.locator(".npuviz-stops .npuviz-form + * > .npuviz-error")).to_contain_text("line 9999")

        book.run(1)
        debugger = book.debugger(1)
        debugger.get_by_title("Fill the window").click()
        assert (size_of(debugger, "listing")[0], size_of(debugger, "lower")[1]) == dragged
        assert book.problems == []


def test_panels_in_a_box_come_back_after_a_reload_and_say_when_they_are_replaced(lab):
    cells = (
        ADD,
        "run = add()",
        SIDE_BY_SIDE,
        "run.panel('memory')",
        "other = add()\nleft, right = other.panel('source'), other.panel('memory')",
        "HBox([left, right])",
        "box = HBox()\nbox",
        "box.children = [add().panel('source')]",
    )
    with lab.notebook(*cells, size=(1200, 2600)) as book:
        for cell in (0, 1, 2, 2, 3, 4, 5, 6, 7):
            book.run(cell)
        book.debugger(6)
        expect(book.page.locator(".npuviz-remark")).to_have_count(0)

        book.run(1)
        for cell in (2, 3):
            expect(book.debugger(cell).locator(".npuviz-remark")).to_have_text(
                re.compile(r"earlier run: add from \d\d:\d\d:\d\d.* replaced when cell \[10\] changed run\.")
            )
        book.run(3)
        expect(book.debugger(3).locator(".npuviz-remark")).to_have_count(0)

        book.run(4)
        expect(book.debugger(5)).to_contain_text("TADD(zs[s]")
        expect(book.debugger(5, 1).locator(".npuviz-remark")).to_contain_text("replaced")

        # A box that was given its panel after it was displayed is unknown to npuviz.
        book.page.evaluate("jupyterapp.shell.currentWidget.content.widgets[7].model.sharedModel.setSource('pass')")
        book.run(7)
        expect(book.cell(6)).to_contain_text("This panel showed add from")

        book.command("docmanager:save")
        book.page.reload()
        book.wait_for_kernel()
        for cell, number in ((2, 0), (2, 1), (3, 0), (5, 0), (5, 1)):
            expect(book.debugger(cell, number)).to_be_visible()
        expect(book.page.get_by_text("Loading widget")).to_have_count(0)
        assert book.problems == []


def test_views_turn_into_still_pictures_when_the_kernel_goes(lab):
    cells = ADD + "run = add()\nrun", "run.panel('memory')", SIDE_BY_SIDE
    stills = "Run of add on 20 vector cores", "xs[0]: unwritten", "set_flag("
    with lab.notebook(*cells, size=(1200, 2000)) as book:

        def run_all():
            for cell in range(3):
                book.run(cell)
                expect(book.debugger(cell)).to_be_visible()
                expect(book.cell(cell).locator(".npuviz-still").first).to_be_hidden()

        def expect_stills():
            for cell, words in enumerate(stills):
                expect_only_a_still(book.cell(cell), words)

        run_all()
        book.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect_stills()

        book.wait_for_kernel()
        run_all()
        book.debugger(0).get_by_role("button", name="Step", exact=True).click()
        expect_count(book.debugger(0), 1)
        book.command("docmanager:save")
        book.debugger(0).get_by_title("Fill the window").click()
        book.command("notebook:shutdown-kernel")
        expect_stills()
        expect(book.page.locator(":popover-open")).to_have_count(0)

        book.page.reload()
        expect(book.page.get_by_text("model not found")).to_have_count(3)
        expect_stills()
        assert book.problems == []


def test_editing_a_line_and_running_again_from_the_same_place(lab):
    cells = ATTENTION + "run = attend()\nrun", "run.panel('memory')", "attend();", "kernel.reload()\nattend();"
    with lab.notebook(*cells, size=(1280, 1500)) as book:
        book.run(0)
        book.run(1)
        debugger, keys, path = book.debugger(0), book.page.keyboard, lab.folder / "attention.cpp"
        original, editor = path.read_text(), debugger.get_by_label("The source")
        line = debugger.locator(".npuviz-line", has_text="TEXP(s, s)")
        line.locator(".npuviz-number").click()
        keys.press("End")
        keys.press("Shift+C")
        expect(debugger.locator(".npuviz-locals")).to_contain_text("at = 64")
        core, number = debugger.locator(".npuviz-focused").inner_text(), line.locator(".npuviz-number").inner_text()

        debugger.get_by_role("button", name="Edit").click()
        edited = "// two more\n// lines\n" + original.replace("0.125f", "0.25f")
        editor.fill(edited.replace("TEXP(s, s)", "TEXP(s, oops)"))
        keys.press("Control+s")
        expect(debugger.locator(".npuviz-editor .npuviz-error")).to_contain_text("oops")
        assert "oops" in editor.input_value() and path.read_text() == original

        editor.fill(edited)
        keys.press("Control+Enter")
        expect(debugger.locator(".npuviz-tabs")).to_contain_text("This is the same place")
        expect_at(debugger, "TEXP(s, s)")
        expect(line.locator('[data-stop="true"]')).to_have_text(str(int(number) + 2))
        expect(debugger.locator(".npuviz-locals")).to_contain_text("at = 64")
        expect(debugger.locator(".npuviz-focused")).to_have_text(core)
        expect(book.debugger(1).locator(".npuviz-remark")).to_contain_text("not saved")
        assert path.read_text() == original

        debugger.get_by_role("button", name="Save", exact=True).click()
        expect(debugger.locator(".npuviz-remark")).to_contain_text("kernel.reload()")
        assert path.read_text() == edited
        expect(book.run(2)).to_contain_text("this launch runs the old text")
        book.run(3)
        book.wait_for_kernel()
        expect(book.cell(3).locator(".jp-OutputArea-output")).to_have_count(0)

        path.write_text("// from an editor\n" + edited)
        book.page.mouse.move(0, 0)
        debugger.locator(".npuviz-sentence").hover()
        expect(debugger.locator(".npuviz-remark")).to_contain_text("attention.cpp has changed on disk")
        debugger.get_by_role("button", name="Reload and run").click()
        expect(line.locator('[data-stop="true"]')).to_have_text(str(int(number) + 3))
        expect_at(debugger, "TEXP(s, s)")
        assert book.problems == []


def test_fix_shows_a_diff_and_a_clean_run_that_can_be_opened_and_saved(lab):
    cell = """
source = examples.path("pingpong_add").read_text()
open("broken.cpp", "w").write(source.replace("    wait_flag(PIPE_MTE2, PIPE_V, s);\\n", ""))
add("broken.cpp")"""
    with lab.notebook(ADD + cell, size=(1280, 800)) as book:
        book.run(0)
        debugger, path = book.debugger(0), lab.folder / "broken.cpp"
        for pane in ("open", "heat"):
            expect(debugger.locator(f".npuviz-{pane}")).to_be_visible()
        debugger.get_by_role("button", name="Fix").click()
        repair = debugger.locator(".npuviz-repair")
        expect(repair.locator(".npuviz-added")).to_have_text([re.compile(r"wait_flag\(PIPE_MTE2, PIPE_V, s\)")])
        expect(repair).to_contain_text("holds for these arguments")
        expect(repair.locator(".npuviz-proof")).to_contain_text("no findings")
        expect(repair.locator(".npuviz-proof canvas").first).to_be_visible()

        repair.get_by_role("button", name="Open this run").click()
        expect(debugger.get_by_role("button", name="0 errors")).to_be_visible()
        assert "wait_flag(PIPE_MTE2, PIPE_V, s)" not in path.read_text()
        debugger.get_by_role("button", name="Save", exact=True).click()
        expect(debugger.locator(".npuviz-remark")).to_contain_text("kernel.reload()")
        assert "wait_flag(PIPE_MTE2, PIPE_V, s)" in path.read_text()
        assert book.problems == []

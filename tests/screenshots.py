"""Remakes the manual's screenshots in a real JupyterLab. Name some of `parts`, below, for only those."""

import io
import re
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect
from support import ROOT
from support.lab import click_at, expect_count, running_lab

SETUP = """
import numpy as np, npuviz
from npuviz import examples
rng = np.random.default_rng(0)
x, y = rng.standard_normal((2, 20 * 4 * 4096)).astype("float16")
a, b = rng.standard_normal((2, 768, 768)).astype("float16")
add, queues, gemm = (npuviz.load(examples.path(name)) for name in ("pingpong_add", "queue_add", "double_buffered_gemm"))
def after(run, steps, core=3):
    for _ in range(steps):
        run.step(core=core)
    return run
"""
LAUNCHES = """
import pathlib, re
source = examples.path("pingpong_add").read_text().replace("void add(", "void accumulate(")
pathlib.Path("accumulate.cpp").write_text(re.sub(r".*PIPE_MTE2, PIPE_V.*\\n", "", source))
accumulate, device = npuviz.load("accumulate.cpp"), npuviz.Device("910B4")
x, y, z = map(device.array, (x, y, x * 0))
for blocks in (20, 10, 4):
    queues.launch(x, y, z, x.size, block_dim=blocks)
    accumulate.launch(x, z, y, x.size, block_dim=blocks)
"""
ATTENTION = """
q, k, v = rng.standard_normal((3, 192, 64)).astype("float16")
written = [np.zeros((192, 64), dtype) for dtype in ("float32", "float32", "float16", "float32")]
def attend(path):
    return npuviz.load(path).launch(q, k, v, *written, 192, block_dim=3)
"""
WITHOUT_A_WAIT = """
import pathlib
source = examples.path("pingpong_add").read_text().replace("    wait_flag(PIPE_MTE2, PIPE_V, s);\\n", "")
pathlib.Path("my_add.cpp").write_text(source)
npuviz.load("my_add.cpp").launch(x, y, x * 0, x.size, block_dim=20)
"""
ONE_BUFFER = """
import pathlib
pathlib.Path("my_add.cpp").write_text(examples.path("pingpong_add").read_text())
npuviz.load("my_add.cpp", defines={"SLOTS": 1}).launch(x, y, x * 0, x.size, block_dim=4).profile()
"""
OVERVIEWS = {
    "debugger": ("Light", "after(add.launch(x, y, x * 0, x.size, block_dim=20), 35)"),
    "queues": ("Light", "after(queues.launch(x, y, x * 0, x.size, block_dim=20), 31)"),
    "gemm": ("Dark", "after(gemm.launch(a, b, a.astype('f4'), 768, 768, 768, block_dim=12), 219)"),
}

# In the order of the tutorial's numbered list.
NUMBERED_PANELS = ("sentence", "source", "cards", "heat", "timeline", "tiling")
ADD_NUMBER = """(panel, number) => {
  const box = panel.getBoundingClientRect();
  const badge = Object.assign(document.createElement("div"), { className: "panel-number", textContent: number });
  const top = number === 1 ? box.bottom - 22 : box.top + 1;  // the sentence fills its first line
  badge.style.cssText = `position: fixed; z-index: 1000; left: ${box.left + box.width * 0.74}px; top: ${top}px;
    width: 20px; border-radius: 50%; background: #c00; color: #fff; font: bold 14px/20px sans-serif;
    text-align: center`;
  document.body.append(badge);
}"""
REMOVE_NUMBERS = "document.querySelectorAll('.panel-number').forEach((badge) => badge.remove())"


def save(element, name, top_share=1):
    """Save an element's picture with a palette of 256 colours, which makes the file much smaller."""
    element.page.mouse.move(0, 0)
    element.page.wait_for_timeout(2000)
    picture = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    picture = picture.crop((0, 0, picture.width, round(picture.height * top_share)))
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(ROOT / f"docs/images/{name}.png", optimize=True)


def overview(lab):
    with lab.notebook(SETUP, *(code for _, code in OVERVIEWS.values()), scale=1.5) as book:
        book.run(0)
        for cell, (name, (theme, _)) in enumerate(OVERVIEWS.items(), 1):
            book.command("apputils:change-theme", theme=f"JupyterLab {theme}")
            book.wait_for_kernel()
            book.run(cell)
            save(book.debugger(cell), name)


def launches(lab):
    with lab.notebook(SETUP + LAUNCHES, "device", size=(1000, 1200), scale=1.25) as book:
        book.run(0)
        book.run(1)
        book.debugger(1)
        save(book.cell(1).locator(".jp-OutputArea-output").last, "launches")


def workbench(lab):
    with lab.notebook(
        SETUP + ATTENTION, "after(attend(examples.path('flash_attention')), 60, core=1)", size=(1280, 800)
    ) as book:
        book.run(0)
        book.run(1)
        book.debugger(1).get_by_title("Fill the window").click()
        save(book.debugger(1), "filled")
    with lab.notebook(SETUP + WITHOUT_A_WAIT, scale=1.25) as book:
        book.run(0)
        debugger = book.debugger(0)
        debugger.get_by_role("button", name="Fix").click()
        debugger.get_by_role("button", name="Open this run").wait_for()
        save(debugger, "repair")


def small_floats(lab):
    cells = re.findall(r"```python\n(.*?)\n```", (ROOT / "docs/small-floats.md").read_text(encoding="utf-8"), re.DOTALL)
    with lab.notebook("\n".join([*cells, "run.seek(4)", "run"]), scale=1.25) as book:
        book.run(0)
        debugger = book.debugger(0)
        debugger.locator(".npuviz-cards").get_by_text("elements").first.click()
        save(debugger, "small-floats", 0.7)


def profile(lab):
    """Also follow a gain's link, which must open the kernel at that line."""
    with lab.notebook(SETUP + ONE_BUFFER, size=(1000, 1200), scale=1.25) as book:
        book.run(0)
        view = book.cell(0).locator(".npuviz-profile")
        save(view, "profile")
        link = view.get_by_role("link").last
        line = link.inner_text().rpartition(":")[2]
        link.click()
        expect(book.page.get_by_text(re.compile(rf"Ln {line}, Col"))).to_be_visible()


def step_between(debugger, start, end):
    for done in range(start + 1, end + 1):
        debugger.get_by_role("button", name="Step", exact=True).click()
        expect_count(debugger, done)


def tutorial(lab):
    """Follow the tutorial as its reader does: run its own cells, and press the buttons that it names."""
    cells = re.findall(r"```python\n(.*?)\n```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
    launch, show_run, move, break_flag, show_broken, compare, why, mend = range(len(cells))
    with lab.notebook(*cells, scale=1.25) as book:
        book.run(launch)
        book.run(show_run)
        debugger = book.debugger(show_run)
        step_between(debugger, 0, 11)
        debugger.scroll_into_view_if_needed()
        for number, panel in enumerate(NUMBERED_PANELS, 1):
            debugger.locator(f".npuviz-{panel}").evaluate(ADD_NUMBER, number)
        save(debugger, "tutorial-panels")
        book.page.evaluate(REMOVE_NUMBERS)

        step_between(debugger, 11, 12)
        debugger.get_by_role("button", name="Back", exact=True).click()
        expect_count(debugger, 11)
        book.run(move)
        book.wait_for_kernel()
        expect_count(debugger, 11)
        step_between(debugger, 11, 23)
        save(debugger.locator(".npuviz-cards"), "tutorial-ping-pong")
        save(debugger.locator(".npuviz-timeline"), "tutorial-timeline")
        save(debugger.locator(".npuviz-tiling"), "tutorial-tiling")
        click_at(debugger.locator(".npuviz-tiling canvas").first, 0.6, 0.5)
        expect(debugger.locator("select").filter(has_text="core 2").locator("option:checked")).to_have_text("core 2")

        book.run(break_flag)
        book.run(show_broken)
        save(book.debugger(show_broken), "tutorial-finding")

        book.run(compare)
        book.run(why)
        save(book.debugger(why).locator(".npuviz-why"), "tutorial-why", top_share=0.6)

        book.run(mend)
        book.wait_for_kernel()
        expect(book.page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)


if __name__ == "__main__":
    # The overview comes last, because it leaves the theme dark.
    parts = {
        "tutorial": tutorial,
        "launches": launches,
        "workbench": workbench,
        "small_floats": small_floats,
        "profile": profile,
        "overview": overview,
    }
    with tempfile.TemporaryDirectory() as home, running_lab(Path(home)) as lab:
        for name in sys.argv[1:] or parts:
            parts[name](lab)

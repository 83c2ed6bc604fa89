"""From a click to the end of the frame that shows its effect, by the page's own clock, with the window filled."""

import tempfile
from pathlib import Path
from statistics import median

from support import ROOT
from support.lab import running_lab

from benchmarks import workloads
from benchmarks.measuring import Row

_ROUNDS, _CLICKS = 3, 7
_BARE = """
import ipywidgets
button, label = ipywidgets.Button(description="Bare"), ipywidgets.Label("0")
button.on_click(lambda _: setattr(label, "value", str(int(label.value) + 1)))
ipywidgets.HBox([button, label])
"""
_DEBUGGER = """
import sys; sys.path.insert(0, {tests!r})
from benchmarks import workloads
run = workloads.{workload}().launch()
run.seek(run._record.steps // 4)
run
"""
_CLICK_TO_PAINT = """async (button, shown) => {
  await new Promise(done => setTimeout(done, 150 + 17 * Math.random()));
  const state = () => shown.dataset.position ?? shown.textContent, before = state(), start = performance.now();
  await new Promise(done => {
    const observer = new MutationObserver(() => state() !== before && done(observer.disconnect()));
    observer.observe(shown, {attributes: true, childList: true, characterData: true, subtree: true});
    button.click();
  });
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""


def _clicks(holder, label, shown):
    button, handle = holder.get_by_role("button", name=label, exact=True), holder.locator(shown).element_handle()
    return [button.evaluate(_CLICK_TO_PAINT, handle) for _ in range(_CLICKS)]


def _seconds(book):
    """The buttons take turns, so that a change in the machine's load falls on them all."""
    bare, _, debugger = book.run(0), book.run(1), book.debugger(1)
    seconds = {label: [] for label in ("Bare", "Step", "Back", "over ▸")}
    for _ in range(_ROUNDS):
        seconds["Bare"] += _clicks(bare, "Bare", ".widget-label")
        debugger.get_by_title("Fill the window").click()
        for label in list(seconds)[1:]:
            seconds[label] += _clicks(debugger, label, ".npuviz-board")
        book.page.keyboard.press("Escape")
    return {label.split()[0].title(): median(times) for label, times in seconds.items()}


def rows():
    runs = {workloads.reference_source()[0]: "reference", "a million steps": "small_tiles"}
    with tempfile.TemporaryDirectory() as home, running_lab(Path(home)) as lab:
        for name, workload in runs.items():
            cell = _DEBUGGER.format(tests=str(ROOT / "tests"), workload=workload)
            with lab.notebook(_BARE, cell, size=(1920, 1080)) as book:
                seconds = _seconds(book)
            for label in list(seconds)[1:]:
                yield Row(f"Click to paint, {label}: {name}", seconds[label], "a bare button", seconds["Bare"], 3)

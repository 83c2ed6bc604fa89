"""From a click to the end of the frame that shows its effect, by the page's own clock."""

import tempfile
from pathlib import Path
from statistics import median

from support import ROOT
from support.lab import running_lab

from benchmarks import workloads
from benchmarks.measuring import Row

_CLICKS = 21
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


def _click_to_paint(button, shown):
    handle = shown.element_handle()
    return median(button.evaluate(_CLICK_TO_PAINT, handle) for _ in range(_CLICKS))


def rows():
    runs = {workloads.reference_source()[0]: "reference", "a million steps": "small_tiles"}
    with tempfile.TemporaryDirectory() as home, running_lab(Path(home)) as lab:
        for name, workload in runs.items():
            cell = _DEBUGGER.format(tests=str(ROOT / "tests"), workload=workload)
            with lab.notebook(_BARE, cell, size=(1000, 1200)) as book:
                bare = book.run(0)
                baseline = _click_to_paint(bare.get_by_role("button", name="Bare"), bare.locator(".widget-label"))
                book.run(1)
                debugger = book.debugger(1)
                for label in ("Step", "Back"):
                    button = debugger.get_by_role("button", name=label, exact=False).first
                    seconds = _click_to_paint(button, debugger.locator(".npuviz-board"))
                    yield Row(f"Click to paint, {label}: {name}", seconds, "a bare button", baseline, 3)

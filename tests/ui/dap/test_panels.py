"""The page that an editor shows beside the code, with this test carrying its messages."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect
from support import debugged

from npuviz.api.run import debugger_of
from npuviz.debugger.commands.moves import RunToLine
from npuviz.ui.dap import panels

pytestmark = pytest.mark.xdist_group("browser")
EDITOR = "window.sent = []; window.acquireVsCodeApi = () => ({ postMessage: (message) => sent.push(message) })"


def test_both_panels_fit_follow_the_run_and_send_clicks(browser, tmp_path):
    debugger, problems = debugger_of(debugged.add("python")), []
    shown = panels.Panels(debugger)
    (tmp_path / "page.html").write_text(panels.page(), "utf-8")
    with browser.new_context(viewport={"width": 520, "height": 760}, offline=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.add_init_script(EDITOR)
        page.goto((tmp_path / "page.html").as_uri())

        def deliver():
            page.evaluate(
                "text => postMessage(JSON.parse(text), '*')", json.dumps(shown.changes(), default=np.generic.item)
            )

        assert page.evaluate("sent") == [{"action": "open"}]
        deliver()
        expect(page.locator('[data-ready="true"]')).to_have_count(2)
        lines = next(iter(debugger.focus.record.launch.sources.values())).split("\n")
        debugger.apply(RunToLine(0, 1 + next(at for at, line in enumerate(lines) if "pto.TADD" in line)))
        deliver()
        expect(page.get_by_role("status")).to_contain_text("finished TADD")
        assert page.evaluate("document.documentElement.scrollHeight") <= 760
        page.locator(".npuviz-card").first.click()
        shown.receive(page.evaluate("sent.at(-1)"))
        assert debugger.focus.tile is not None
    assert problems == []

"""The list of launches in a real JupyterLab, and as `npuviz view` serves it."""

import threading

import pytest
from playwright.sync_api import expect
from support import ROOT
from support.launches import SAVED

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.launch_list import LaunchList
from npuviz.debugger.listing import Listing
from npuviz.formats import saved
from npuviz.formats.launch_index import LaunchIndex
from npuviz.ui.web.server import Server

pytestmark = pytest.mark.xdist_group("browser")
DEVICE = f"""
import sys
sys.path.append({str(ROOT / "tests")!r})
from support.launches import device_after
device_after("", "race", "race")
"""
MARKUP = "<img src=x><b>bold</b>"


def click_through(place):
    """Launch 0 is right, and the next two race."""
    rows, finding = place.locator("button.npuviz-launch"), place.locator(".npuviz-finding.npuviz-open")
    expect(rows.nth(1)).to_have_attribute("aria-current", "true")
    expect(finding).to_contain_text("error[race]")
    rows.first.click()
    expect(place.locator(".npuviz-count")).to_contain_text("0 / ")
    expect(finding).to_have_count(0)
    place.get_by_role("button", name="Step", exact=True).click()
    expect(place.locator(".npuviz-count")).to_contain_text("1 / ")
    place.locator(".npuviz-cause .npuviz-finding-head").first.click()
    expect(finding).to_contain_text("error[race]")
    place.get_by_role("button", name="launch 1 and 1 more").first.click()
    expect(rows).to_have_count(2)
    expect(place.locator(".npuviz-whole")).to_have_count(1)


def test_a_click_opens_a_launch_on_both_screens(lab):
    with lab.notebook(DEVICE) as book:
        click_through(book.run(0))
        expect(book.cell(0).locator(".npuviz-still")).to_be_hidden()
        assert book.problems == []

    index = LaunchIndex(SAVED)
    listing = Listing(MARKUP, index.launches, [index.host_findings[0]._replace(message=MARKUP)])
    shown = LaunchList(listing, lambda number: Debugger(*index.load(number, saved.MAX_BYTES)))
    shown.start()
    with Server(shown, 0) as server, lab.browser.new_context() as context:
        threading.Thread(target=server.serve_forever).start()
        try:
            page, problems = context.new_page(), []
            page.on("pageerror", lambda error: problems.append(error.stack))
            page.goto(server.url)
            click_through(page)
            expect(page.locator(".npuviz-cause").last).to_contain_text(MARKUP)
            assert problems == [] and page.locator("nav img").count() == 0
        finally:
            server.shutdown()

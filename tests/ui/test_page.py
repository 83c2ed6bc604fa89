"""The recorded page from file:// with no network, and the served one, in Chromium."""

import random
import re
import threading
import warnings
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect
from support import KERNELS, debugged, reference_kernel
from support.lab import click_at
from support.saved import pingpong, reopened
from support.vta import layer

import npuviz
from npuviz import vta
from npuviz.ui.web.server import Server

pytestmark = pytest.mark.xdist_group("browser")


@contextmanager
def visiting(browser, url):
    """Open a page, and insist that it asks for nothing else and logs no error."""
    problems = []
    with browser.new_context(viewport={"width": 1000, "height": 800}, offline=url.startswith("file:")) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda asked: asked.url.startswith((url, "blob:", "data:")) or problems.append(asked.url))
        page.goto(url)
        page.locator('[data-ready="true"]').wait_for()
        yield page
    assert problems == []


def recorded(browser, run, folder, **options):
    run.to_html(folder / "a page.html", **options)
    return visiting(browser, (folder / "a page.html").as_uri())


@contextmanager
def served(browser, run):
    with Server(run._debugger, 0) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            with visiting(browser, server.url) as page:
                yield page
        finally:
            server.shutdown()


def place(page):
    return int(page.locator(".npuviz-board").get_attribute("data-position")), int(
        page.get_by_title("(Up, Down)").input_value()
    )


def notice(page):
    return page.locator(".npuviz-tabs .npuviz-readout")


def value_under_the_pointer(page):
    page.locator(".npuviz-heat .npuviz-plot").hover()
    row, col, value = re.fullmatch(
        r"\[(\d+), (\d+)\] = (.*)", page.locator(".npuviz-heat footer .npuviz-readout").inner_text()
    ).groups()
    return int(row), int(col), float(value)


def test_the_reference_kernels_page_is_small_and_has_every_core(browser, tmp_path, rng):
    x, y = rng.standard_normal((2, 20, 2048)).astype("float16")
    run = npuviz.load(reference_kernel()).launch(x, y, np.zeros_like(x), x.size, block_dim=20)
    with recorded(browser, run, tmp_path) as page:
        assert (tmp_path / "a page.html").stat().st_size < 5_000_000 and not page.locator(".npuviz-holds").count()
        page.keyboard.press("End")
        for core in range(20):
            assert place(page) == (1120, core)
            if core % 9 == 1:
                _, col, value = value_under_the_pointer(page)
                assert value == (x + y)[core, 1536 + col]
            page.keyboard.press("ArrowDown")


def test_the_toolbar_of_a_recorded_page(browser, tmp_path):
    run = debugged.add("python")
    x, steps = run.gm["x"].values, np.flatnonzero(run.timeline.core == 1)
    with recorded(browser, run, tmp_path) as page:
        page.get_by_title("(Up, Down)").select_option("1")
        for name in ("Step", "Step", "Step", "Back"):
            page.get_by_role("button", name=name, exact=True).click()
        assert place(page) == (steps[1] + 1, 1)
        page.get_by_role("slider").fill("15")
        assert place(page) == (steps[14] + 1, 1)
        expect(page.locator(".npuviz-source")).to_contain_text("t = 5")

        page.get_by_role("button", name="xs[0]").click()
        _, col, value = value_under_the_pointer(page)
        assert value == x[4, col]
        page.locator(".npuviz-heat .npuviz-plot").click()
        expect(notice(page)).to_contain_text("Tracing a value needs Python")
        page.get_by_title("What to show").select_option("z")
        row, col, value = value_under_the_pointer(page)
        assert value == (x + x[::-1] * 3)[row, col]

        page.get_by_title("one pipe's").select_option("V")
        page.locator(".npuviz-line", has_text="pto.TADD").locator(".npuviz-number").click()
        page.get_by_role("button", name="Play").click()
        expect(notice(page)).to_contain_text("Stopped at debugged.py:")
        assert run.timeline.op[place(page)[0] - 1] == "TADD"
        expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert (run.position, run.core, run.breakpoints) == (0, 0, ())


def test_every_control_that_is_on_show_does_something(browser, tmp_path):
    run = debugged.add("python")
    run.seek(40)
    with recorded(browser, run, tmp_path) as page:
        for tab in page.get_by_role("tab").all():
            tab.click()
            for control in page.locator(".npuviz-board button:visible:not([role=tab])").element_handles():
                control.dispatch_event("click")
                assert "That needs Python" not in notice(page).inner_text(), control.inner_text()


_SHOWN = """() => [
  ...["count", "sentence", "listing", "cards", "heat footer", "lens .npuviz-readout", "tabs .npuviz-readout", "error"]
    .map((part) => document.querySelector(`.npuviz-${part}`).textContent),
  document.querySelector(".npuviz-board").dataset.position,
  document.querySelector(".npuviz-pinned")?.title,
]"""


def test_a_recorded_page_answers_as_python_does(browser, tmp_path):
    x = np.arange(12 * 64).astype("float16")
    x[[70, 400, 700]] = np.nan, np.inf, np.nan
    run, chance = debugged.add("cpp", x, np.ones_like(x)), random.Random(0)
    keys = ["ArrowRight", "ArrowLeft", "Shift+ArrowRight", "Shift+ArrowLeft", *"wWcCnN"] * 3 + ["Home", "End"]
    with recorded(browser, run, tmp_path) as offline, served(browser, reopened(run, tmp_path)) as live:

        def on_both(do):
            do(offline)
            with live.expect_response(lambda response: response.request.method == "POST") as answer:
                do(live)
            answer.value.finished()

        for turn in range(48):
            key, line, card = chance.choice(keys), chance.randrange(25, 58), chance.randrange(6)
            if turn % 15 == 3:
                on_both(lambda page, line=line: page.locator(".npuviz-number").nth(line).dispatch_event("click"))
            elif turn % 10 == 5:
                on_both(lambda page, card=card: page.locator(".npuviz-card").nth(card).dispatch_event("click"))
            else:
                if turn % 7 == 0:  # the recorded page goes back to that core's last step, so step from there
                    on_both(lambda page: page.keyboard.press("ArrowDown"))
                    key = "ArrowRight"
                on_both(lambda page, key=key: page.keyboard.press(key))
            live.wait_for_function(f"(wanted) => `${{({_SHOWN})()}}` === `${{wanted}}`", arg=offline.evaluate(_SHOWN))


def test_the_served_page_has_the_rest_of_the_debugger(browser, tmp_path):
    run = reopened(debugged.add("cpp"), tmp_path)
    with served(browser, run) as page:
        page.keyboard.press("End")
        expect(page.locator(".npuviz-sentence")).to_contain_text("has finished")
        click_at(page.locator(".npuviz-heat .npuviz-plot"), 0.5, 0.3)
        expect(page.locator(".npuviz-links")).to_contain_text("TLOAD")
        page.reload()
        page.locator(".npuviz-links button", has_text="TLOAD").first.click()
        expect(page.locator(".npuviz-sentence")).to_contain_text("has finished TLOAD")
        assert place(page) == (run.position, run.core)


def test_a_page_opens_on_the_error_and_goes_to_both_its_accesses(browser, tmp_path):
    x = np.ones((6, 256), "float32")
    run = npuviz.load(KERNELS / "faults/pingpong_refill.cpp", defines={"BUG": 1}).launch(x, x, 6)
    race = run.findings[0]
    with pytest.warns(UserWarning, match="the page holds 3 of"), recorded(browser, run, tmp_path, max_steps=3) as page:
        assert place(page)[0] == race.step + 1
        expect(page.locator(".npuviz-finding.npuviz-open")).to_contain_text(race.message.replace("`", ""))
        spans = race.evidence.spans  # the two accesses, and a set that the same edit cures
        for link, span in zip(page.locator(".npuviz-open .npuviz-link").all(), spans, strict=True):
            link.click()
            assert place(page) == (span.step + 1, span.core)
            expect(page.locator(".npuviz-blamed")).to_have_count(3)
        page.keyboard.press("e")
        expect(page.locator(".npuviz-blamed")).to_have_count(0)


def test_a_page_carries_the_last_comparison_and_provenance(browser, tmp_path):
    run = debugged.add("python")
    expected = run.outputs["z"].values
    expected[9, 3] += 100
    store = run.compare({"z": expected}).stores[0]
    load = next(link for link in run.why("z", (9, 3)) if link.op == "TLOAD")
    with recorded(browser, run, tmp_path, cores=0) as page:
        page.get_by_role("tab", name="Why this value").click()
        page.locator(".npuviz-links button", has_text="TLOAD").first.click()
        assert place(page) == (load.step + 1, 2)
        page.get_by_role("tab", name="Wrong values").click()
        page.get_by_title("Go to this store").click()
        assert place(page) == (store.step + 1, 2)


def test_a_page_of_part_of_a_run_says_what_it_lacks(browser, tmp_path):
    run = debugged.add("python")
    steps = np.flatnonzero(run.timeline.core == 1)
    with recorded(browser, run, tmp_path, cores=[1], steps=range(steps[10], steps[20])) as page:
        expect(page.locator(".npuviz-holds")).to_contain_text(
            "10 of the run's 120 steps: instructions 11 to 20 of core 1"
        )
        for key in ("End", "ArrowLeft"):
            page.keyboard.press(key)
        expect(notice(page)).to_have_text("Skipped 20 instructions that this page does not hold")
        assert place(page) == (steps[19] + 1, 1)
        page.locator(".npuviz-tiling").get_by_role("button", name="2", exact=True).click()
        expect(notice(page)).to_have_text("This page does not hold core 2")


def test_users_text_stays_text(browser, tmp_path):
    markup = "</script></title><img src=x onerror=alert(1)><!-- $script \u2028"
    path = tmp_path / "<b>&amp;.cpp"
    path.write_text(
        f"#include <pto/pto-inst.hpp>\n// {markup}\n"
        f'extern "C" __global__ AICORE void k(__gm__ int* out) {{ out[0] = 7; printf("{markup}\\n"); }}',
        "utf-8",
    )
    run = npuviz.load(path).launch(np.zeros(1, "int32"))
    object.__setattr__(run._record.launch, "name", markup)  # as a stranger's saved run may have it
    with recorded(browser, run, tmp_path) as page:
        for part in ("h1", "pre", ".npuviz-listing"):
            assert markup in page.locator(part).text_content()
        assert page.title().startswith(markup[:50]) and page.locator("img").count() == 0
        expect(page.locator(".npuviz-files")).to_have_text(path.name)


@npuviz.kernel
def idle():
    pass


@pytest.mark.parametrize(
    "launch",
    [lambda: vta.launch(*layer()[:2]), lambda: pingpong(tiles=1, values=False), idle.launch],
    ids=["VTA", "no values", "empty"],
)
def test_other_runs(browser, tmp_path, launch):
    run = reopened(launch(), tmp_path)
    with recorded(browser, run, tmp_path) as page:
        for key in ("ArrowRight", "w", "n", "c", "f", "-", "+", "ArrowDown", "End"):
            page.keyboard.press(key)
            expect(page.locator(".npuviz-error")).to_have_text("")
        assert place(page)[0] == run.timeline.sizes["step"]


@pytest.mark.slow
def test_a_page_keeps_within_its_limits_or_says_how(tmp_path, rng):
    x = rng.standard_normal(8192 * 24).astype("float16")
    run, path = npuviz.load(KERNELS / "bench/stream_add.cpp").launch(x, -3 * x, x, x.size, block_dim=2), tmp_path / "p"
    with pytest.warns(UserWarning, match=r"instructions 1 to \d+ of core 0.*max_bytes=1,600,000"):
        run.to_html(path, max_bytes=1_600_000)
    assert 1_100_000 < (size_bytes := path.stat().st_size) <= 1_600_000
    for options, cause in [
        ({"max_bytes": 1000}, "pass a larger max_bytes"),
        ({"cores": [2]}, "a core must be a whole number from 0 to 1"),
        ({"cores": []}, "cores is empty"),
        ({"steps": range(0, 9, 2)}, "in a row"),
        ({"steps": range(9000, 9001)}, "steps must be some of the run's"),
        ({"max_steps": "all"}, "max_steps must be"),
    ]:
        with pytest.raises(npuviz.ArgumentError, match=cause):
            run.to_html(path, **options)
    assert path.stat().st_size == size_bytes and list(tmp_path.iterdir()) == [path]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run.to_html(path, cores=1, steps=slice(-20, None))

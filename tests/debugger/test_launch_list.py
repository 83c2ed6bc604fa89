"""The list of launches, with no browser."""

import numpy as np
import pytest
from support.launches import device_after

import npuviz
from npuviz import examples
from npuviz.api import launching
from npuviz.debugger.launch_list import LaunchList
from npuviz.debugger.listing import Listing
from npuviz.debugger.views import launches


def list_of(device, times=1):
    listing = Listing("many", device._listing().launches * times)
    return LaunchList(listing, lambda number: device.runs[number % len(device.runs)]._debugger)


@pytest.mark.parametrize(
    ("faults", "first"), [(("", "leak", "race", "race"), 2), (("", "leak", "leak"), 1), (("", ""), 0), ((), None)]
)
def test_it_starts_on_the_first_error_else_warning_else_launch(faults, first):
    shown = list_of(device_after(*faults))
    shown.start()
    assert shown.data()["open"] == first
    assert not first or shown.debugger.focus.finding == 0


def test_a_cause_opens_at_its_finding_and_picks_out_its_launches():
    shown = list_of(device_after("", "leak", "race", ""), times=250)
    assert [(cause["title"], cause["shown_by"]) for cause in shown.data()["causes"]] == [
        ("error[race]", "launch 2 and 249 more"),
        ("warning[flag-leak]", "launch 1 and 249 more"),
    ]
    shown.receive("OpenCause", [1])
    focus = shown.debugger.focus
    assert shown.data()["open"] == 1 and focus.findings[focus.finding].kind == "flag-leak"

    def numbers():
        return [row["number"] for row in shown.data()["launches"]]

    shown.receive("ListOnly", [0])
    for _ in range(5):
        shown.receive("TurnPage", [1])
    assert numbers() == list(range(802, 1000, 4))
    shown.receive("OpenLaunch", [555])
    assert numbers() == list(range(500, 600))
    for name, arguments in [("OpenLaunch", ["x"]), ("OpenLaunch", []), ("OpenCause", [2]), ("Step", [1])]:
        shown.receive(name, arguments)
        assert shown.data()["error"] and shown.data()["open"] == 555


def test_a_thousand_launches_print_in_a_screenful():
    text = launches.text(list_of(device_after("", "leak", "race", ""), times=250).listing)
    assert len(text.splitlines()) < 30 and "0, 3, 4 and 497 more" in text and text.count("error[race]: ") == 1


def test_a_device_lists_old_launches_without_launching_them_again(monkeypatch):
    add, device = npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64}), npuviz.Device()
    x = device.array(np.zeros(64 * 12, "f2"))
    steps = [add.launch(x, x, x, 64 * tiles).timeline.sizes["step"] for tiles in range(1, 13)]
    monkeypatch.setattr(launching, "execute", None)
    assert [launch.steps for launch in device._listing().launches] == steps
    assert str(device).startswith("Device a2a3: 12 launches")


def test_a_devices_still_forms_keep_text_as_text():
    bundle = device_after("race")._repr_mimebundle_()
    assert "-->" in bundle["text/plain"] and "--&gt;" in bundle["text/html"]
    assert str(npuviz.Device()) == "Device a2a3: 0 launches: no findings"

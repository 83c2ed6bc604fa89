"""4-bit floats are shown and named one by one, in a live run and in one that was saved."""

import base64
from dataclasses import replace

import numpy as np
import pytest
from support import mx

import npuviz
from npuviz.debugger.focus import Lens
from npuviz.debugger.views import memory, values

A, _, B, _ = NUMBERS = mx.operands(np.random.default_rng(0), 16, 64, 64)


@pytest.fixture(scope="module", params=["live", "saved"])
def run(request, tmp_path_factory):
    run = mx.launch(NUMBERS)
    if request.param == "saved":
        path = tmp_path_factory.mktemp("runs") / "mx.npuviz"
        run.save(path)
        run = npuviz.open_run(path)
    run.seek(len(run.timeline.step))
    return run


def shown(focus):
    data = values.picture(focus)
    return np.frombuffer(base64.b64decode(data["values"]), data["carrier"]).reshape(data["rows"], data["cols"]), data


def looking_at(run, name, **lens):
    focus = run._debugger.focus
    cards = {card["name"]: key for key, card in memory.cards(focus)["cards"].items()}
    return replace(focus, tile=cards.get(name), lens=Lens(subject=None if name in cards else name, **lens))


def test_tiles_hold_their_numbers(run):
    for name, numbers in (("a_mat", A), ("left", A), ("b_mat", B), ("right", B)):
        np.testing.assert_array_equal(run.tile(name), numbers)
    np.testing.assert_array_equal(run.outputs["out"], mx.expected(*NUMBERS))


@pytest.mark.parametrize(("name", "numbers"), [("b", B), ("left", A), ("right", B)])
def test_the_heat_map_has_a_point_for_each_element(run, name, numbers):
    np.testing.assert_array_equal(shown(looking_at(run, name))[0], numbers)
    np.testing.assert_array_equal(shown(looking_at(run, name, window=(3, 8, 5, 10)))[0], numbers[3:8, 5:10])
    pair = "6:8, 9" if name == "right" else "7, 8:10"
    assert values.element(looking_at(run, name), 7, 9).label == f"{name}[{pair}]"


@pytest.mark.parametrize(("name", "numbers"), [("left", A), ("right", B)])
def test_the_heat_map_of_a_tile_as_it_is_stored(run, name, numbers):
    points, data = shown(looking_at(run, name, as_stored=True))
    order = np.frombuffer(base64.b64decode(data["logical"]["order"]), np.uint32)
    np.testing.assert_array_equal(points.ravel(), numbers.ravel()[order])


def test_why_gives_a_byte_as_its_two_numbers(run):
    chain = run.why("left", (3, 7))
    assert [(link.name, link.index, link.value) for link in chain] == [
        (name, (3, slice(6, 8)), tuple(A[3, 6:8])) for name in ("left", "a_mat", "a")
    ]
    assert repr(run.why("a", (3, 7))) == f"a[3, 6:8] = ({A[3, 6]}, {A[3, 7]}): input"


def test_why_follows_a_sum_to_its_elements_and_scales(run):
    inputs = run.why("out", (3, 7)).inputs
    assert {name: int(mask.sum()) for name, mask in inputs.items()} == {"a": 32, "b": 64, "a_scales": 2, "b_scales": 2}
    assert inputs["a"][3].all() and inputs["b"][:, 3].all() and inputs["b_scales"][0, 7].all()


def test_compare_says_how_to_check_a_packed_array(run):
    with pytest.raises(npuviz.ArgumentError, match=r"npuviz\.unpack"):
        run.compare({"a": A})
    np.testing.assert_array_equal(npuviz.unpack(run.outputs["a"]), A)

"""A program written against a released main keeps working."""

import json
from pathlib import Path

import pytest
from released.surface import surface

RELEASES = sorted(Path(__file__).parent.glob("*.json"))


def still_fits(released, present):
    """Say whether every call that the released parameters took means the same now."""
    if released is None:
        return True
    if present is None:
        return False
    if {"names", "qualname"} <= {item[0] for item in released}:  # an Enum's, which is Python's and varies with it
        return True
    by_position, by_position_now = ([item for item in side if "POSITIONAL" in item[1]] for side in (released, present))
    added = [item for item in present if item not in released]
    return (
        by_position == by_position_now[: len(by_position)]
        and all(item in present for item in released)
        and all(default is not None or kind.startswith("VAR_") for _, kind, default in added)
    )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_every_released_name_signature_and_flag_is_still_there(release):
    released, present = json.loads(release.read_text()), surface()
    assert [name for name in released if name not in present] == []
    assert {name: present[name] for name in released if not still_fits(released[name], present[name])} == {}


A, B = ["a", "POSITIONAL_OR_KEYWORD", None], ["b", "POSITIONAL_OR_KEYWORD", "1"]


@pytest.mark.parametrize(
    ("present", "fits"),
    [
        ([A, B], True),
        ([A, B, ["c", "KEYWORD_ONLY", "None"]], True),
        ([A, B, ["c", "KEYWORD_ONLY", None]], False),
        ([A], False),
        ([B, A], False),
        ([A, ["b", "POSITIONAL_OR_KEYWORD", "2"]], False),
    ],
)
def test_what_counts_as_a_break(present, fits):
    assert still_fits([A, B], present) == fits

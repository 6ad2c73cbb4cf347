"""What a release offered must keep working. Never edit a release's record."""

import json
from pathlib import Path

import pytest

from tests.interface.description import breaks, describe

RELEASES = sorted(Path(__file__).parent.glob("*.json"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_released_names_signatures_and_flags_are_kept(release):
    assert list(breaks(json.loads(release.read_bytes()), describe())) == []


def test_a_release_is_recorded():
    assert RELEASES


@pytest.mark.parametrize(
    ("now", "is_a_break"),
    [
        ("a, b=, *, c=", False),
        ("a=, b=, d=, c=, *, e=", False),
        ("a, d=, b=, *, c=", True),
        ("a, *, b=, c=", True),
        ("a, b, *, c=", True),
        ("a, b=", True),
        ("x, b=, *, c=", True),
        ("a, b=, *, c=, d", True),
        (None, True),
    ],
)
def test_which_signatures_are_breaks(now, is_a_break):
    old, new = ({"names": {"f": each}, "commands": {}} for each in ("a, b=, *, c=", now))
    assert any(breaks(old, new)) == is_a_break


@pytest.mark.parametrize(
    ("now", "is_a_break"),
    [
        ({"--as": "optional, repeatable, choice csv, choice md", "--new": "optional"}, False),
        ({"--as": "optional"}, False),
        ({"--as": "optional, choice md"}, True),
        ({"--as": "choice csv"}, True),
        ({"--as": "optional, choice csv", "argument 1": ""}, True),
        ({}, True),
    ],
)
def test_which_flags_are_breaks(now, is_a_break):
    before = {"--as": "optional, choice csv"}
    old, new = ({"names": {}, "commands": {"se": each}} for each in (before, now))
    assert any(breaks(old, new)) == is_a_break

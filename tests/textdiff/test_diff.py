import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibs.textdiff import diff
from dibs.textdiff.diff import Hunk

ITEMS = st.lists(st.sampled_from("abcde"), max_size=14)


def patched(old, new, hunks):
    result = list(old)
    for hunk in reversed(hunks):
        result[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    return result


@given(ITEMS, ITEMS)
def test_the_hunks_turn_the_old_into_the_new_and_the_rest_matches(old, new):
    assert patched(old, new, diff.hunks(old, new)) == new
    kept = diff.matches(old, new)
    assert all(old[i] == new[j] for i, j in kept.items())
    assert diff.distance(old, new) == len(old) + len(new) - 2 * len(kept)


def test_equal_sequences_have_no_hunk():
    assert diff.hunks("abab", "abab") == []


def test_a_unique_item_that_has_moved_far_does_not_drag_the_rest_along():
    assert diff.distance("U" + "ab" * 9, "ab" * 9 + "U") == 2


def test_only_the_part_that_is_asked_for_is_compared():
    assert diff.hunks("axbx", "aybz", Hunk(range(2), range(2))) == [Hunk(range(1, 2), range(1, 2))]


def test_sequences_too_long_to_compare_at_once_still_get_a_small_difference():
    dice = random.Random(1)
    old = dice.choices("abcdefgh", k=12_000)
    new = ["x" if at % 500 == 1 else item for at, item in enumerate(old)]
    assert patched(old, new, diff.hunks(old, new)) == new
    assert diff.distance(old, new) == 2 * 24


@pytest.mark.parametrize(
    ("old", "new", "hunk", "slack"),
    [
        ("xaay", "xaaay", Hunk(range(2, 2), range(2, 3)), (1, 1)),
        ("xababy", "xaby", Hunk(range(1, 3), range(1, 1)), (0, 2)),
        ("aaa", "aba", Hunk(range(1, 2), range(1, 2)), (0, 0)),
    ],
)
def test_how_far_a_hunk_could_slide(old, new, hunk, slack):
    assert diff.slack(old, new, hunk) == slack

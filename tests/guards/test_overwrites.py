import pytest

from dibs.guards.overwrites import Overwrite, check_overwrites
from tests.worklog.blame.test_attribution import File

BASE = ["one();\n", "two();\n", "three();\n"]
BOBS = ["one();\n", "two();\n", "bobs_line();\n", "three();\n"]


def check(proposed, theirs=BOBS, *, call="call", refused=(), read=True, mergeable=""):
    """Ann writes the file after Bob has changed it, in revision 2."""
    file = File(BASE)
    file.write("bob", theirs)
    overwrite = Overwrite(file.log, file.history, {2}, proposed)
    return check_overwrites(
        [overwrite], "ann", call, refused, refused if read else (), 60, lambda _: mergeable
    )


@pytest.mark.parametrize(
    "proposed", [[*BASE, "anns_line();\n"], [], None], ids=["stale", "removal", "unknown"]
)
def test_a_write_that_may_undo_an_unseen_line_is_shown_that_line(proposed):
    assert "a.c was changed by bob 1m ago:\n  +bobs_line();" in check(proposed).text


def test_a_write_that_keeps_the_unseen_line_goes_ahead():
    assert check([*BOBS, "anns_line();\n"]) is None


def test_bringing_back_a_line_undoes_its_deletion():
    assert "  -two();" in check(BASE, theirs=["one();\n", "three();\n"]).text


def test_a_change_that_was_shown_in_full_stops_no_later_call():
    assert check(BASE, call="another", refused=check(BASE).topics) is None


def test_a_refusal_that_may_not_have_been_read_lets_only_the_same_call_through():
    refused = check(BASE).topics
    assert check(BASE, refused=refused, read=False) is None
    assert check(BASE, call="another", refused=refused, read=False)


def test_a_change_that_was_shown_in_part_stops_every_call_but_the_same_one():
    long = [*BASE, *(f"line{number}();\n" for number in range(99))]
    refused = check(BASE, long).topics
    assert check(BASE, long, refused=refused) is None
    assert check(BASE, long, call="another", refused=refused)


def test_merging_is_offered_only_where_it_would_land_the_write():
    assert "dibs merge" not in check(BASE).text
    assert "`dibs merge 'my file.c'`" in check(BASE, mergeable="my file.c").text

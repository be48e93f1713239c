import pytest

from dibs.guards.stashes import check_ending
from dibs.shell.effects import GitAction, GitKind
from dibs.worklog.record.stashes import OwnedStash
from tests.guards.people import BOB, CALLER, ENDED_EARLIER, NEIGHBOUR, OWN, THE_PERSON

THEIRS, MINE, PERSONS = (
    OwnedStash(name * 40, owner) for name, owner in zip("abc", (NEIGHBOUR, OWN, THE_PERSON), strict=True)
)


def ending(verb, chosen, *stashes):
    return check_ending(
        CALLER, GitAction("/repo", GitKind.UNSTASH, options=frozenset([verb])), stashes, chosen.commit
    )


@pytest.mark.parametrize("verb", ["pop", "drop"])
def test_a_neighbours_stash_is_refused_for_good_and_the_callers_own_is_named(verb):
    objection = ending(verb, THEIRS, THEIRS, MINE)
    assert f"git stash {verb} 'stash@{{1}}'" in objection.text
    assert (objection.topics, objection.waits_for) == ((), [BOB])
    assert ending(verb, MINE, THEIRS, MINE) is None


def test_clearing_is_judged_by_every_stash():
    assert "stash@{1} holds the work of bob" in ending("clear", MINE, MINE, THEIRS).text
    assert ending("clear", MINE, MINE, OwnedStash("d" * 40, ENDED_EARLIER)) is None


def test_the_persons_stash_is_refused_once_and_a_drop_comes_with_the_way_back():
    objection = ending("drop", PERSONS, PERSONS)
    assert not objection.is_settled(())
    assert objection.is_settled(objection.topics)
    assert f"git stash apply {PERSONS.commit}" in objection.if_repeated
    assert not objection.is_settled(ending("pop", PERSONS, PERSONS).topics)


def test_an_own_stash_with_the_persons_work_may_be_popped_but_not_dropped_unasked():
    swept = OwnedStash("d" * 40, OWN, has_persons_work=True)
    assert ending("pop", swept, swept) is None
    assert "the work of the person" in ending("drop", swept, swept).text

import pytest

from dibs.agents.actors import Life
from dibs.guards.uncommitted_work import Ruling, check_discard, check_stash, check_sweep
from tests.guards import people
from tests.guards.people import CALLER, NEIGHBOUR, OWN, THE_PERSON


def outcome(ruling):
    return "refused" if ruling.refused else "once" if ruling.refused_once else "allowed"


@pytest.mark.parametrize(
    ("author", "discarding", "stashing", "committing"),
    [
        (OWN, "allowed", "allowed", "allowed"),
        (NEIGHBOUR, "refused", "refused", "refused"),
        (people.ENDED_EARLIER, "allowed", "allowed", "allowed"),
        (people.ENDED_SINCE, "refused", "refused", "allowed"),
        (people.LIVE_SUBAGENT, "refused", "refused", "refused"),
        (people.ENDED_SUBAGENT, "allowed", "allowed", "allowed"),
        (THE_PERSON, "once", "allowed", "allowed"),
    ],
)
def test_whose_work_may_go(author, discarding, stashing, committing):
    found = {"a.py": [author]}
    assert outcome(check_discard(CALLER, found)) == discarding
    assert outcome(check_stash(CALLER, found)) == stashing
    assert outcome(check_sweep(CALLER, found, shared=())) == committing


def test_a_ruling_names_only_the_work_that_stands_in_the_way():
    found = {"own.py": [OWN], "mixed.py": [OWN, NEIGHBOUR, THE_PERSON]}
    assert check_discard(CALLER, found) == Ruling({"mixed.py": [NEIGHBOUR]}, {"mixed.py": [THE_PERSON]})


def test_committing_a_shared_file_by_name_is_refused_only_once():
    found = {"shared.py": [OWN, NEIGHBOUR], "theirs.py": [NEIGHBOUR]}
    ruling = check_sweep(CALLER, found, shared={"shared.py"})
    assert ruling == Ruling({"theirs.py": [NEIGHBOUR]}, {"shared.py": [NEIGHBOUR]})


def test_a_subagent_may_commit_its_parents_work_but_not_discard_it():
    subagent, found = Life(people.ANNS_SUBAGENT), {"a.py": [OWN]}
    assert outcome(check_sweep(subagent, found, shared=())) == "allowed"
    assert outcome(check_discard(subagent, found)) == "refused"

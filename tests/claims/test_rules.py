"""Whom a claim lets in, and who waits for whom, with no store."""

from functools import partial

import pytest

from dibs.agents.identity import Actor, run_by
from dibs.claims import queue
from dibs.claims.lease import Lease, overlaps
from dibs.globs.overlap import Comparer

ANN, BOB, CY = (Actor(name, label=name, host="claude", session=name) for name in ("ann", "bob", "cy"))
FIRST, SECOND = (Actor(name, label=name, host="claude", session="ann", subagent=name) for name in ("1", "2"))


def claim(actor, *patterns, resources=()):
    lease = Lease(f"{actor.name} {patterns}", patterns=patterns, resources=resources, ttl_ms=1000)
    return lease.given_to(actor)


def conflicts(wanted, held, fold=str):
    return overlaps(wanted, held, Comparer(), fold)


standings = partial(queue.standings, find_conflicts=conflicts)


def waited_for(standing):
    return [conflict.holder.agent for conflict in standing.behind]


@pytest.mark.parametrize(
    ("owner", "caller", "is_own", "is_let_in"),
    [
        (ANN, ANN, True, True),
        (ANN, BOB, False, False),
        (ANN, FIRST, False, True),
        (FIRST, ANN, False, True),
        (FIRST, SECOND, False, False),
        (ANN, run_by(ANN, "abc123", ""), False, True),
        (BOB, run_by(ANN, "abc123", ""), False, False),
    ],
)
def test_whom_a_claim_lets_in(owner, caller, is_own, is_let_in):
    lease = claim(owner, "src/**")
    assert (lease.owned_by(caller), lease.admits(caller)) == (is_own, is_let_in)


@pytest.mark.parametrize(
    ("held", "wanted", "expected"),
    [
        ("src/**", "src/a.py", True),
        ("**/*.py", "src/**", True),
        ("src/**", "src2/**", False),
        ("*.py", "*.md", False),
    ],
)
def test_claims_conflict_if_some_path_is_in_both(held, wanted, expected):
    assert bool(conflicts(claim(ANN, wanted), [claim(BOB, held)])) == expected


def test_case_matters_only_on_a_disk_that_tells_cases_apart():
    wanted, held = claim(ANN, "SRC/a.py"), [claim(BOB, "src/**")]
    assert not conflicts(wanted, held)
    assert conflicts(wanted, held, str.lower)


def test_a_resource_conflicts_with_its_namesake_and_with_no_path():
    held = [claim(BOB, resources=("db",))]
    assert conflicts(claim(ANN, resources=("db",)), held)
    assert not conflicts(claim(ANN, "db"), held)


def test_a_later_waiter_does_not_pass_an_earlier_one():
    first, second = standings([claim(BOB, "a", "b"), claim(CY, "b")], [claim(ANN, "a")])
    assert (waited_for(first), waited_for(second)) == (["ann"], ["bob"])


def test_a_holder_need_not_make_way_for_someone_who_waits_for_it():
    assert waited_for(standings([claim(BOB, "a", "b"), claim(ANN, "b")], [claim(ANN, "a")])[1]) == []


def test_only_the_wait_that_closes_a_circle_is_a_deadlock():
    held = [claim(ANN, "a"), claim(BOB, "b"), claim(CY, "c")]
    found = standings([claim(ANN, "b"), claim(BOB, "c"), claim(CY, "a")], held)
    assert [each.deadlock for each in found] == [[], [], ["cy", "ann", "bob", "cy"]]

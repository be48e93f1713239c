import random
from contextlib import suppress
from datetime import timedelta
from itertools import combinations

import pytest

from dibs import Denied, Dibs, DibsError
from dibs.agents import identity
from dibs.claims import claiming, leases, releases
from dibs.events import Session
from dibs.globs import glob
from dibs.workspace import Workspace
from tests.support.world import FILES, TOKEN


def test_a_claim_as_a_context_manager(world):
    alice, bob = Dibs(world.repo, agent="alice"), Dibs(world.repo / "src", agent="bob")
    alice.claim("docs")
    with suppress(KeyError), alice.claim(world.repo / "src/auth", reason="login", ttl=timedelta(minutes=5)):
        with alice.claim("src/auth"):
            pass
        assert [conflict.holder.reason for conflict in bob.check("auth/token.py")] == ["login"]
        world.exits(2, f"dibs check {TOKEN}")
        raise KeyError
    assert [lease.patterns for lease in bob.status().leases] == [("docs/**",)]


def test_denials_and_errors(world):
    alice, bob = Dibs(world.repo, agent="alice"), Dibs(world.repo, agent="bob")
    held = alice.claim(resources=["db"], ttl=60)
    with pytest.raises(Denied, match="alice") as denial:
        bob.claim(resources=["db"], timeout=0.05)
    assert denial.value.timed_out
    alice.handoff(resources=["db"], to="bob", note="yours")
    held.release()
    assert [note.message for note in bob.notes()] == ["yours"]
    assert [lease.resources for lease in bob.renew("1h")] == [("db",)]
    with pytest.raises(DibsError, match="has ended"):
        held.renew()
    with pytest.raises(DibsError, match="not inside a git repository"):
        Dibs(world.root)
    assert [event["event"] for event in alice.log(by="alice")] == ["claim", "handoff", "note"]


def related(first, second):
    """Written from the table of who is who, without the product's rule."""
    if first.named and second.named and first.name != second.name:
        return False
    if first.session and first.session == second.session:
        return first.subagent == second.subagent or not (first.subagent and second.subagent)
    if first.named or second.named:
        return first.name == second.name
    return first.worktree == second.worktree and not (first.session and second.session)


@pytest.mark.parametrize("seed", range(5))
def test_no_sequence_of_operations_leaves_two_unrelated_owners_on_one_path(world, seed):
    chance = random.Random(seed)
    spaces = {str(root): Workspace.open(str(root)) for root in (world.repo, world.worktree())}
    sessions = [Session("claude", session, subagent) for session in "st" for subagent in ("", "1", "2")]
    people = [identity.outside_host(name, root) for name in ("", "alice", "bob") for root in spaces]
    people += [
        identity.inside_host(name, str(world.repo), "", each) for name in ("", "alice") for each in sessions
    ]
    words = [*FILES, "src", "src/auth", "**/*.py", "*.md", "**/*.md", "{docs,app}/**", "src/a*/[rt]*"]
    grants = 0
    for _ in range(250):
        actor = chance.choice(people)
        workspace, chosen, roll = (
            spaces[actor.worktree],
            chance.sample(words, chance.randint(1, 2)),
            chance.random(),
        )
        if roll < 0.55:
            wanted = claiming.request(workspace, actor, chosen, ttl=chance.choice(["20ms", "1h"]))
            grants += claiming.claim(workspace, wanted).lease is not None
        elif roll < 0.8:
            releases.release(
                workspace, actor, releases.select(workspace, chosen * (roll < 0.65)), force=roll < 0.58
            )
        elif roll < 0.9:
            claiming.renew(workspace, actor)
        else:
            try:
                releases.handoff(workspace, actor, releases.Selection(), chance.choice(people).label)
            except DibsError:
                continue
        held = leases.live(workspace, workspace.store.snapshot())
        for path in FILES:
            owners = [
                lease.owner for lease in held if any(glob.matches(each, path) for each in lease.patterns)
            ]
            assert all(related(*pair) for pair in combinations(owners, 2)), path
    assert grants > 20


def test_mistakes_are_dibs_errors_and_a_tiny_ttl_stays_tiny(world):
    with pytest.raises(DibsError, match="does not exist"):
        Dibs(world.repo / "nowhere")
    with pytest.raises(DibsError, match="one to an argument"):
        Dibs(world.repo).claim(["src", "docs"])
    assert Dibs(world.repo).claim("src", ttl=0.0001).lease.ttl < 1

import signal
import sys

import pytest

from dibs import DibsError
from dibs.agents.identity import inside_host
from dibs.claims import claiming, waiting
from dibs.events import Session
from dibs.workspace import Workspace
from tests.support.world import eventually

pytestmark = pytest.mark.full


def queue(world):
    return [(each["agent"], each["waits_for"]) for each in world.json("dibs status --json")["waiters"]]


def wait(world, name, words):
    process = world.start(f"dibs claim {words} --wait --agent {name}")
    eventually(lambda: name in dict(queue(world)))
    return process


def test_first_come_first_served_and_no_newcomer_jumps_in(world):
    world.ok("dibs claim src --agent alice")
    bob, carol = wait(world, "bob", "src/auth docs"), wait(world, "carol", "src")
    assert queue(world) == [("bob", ["alice"]), ("carol", ["alice", "bob"])]
    assert "bob waits for alice" in world.ok("dibs status")
    assert "queue" in world.exits(2, "dibs claim docs --agent dave")
    world.ok("dibs claim README.md --agent dave && dibs release --agent alice")
    assert bob.wait(20) == 0
    assert queue(world) == [("carol", ["bob"])]
    world.ok("dibs release --agent bob")
    assert carol.wait(20) == 0


def test_a_holder_is_not_held_up_by_those_who_wait_for_it(world):
    world.ok("dibs claim src --agent alice")
    wait(world, "bob", "src docs")
    wait(world, "carol", "docs README.md")
    world.ok("dibs claim src --agent alice && dibs claim docs README.md --agent alice")
    assert "bob is waiting" in world.ok("dibs notes --agent alice")


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_a_waiter_that_dies_leaves_the_queue(world, death):
    world.ok("dibs claim src --agent alice")
    bob = wait(world, "bob", "src docs")
    bob.send_signal(death)
    bob.wait()
    assert queue(world) == []
    world.ok("dibs claim docs --agent carol")


def test_a_waiter_gets_a_claim_that_expires_or_whose_holder_dies(world):
    holder = world.agent()
    holder.shell("dibs claim src")
    world.ok("dibs claim docs --ttl 1s --agent alice")
    bob = wait(world, "bob", "src docs")
    holder.crash()
    assert bob.wait(20) == 0


def test_a_timeout_exits_2(world):
    world.ok("dibs claim --resource db --agent alice")
    assert "timed out" in world.exits(2, "dibs claim --resource db --wait --timeout 100ms --agent bob")
    assert queue(world) == []


def test_a_wait_that_closes_a_cycle_is_refused_by_name(world):
    world.ok(
        "dibs claim src --agent alice && dibs claim docs --agent bob && dibs claim --resource db --agent carol"
    )
    wait(world, "alice", "docs")
    wait(world, "bob", "--resource db")
    said = world.exits(2, "dibs claim src --wait --agent carol")
    assert "deadlock: carol waits for alice waits for bob waits for carol" in said
    assert len(queue(world)) == 2


def test_a_handoff_leaves_no_gap_for_a_waiter(world):
    world.ok("dibs claim src docs --reason mine --agent alice")
    carol = wait(world, "carol", "src")
    world.ok("dibs handoff src --to bob --note 'tests are next' --agent alice")
    held = {lease["agent"]: lease["patterns"] for lease in world.json("dibs status --json")["leases"]}
    assert held == {"alice": ["docs/**"], "bob": ["src/**"]}
    assert "tests are next" in world.ok("dibs notes --agent bob")
    assert carol.poll() is None
    world.ok("dibs release --agent bob")
    assert carol.wait(20) == 0


def test_a_handoff_to_a_label_reaches_that_session_and_ends_with_it(world):
    heir = world.agent()
    world.ok(f"dibs claim docs --agent alice && dibs handoff docs --to {heir.label} --agent alice")
    heard = heir.edit("docs/guide.md")
    assert not heard.blocked
    assert "handed you" in heard.text
    world.exits(2, "dibs check docs --agent alice")
    heir.end()
    world.ok("dibs check docs --agent alice")


def test_a_handoff_never_makes_two_owners(world):
    world.ok("dibs claim src --agent alice && dibs claim src/auth --agent alice")
    assert "hand it on too" in world.exits(1, "dibs handoff src/auth --to bob --agent alice")
    world.ok("dibs check src --agent alice && dibs handoff src src/auth --to bob --agent alice")


def test_a_subagent_does_not_queue_behind_those_who_wait_for_its_parent(world):
    parent = world.agent()
    parent.shell("dibs claim src")
    wait(world, "bob", "src")
    assert parent.subagent().shell("dibs claim src/auth").returncode == 0


def test_a_wait_ends_with_its_actor(world):
    world.ok("dibs claim src --agent alice")
    session = world.agent()
    waiter = world.start("dibs claim src --wait", **session.env)
    eventually(lambda: queue(world))
    session.end()
    world.ok("dibs release --agent alice")
    assert waiter.wait(20) == 1
    world.ok("dibs check src")


def test_an_actor_that_ends_just_before_its_turn_gets_no_claim(world, monkeypatch):
    session, workspace = world.agent(), Workspace.open(str(world.repo))
    actor = inside_host("", str(world.repo), "", Session("claude", session.session))
    wanted, transaction = claiming.request(workspace, actor, ["src"]), type(workspace.store).transaction

    def after_the_end(store):
        monkeypatch.setattr(type(store), "transaction", transaction)
        session.end()
        return transaction(store)

    monkeypatch.setattr(type(workspace.store), "transaction", after_the_end)
    with pytest.raises(DibsError, match="has ended"):
        waiting.wait(workspace, wanted)
    world.ok("dibs check src --agent bob")


def test_a_handoff_makes_no_orphan(world):
    child, other = world.agent().subagent(), world.worktree()
    label = child.label
    child.end()
    assert "no longer running" in world.exits(1, f"dibs claim src && dibs handoff src --to {label}")
    world.ok(f"dibs handoff src --to $(cd {other} && dibs whoami)")
    world.exits(2, "dibs check src")
    world.ok(f"git worktree remove {other} && dibs check src")


def test_a_handoff_that_is_killed_half_way_is_finished_by_the_next_command(world):
    world.ok("dibs claim src docs --agent alice")
    script = f"""
import os
from dibs import Dibs
from dibs.system import files

def replace(draft, path):
    os.replace(draft, path)
    if "/leases/" in path:
        os.kill(os.getpid(), {signal.SIGKILL})

files.replace = replace
Dibs(agent="alice").handoff("src", to="bob")
"""
    assert world.sh(sys.executable, stdin=script).returncode == -signal.SIGKILL
    held = {lease["agent"]: lease["patterns"] for lease in world.json("dibs status --json")["leases"]}
    assert held == {"alice": ["docs/**"], "bob": ["src/**"]}


def test_a_parent_is_held_up_by_its_subagents_wait(world):
    parent = world.agent()
    parent.shell("dibs claim src")
    world.ok("dibs claim docs --agent bob")
    wait(world, "bob", "src")
    assert "deadlock" in parent.subagent().shell("dibs claim docs --timeout 10s").stdout


def test_a_wait_ends_with_its_agents_process(world):
    session = world.agent()
    world.ok("dibs claim src --agent alice")
    orphan = world.start("dibs claim src --wait", **session.env)
    eventually(lambda: queue(world))
    session.crash()
    assert (orphan.wait(20), queue(world)) == (1, [])


@pytest.mark.parametrize("command", ["dibs note hi", "dibs claim src && dibs handoff src"])
def test_an_addressee_that_nobody_goes_by_is_pointed_out(world, command):
    world.ok("dibs status --agent bob")
    assert "No agent has used the name Bob" in world.ok(f"{command} --to Bob && dibs release --force")
    assert "No agent" not in world.ok(f"{command} --to bob")

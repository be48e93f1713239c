"""``dibs run`` with real processes, signals and a terminal."""

import json
import signal
import sys
import time

import pytest

from tests.support.terminal import in_terminal
from tests.support.world import TOKEN, eventually, opaque

pytestmark = pytest.mark.full

# Writes down each signal that it gets, and exits when the file `stop` appears.
LISTENER = """
import os, signal, time
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
    signal.signal(number, lambda number, _: print(number, file=open("heard", "a"), flush=True))
open("ready", "w").close()
while not os.path.exists("stop"):
    time.sleep(0.01)
"""
# dibs, with the signal handling that it has where a signal's sender cannot be known.
PORTABLE = """
import shutil, subprocess, sys
from unittest import mock
with mock.patch("sys.platform", "darwin"):
    import dibs.system.child
from dibs.__main__ import main
sys.exit(main())
"""
UNTIL_STOPPED = "sh -c 'touch ready; while [ -e ready ] && [ ! -e stop ]; do sleep 0.02; done'"


@pytest.fixture(autouse=True)
def no_command_outlives_its_test(world):
    yield
    world.put("stop", "")


def running(world, arguments, command=UNTIL_STOPPED, **env):
    (world.repo / "ready").unlink(missing_ok=True)
    process = world.start(f"dibs run {arguments} -- {command}", **env)
    eventually((world.repo / "ready").exists)
    return process


def finish(world, process):
    world.put("stop", "")
    return process.wait(20), process.stdout.read()


def leases(world):
    return world.json("dibs status --json")["leases"]


def heard(world):
    return [int(word) for word in world.text("heard").split()] if (world.repo / "heard").exists() else []


def test_the_command_has_the_streams_and_gives_the_exit_code(world):
    done = world.sh("dibs run src -- sh -c 'cat; cat <&3; echo err >&2; exit 7' 3<<<more", stdin="in\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, "in\nmore\n", "err\n")
    assert world.ok("dibs run src -- echo --help --json -- --agent") == "--help --json -- --agent\n"
    assert world.events() == ["claim", "release"] * 2


def test_others_are_kept_out_until_it_ends(world):
    neighbour = world.agent()
    run = running(world, "src/auth --resource db --reason formatting")
    assert "formatting" in world.exits(2, f"dibs check {TOKEN}")
    assert "DENIED" in world.exits(2, "dibs run --resource db -- touch ran")
    assert neighbour.edit(TOKEN).blocked
    assert not (world.repo / "ran").exists()
    assert finish(world, run) == (0, "")
    assert not neighbour.edit(TOKEN).blocked
    assert not [each for each in world.json("dibs status --json")["agents"] if "run-" in each["name"]]


def test_the_command_and_the_agents_it_starts_are_let_in(world):
    world.ok("dibs hook install pre-commit")
    world.ok(f"dibs run src -- sh -c 'dibs check {TOKEN} && echo x >> {TOKEN} && git commit -qam x'")
    world.ok("dibs run src -- dibs run src/auth -- dibs check src")
    running(world, "src", UNTIL_STOPPED.replace("touch ready", "echo $DIBS_AGENT > name; touch ready"))
    inside = world.agent(DIBS_AGENT=world.text("name").strip())
    assert not inside.edit(TOKEN).blocked
    assert not inside.subagent().edit("src/api/routes.py").blocked
    assert "claimed" in world.exits(1, "git commit -qam outsider")


@pytest.mark.parametrize("name", ["", "--agent alice"])
def test_an_own_claim_lets_the_run_in_and_is_left_alone(world, name):
    before = world.json(f"dibs claim src/auth --ttl 1h --json {name}")["lease"]
    world.start("dibs claim src/auth --wait --agent bob")
    eventually(lambda: world.json("dibs status --json")["waiters"])
    world.ok(f"dibs run src/auth --ttl 1s {name} -- sh -c 'sleep 0.4; dibs check {TOKEN}'")
    assert leases(world) == [before]


def test_a_claim_made_during_a_run_of_the_same_name_outlives_it(world):
    world.ok("dibs run src --agent alice -- dibs claim src")
    assert [lease["agent"] for lease in leases(world)] == ["alice"]


def test_a_sessions_claims_let_in_its_runs_and_no_one_elses(world):
    agent = world.agent()
    helper, sibling = agent.subagent(), agent.subagent()
    world.ok("dibs claim README.md")
    agent.shell("dibs claim docs")
    helper.shell("dibs claim src")
    assert agent.shell("dibs run docs README.md -- dibs check docs README.md").returncode == 0
    assert helper.shell("dibs run docs src -- dibs check docs src").returncode == 0
    assert sibling.shell("dibs run src -- true").returncode == 2
    assert world.agent().shell("dibs run docs -- true").returncode == 2
    world.exits(2, "dibs run README.md -- true", cwd=world.worktree())


def test_runs_wait_their_turn(world):
    first = running(world, "--resource db")
    assert "timed out" in world.exits(2, "dibs run --resource db --timeout 0.1s -- true")
    second = world.start("dibs run --resource db --wait -- echo second")
    eventually(lambda: world.json("dibs status --json")["waiters"])
    finish(world, first)
    assert finish(world, second) == (0, "second\n")


def test_a_run_that_would_deadlock_its_starter_is_refused(world):
    world.ok("dibs claim src && dibs claim docs --agent bob")
    world.start("dibs claim src --wait --agent bob")
    eventually(lambda: world.json("dibs status --json")["waiters"])
    assert "deadlock" in world.exits(2, "dibs run docs --timeout 10s -- true")


def test_the_claim_is_renewed(world):
    run = running(world, "src --ttl 8s")  # a busy machine can hold a renewal up for seconds
    [first] = leases(world)
    time.sleep(8)
    eventually(lambda: leases(world)[0].get("renewals", 0) >= 5)
    assert leases(world)[0]["id"] == first["id"]
    assert finish(world, run) == (0, "")


def test_a_lost_claim_is_reported_once_and_not_taken_back(world):
    run = running(world, "src docs --ttl 8s")
    world.ok("dibs release --force src && dibs claim src --agent bob")
    assert "claim on src/** was lost" in run.stdout.readline()
    assert finish(world, run) == (0, "")
    assert [lease["agent"] for lease in leases(world)] == ["bob"]


def test_a_store_that_fails_for_a_while_costs_neither_command_nor_claim(world):
    run = running(world, "src --ttl 20s")
    lock = world.state / "lock"
    lock.unlink()
    lock.mkdir()
    assert "cannot be renewed" in run.stdout.readline()
    lock.rmdir()
    eventually(lambda: leases(world)[0].get("renewals"))
    assert finish(world, run) == (0, "")


def test_a_claim_that_the_command_hands_on_stays_with_its_heir(world):
    world.ok("dibs run src -- dibs handoff src --to bob")
    assert [lease["agent"] for lease in leases(world)] == ["bob"]


def test_signals_are_passed_on(world):
    world.put("listener.py", LISTENER)
    run = running(world, "src", f"{sys.executable} listener.py")
    sent = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1]
    for count, number in enumerate(sent, 1):
        run.send_signal(number)
        eventually(lambda count=count: heard(world) == sent[:count])
    assert leases(world)
    assert finish(world, run) == (0, "")


@pytest.mark.parametrize("dibs", [["dibs"], [sys.executable, "-c", PORTABLE]], ids=["native", "portable"])
def test_a_typed_interrupt_arrives_once(world, dibs):
    with in_terminal(world, *dibs, "run", "src", "--", sys.executable, "-c", LISTENER) as terminal:
        run = terminal.process
        eventually((world.repo / "ready").exists)
        run.send_signal(signal.SIGSTOP)  # so that a second one could not merge with the first
        terminal.type("\x03")
        eventually(lambda: heard(world))
        run.send_signal(signal.SIGCONT)
        run.send_signal(signal.SIGTERM)
        eventually(lambda: signal.SIGTERM in heard(world))
        world.put("stop", "")
        assert run.wait(20) == 0
    assert heard(world) == [signal.SIGINT, signal.SIGTERM]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE])
def test_death_by_signal_shows_as_such(world, number):
    run = world.start(f"dibs run src -- sh -c 'kill -{number} $$'")
    assert finish(world, run) == (-number, "")
    assert world.events() == ["claim", "release"]


def test_killing_the_run_frees_its_claim(world):
    run = running(world, "src")
    run.kill()
    run.wait()
    world.ok("dibs claim src --agent bob")


def test_a_command_that_cannot_start_leaves_no_claim(world):
    assert "cannot run 'no-such-tool'" in world.exits(127, "dibs run src -- no-such-tool")
    assert "cannot run" in world.exits(126, "dibs run src -- ./README.md")
    assert "after `--`" in world.exits(1, "dibs run src make")
    assert "nothing to claim" in world.exits(1, "dibs run -- true")
    assert leases(world) == []


def test_an_explicit_name_is_the_commands_too(world):
    assert json.loads(world.ok("dibs run src --agent alice -- dibs whoami --json"))["name"] == "alice"


@pytest.mark.parametrize("name", ["", "--agent ci"])
def test_a_bare_release_by_the_command_leaves_the_runs_claim(world, name):
    inside = "dibs claim docs && dibs release && dibs check docs --agent bob && dibs check src --agent bob"
    assert "HELD" in world.exits(2, f"dibs run src {name} -- sh -c '{inside}'")


def test_what_the_command_of_an_unnamed_run_claims_ends_with_it(world):
    status = world.ok("dibs run src -- sh -c 'dibs claim docs && dibs status'")
    assert status.partition("Agents:\n")[2].partition("Claims:")[0].count("\n") == 1
    assert leases(world) == []


def test_a_subagents_claim_lets_in_its_parents_run_but_not_its_siblings(world):
    parent = world.agent()
    holder, sibling = parent.subagent(), parent.subagent()
    holder.shell("dibs claim src")
    assert [each.shell("dibs run src -- true").returncode for each in (holder, parent, sibling)] == [0, 0, 2]


@pytest.mark.parametrize("by_an_agent", [True, False])
def test_what_a_run_changes_under_its_claim_is_not_laid_at_a_neighbours_door(world, by_an_agent):
    starter, neighbour = world.agent(), world.agent()
    command = "dibs run src -- " + opaque(
        "echo x >> src/api/routes.py; while kill -0 $PPID; do sleep 0.1; done"
    )
    if by_an_agent:
        starter.begin("Bash", command=command)
    _, testing = neighbour.begin("Bash", command="make test")
    run = world.start(command, **(starter.env if by_an_agent else {}))
    eventually(lambda: "x" in world.text("src/api/routes.py"))
    heard = neighbour.finish(testing)
    run.terminate()
    assert heard == ""

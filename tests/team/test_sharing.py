"""Two clones in one team, through the real commands and hooks."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dibs
from tests.support.agent import SpawnedAgent
from tests.support.postgres import skewed
from tests.support.warm import warm_agent
from tests.support.world import TOKEN, eventually

LAUNCH = Path(dibs.__file__).with_name("launch.py")


def edit_payload(folder):
    tool = {"tool_name": "Write", "tool_input": {"file_path": str(folder / TOKEN), "content": ""}}
    return json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(folder), **tool})


def test_claims_notes_handoff_and_the_journal_are_shared(world, far):
    world.ok("dibs claim src/auth --agent alice --reason login")
    machine = world.json("dibs team status --json")["machine"]
    assert f'alice on {machine} ("login")' in world.exits(2, f"dibs claim {TOKEN} --agent bob", far)
    world.ok("dibs handoff src/auth --to bob --note 'yours now' --agent alice")
    assert "yours now" in world.ok("dibs notes --agent bob", far)
    world.ok("dibs release --agent bob", far)
    assert world.events() == ["join", "join", "claim", "deny", "handoff", "note", "release"]
    assert not list(world.state.glob("leases/*"))


def test_hooks_enforce_another_machines_claim(world, far):
    holder, other = world.agent(), world.agent(far)
    assert holder.shell("dibs claim src/auth").returncode == 0
    assert other.edit(TOKEN).blocked
    assert not holder.edit(TOKEN).blocked
    world.ok(f"echo more >> {TOKEN} && git add {TOKEN}", far)
    assert TOKEN in world.exits(2, "dibs hook pre-commit", far)
    holder.end()
    assert not other.edit(TOKEN).blocked
    assert world.faults() == []


def test_the_installed_hook_finds_psycopg_and_remembers_the_project(world, url):
    trace = world.root / "trace"
    world.env |= {"DIBS_STORE": url, "GIT_TRACE": str(trace)}
    world.ok("dibs claim src/auth --agent alice")
    hook = f"{sys.executable} -I -S {LAUNCH} claude"
    assert "claimed by alice" in world.exits(2, hook, stdin=edit_payload(world.repo))
    assert trace.read_text().count("git rev-list") == 2  # the claim's: origin/HEAD, then HEAD


def test_a_warm_hook_takes_one_round_trip(world, link):
    world.ok(f"dibs team join {link.url} && dibs claim src/auth --agent alice")
    agent = warm_agent(world)
    assert agent.edit(TOKEN).blocked
    assert agent.mcp("dibs_claim", patterns=["docs"]).startswith("GRANTED")
    connections = link.connections
    assert link.cost_of(lambda: agent.begin_edit("docs/guide.md"))[0] == 1
    assert link.connections == connections


def test_one_path_on_two_machines_is_two_agents(world, far):
    world.ok("dibs claim src/auth")
    first = world.ok("dibs whoami")
    world.repo.rename(world.root / "elsewhere")
    shutil.move(far, world.repo)
    assert world.ok("dibs whoami") != first
    assert re.search(rf"claimed by {first.strip()} on \S+", world.exits(2, "dibs claim src/auth"))
    assert "No claim to release" in world.ok("dibs release")


def test_another_machines_dead_process_is_not_judged(world, far):
    holder = world.agent()
    assert holder.shell("dibs claim src/auth").returncode == 0
    holder.crash()
    elsewhere = "unshare --user --map-root-user --pid --fork"
    if world.sh(f"{elsewhere} true").returncode:
        pytest.skip("namespaces are not available")
    world.exits(2, f"{elsewhere} dibs check {TOKEN}", far)
    world.ok(f"dibs check {TOKEN}")


@pytest.mark.parametrize("pooled", [False, True])
def test_a_waiter_gets_what_another_machine_releases(world, clone, postgres, url, pooled):
    with postgres.pooled(url) as pooler:
        world.env["DIBS_STORE"] = pooler if pooled else url
        world.ok("dibs claim src/auth --agent alice")
        waiter = world.start("dibs claim src/auth --wait --agent bob", clone())
        eventually(lambda: world.json("dibs status --json")["waiters"])
        world.ok("dibs release --agent alice")
        assert waiter.wait(30) == 0
        assert [lease["agent"] for lease in world.json("dibs status --json")["leases"]] == ["bob"]


def test_only_the_databases_clock_counts(world, far):
    behind, ahead = skewed(-86400 * 9), skewed(86400 * 9)
    assert int(world.ok("date +%s", **ahead)) - int(world.ok("date +%s", **behind)) > 86400 * 17
    world.ok("dibs claim src/auth --agent alice --ttl 90m", **behind)
    nearly_all = re.compile("expires in 1h(30|29)m")
    world.ok("dibs claim docs --agent carol --ttl 1ms", **ahead)
    assert nearly_all.search(world.exits(2, "dibs claim src/auth --agent bob", far, **ahead))
    world.ok("dibs claim docs --agent bob", far, **behind)
    for clock in (behind, ahead):
        assert all(agent["live"] for agent in world.json("dibs status --json", far, **clock)["agents"])
    agent = world.agent(far, SpawnedAgent, **ahead)
    world.ok("for n in 1 2 3 4 5 6 7; do dibs note news$n --agent alice; done", **behind)
    assert len(re.findall(r"news\d", agent.read("README.md").text)) == 7
    assert nearly_all.search(agent.edit(TOKEN).text)


def test_without_a_team_its_driver_is_not_imported(world):
    script = (
        "import sys; from dibs import cli, launch; cli.main(['claim', 'x']); launch.main(['claude']);"
        "assert not [name for name in sys.modules if 'psycopg' in name]"
    )
    subprocess.run(
        [sys.executable, "-c", script], input=edit_payload(world.repo), text=True, cwd=world.repo, check=True
    )

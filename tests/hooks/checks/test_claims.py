import json
import time

import pytest

from dibs.times import parse_time
from tests.support.world import TOKEN


@pytest.mark.parametrize(
    ("tool", "key"),
    [
        ("Write", "file_path"),
        ("Edit", "file_path"),
        ("MultiEdit", "file_path"),
        ("NotebookEdit", "notebook_path"),
    ],
)
def test_every_file_tool_is_stopped_and_reading_is_not(world, agent, tool, key):
    world.ok("dibs claim src --agent alice")
    assert agent().begin(tool, **{key: str(world.repo / "src/new")})[0].blocked
    assert not agent().read(TOKEN).blocked


def test_a_bare_payload_is_judged_as_the_terminal_and_leaves_no_lock(world, agent):
    payload = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": TOKEN}})
    world.ok("dibs claim src")
    world.ok("dibs hook claude", stdin=payload)
    assert not agent().edit(TOKEN).blocked
    world.exits(2, "dibs hook claude --agent bob", stdin=payload)


def test_an_edit_is_judged_by_its_target(world, agent):
    outside, nested = world.worktree(), world.worktree(".claude/worktrees/n")
    world.ok(
        f"ln -s {TOKEN} link.py && ln -s {world.repo} ../alias && dibs claim src/auth .claude --agent alice"
    )
    session = agent(world.repo / "docs")
    for target in (
        outside / TOKEN,
        nested / TOKEN,
        "../link.py",
        world.root / "alias" / TOKEN,
        "../src/api/../auth/x",
    ):
        assert session.begin_edit(target)[0].blocked, target
    for target in (
        nested / "README.md",
        world.root / "notes.txt",
        "src/auth/token.py",
        "../.git/info/exclude",
    ):
        assert not session.write(target).blocked, target
    assert agent(world.root).edit(world.repo / TOKEN).blocked


def test_a_submodules_file_meets_the_claims_of_both_repositories_and_is_cleaned_up(world, agent):
    world.ok("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib vendor/lib")
    world.ok("dibs claim vendor/lib/docs --agent alice && cd vendor/lib && dibs claim src --agent bob")
    a, b = agent(), agent(world.repo / "vendor/lib")
    assert "alice" in b.edit("docs/guide.md").text
    assert "bob" in a.edit(f"vendor/lib/{TOKEN}").text
    assert not a.edit(TOKEN).blocked
    assert not a.begin_edit("vendor/lib/README.md")[0].blocked
    a.event("Stop")
    assert not b.edit("README.md").blocked


def test_a_claim_made_in_a_terminal_belongs_to_the_worktree(world, agent):
    world.ok("dibs claim src")
    inside = agent()
    assert not inside.edit(TOKEN).blocked
    isolated = inside.subagent(world.worktree(".claude/worktrees/n"))
    assert not isolated.edit(TOKEN).blocked
    assert isolated.shell(f"dibs check {TOKEN} && git add -u && dibs hook pre-commit").returncode == 0
    assert agent(world.worktree()).edit(TOKEN).blocked
    assert world.agent(DIBS_AGENT="bob").edit(TOKEN).blocked


@pytest.mark.parametrize("flag", ["", "--agent alice"])
def test_a_sessions_claim_follows_it_and_ends_with_it(world, agent, flag):
    maker, other = agent(), agent()
    maker.shell(f"dibs claim src {flag}")
    maker.cwd = world.worktree()
    assert not maker.edit(TOKEN).blocked
    assert not maker.subagent().edit(TOKEN).blocked
    maker.event("Stop")
    maker.event("SubagentStop", agent_id="of-a-compaction")
    assert other.edit(TOKEN).blocked
    maker.end()
    assert not other.edit(TOKEN).blocked


def test_being_let_in_is_not_owning(world, agent):
    parent = agent()
    child = parent.subagent()
    parent.shell("dibs claim src")
    child.shell("dibs claim docs && dibs release")
    assert [lease["patterns"] for lease in world.json("dibs status --json")["leases"]] == [["src/**"]]
    world.ok(f"dibs release --agent {parent.label}")
    world.ok("dibs check src")


def test_tickets_tell_subagents_apart_or_the_command_says_it_cannot(world, agent):
    parent = agent()
    first, second, third = parent.subagent(), parent.subagent(), parent.subagent()
    first.begin("Bash", command="dibs claim 'src' --reason \"my work\"")
    second.begin("Bash", command="cd . && dibs claim docs")
    third.begin("Bash", command="npm test")
    world.ok("dibs claim src --reason 'my work' && dibs claim docs", **parent.env)
    assert not first.edit(TOKEN).blocked
    assert first.edit("docs/guide.md").blocked
    assert not second.edit("docs/guide.md").blocked
    third.begin("Bash", command="dibs claim docs")
    assert "MCP" in world.exits(1, "dibs claim docs", **parent.env)
    world.ok("dibs status", **parent.env)


def test_editing_keeps_ones_claim_alive(world, agent):
    session = agent()
    session.shell("dibs claim src --ttl 20s")
    (file,) = (world.state / "leases").iterdir()
    lease = json.loads(file.read_text())
    file.unlink()
    file.write_text(json.dumps({**lease, "ttl_ms": 3_600_000}))  # as if most of an hour had passed
    session.edit("README.md")
    assert json.loads(file.read_text())["expires_at"] == lease["expires_at"]
    session.edit(TOKEN)
    assert parse_time(json.loads(file.read_text())["expires_at"]) > time.time() + 3500


def test_resolving_a_conflict_is_never_blocked(world, agent):
    other = world.worktree()
    world.ok(f"echo a > {TOKEN} && git commit -qam a && dibs claim src --agent alice")
    world.exits(1, f"echo b > {TOKEN} && git commit -qam b && git merge main", other)
    session = agent(other)
    assert not session.write(TOKEN, "resolved\n").blocked
    assert session.edit("src/api/routes.py").blocked


def test_a_command_in_the_background_is_not_taken_for_a_siblings(world, agent):
    parent = agent()
    first, second = parent.subagent(), parent.subagent()
    first.finish(first.begin("Bash", command="dibs claim docs --wait", run_in_background=True)[1])
    second.begin("Bash", command="pytest -q")
    world.ok("dibs claim docs --wait", **parent.env)
    assert not first.edit("docs/guide.md").blocked


def test_a_scripts_commit_is_not_taken_for_a_siblings_look_at_git(world, agent):
    world.ok("dibs hook install pre-commit")
    world.put("ship.sh", "git commit -qam x")
    parent = agent()
    first, second = parent.subagent(), parent.subagent()
    first.shell("dibs claim src")
    first.edit(TOKEN)
    second.begin("Bash", command="git log -p")
    assert first.shell("sh ship.sh").returncode == 0


def test_a_session_is_reached_under_the_name_that_it_claimed_with(world, agent):
    session = agent()
    session.shell("dibs claim src --agent alice")
    world.ok("dibs claim docs --agent bob && dibs handoff docs --to alice --note yours --agent bob")
    heard = session.edit("docs/guide.md")
    assert not heard.blocked
    assert '"yours"' in heard.text


def test_names_in_one_shell_have_their_own_notes(world, agent):
    session = agent()
    session.shell("dibs note hello --agent carol")
    read = [
        session.shell(f"dibs notes --json --agent {name}").stdout
        for name in ("carol", "dave", "erin", "erin")
    ]
    assert [len(json.loads(each)["unread"]) for each in read] == [0, 1, 1, 0]


def test_a_pause_applies_to_its_own_repository(world, agent):
    world.ok("git clone -q . ../second && dibs pause && cd ../second && dibs claim src --agent alice")
    assert agent().edit(world.root / "second" / TOKEN).blocked


def test_a_session_that_ends_outside_the_repository_still_lets_go(world):
    session = world.agent(CLAUDE_PROJECT_DIR=str(world.repo))
    session.shell("dibs claim src")
    session.cwd = world.root
    session.end()
    world.ok("dibs check src")

"""lint-staged and the pre-commit framework hide everyone's unstaged edits, and may roll them back."""

import pytest

from dibs import limits
from tests.support.world import TEXT, TOKEN, eventually, opaque

SCRIPT = opaque(f"echo late >> {TOKEN}")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(limits, "EDIT_LOCK_WAIT", 0.02)


@pytest.fixture
def configured(world):
    world.put(".pre-commit-config.yaml", "repos: []")
    return world


@pytest.mark.parametrize(
    "config", [(".pre-commit-config.yaml", "repos: []"), ("package.json", '{"lint-staged": {}}'), None]
)
def test_a_commit_locks_the_checkout_only_where_hooks_hide_edits(world, agent, config):
    if config:
        world.put(*config)
    a, b = agent(), agent()
    _, commit = a.begin("Bash", command="git commit -m x")
    assert b.edit(TOKEN).blocked is bool(config)
    assert not agent(world.worktree()).edit(TOKEN).blocked
    a.finish(commit)
    assert not b.edit(TOKEN).blocked


@pytest.mark.parametrize(
    "command",
    ["git commit -m x", "npx -y lint-staged@15", ".venv/bin/pre-commit run", "uv run pre-commit run"],
)
def test_other_ways_to_hide_edits_lock_the_checkout_and_a_log_does_not_stop_them(world, agent, command):
    world.put("web/package.json", '{"lint-staged": {}}')
    world.put(".gitignore", "*.log")
    a, b, c = agent(), agent(), agent()
    b.begin("Bash", command="make > out.txt 2>> build.log")
    assert not c.bash("echo x >> build.log").blocked
    assert not a.begin("Bash", command=command)[0].blocked
    assert c.edit(TOKEN).blocked


@pytest.mark.parametrize(
    "command", ['grep -E "husky|lint-staged" . > out; make', "pre-commit run --all-files"]
)
def test_what_hides_nothing_locks_nothing(configured, agent, command):
    a, b = agent(), agent()
    a.begin("Bash", command=command)
    assert not b.edit(TOKEN).blocked


@pytest.mark.parametrize(("then", "locked"), [("git push", False), ("git commit --amend", True)])
def test_the_lock_ends_when_the_last_commit_has_landed(configured, agent, then, locked):
    a, b = agent(), agent()
    a.begin("Bash", command=f"git commit --allow-empty -m x && {then}")
    configured.ok("git reset -q --hard")
    assert b.edit(TOKEN).blocked
    configured.ok("git commit -q --allow-empty -m x")
    assert b.edit(TOKEN).blocked is locked


def test_a_reader_hears_that_edits_are_hidden(configured, agent):
    a, b = agent(), agent()
    a.edit(TOKEN)
    b.begin("Bash", command="git commit -m x")
    assert a.read(TOKEN).text == a.bash("make").text == ""
    configured.put(TOKEN, TEXT)
    assert "is committing here" in a.read(TOKEN).text
    assert a.read("README.md").text == ""


def test_what_a_script_writes_meanwhile_is_kept_and_its_agent_warned(configured, agent):
    a, b = agent(), agent()
    b.begin("Bash", command="git commit -m x")
    assert TOKEN in a.bash(SCRIPT).text
    version = configured.json(f"dibs history {TOKEN} --json")[0]
    assert "late" in configured.ok(f"dibs history show {version['id']}")


def test_the_roll_back_of_a_command_that_began_earlier_is_reported(configured, agent):
    a, b = agent(), agent()
    _, writing = a.begin("Bash", command=f"sleep 5; echo late >> {TOKEN}")
    _, committing = b.begin("Bash", command="git commit -m x")
    configured.put(TOKEN, TEXT + "late\n")
    a.finish(writing)
    configured.put(TOKEN, TEXT)
    b.finish(committing)
    configured.ok(a.edit("README.md").text.split("`")[1])
    assert "late" in configured.text(TOKEN)


@pytest.mark.parametrize("hooks", [".git/hooks", ".husky"])
def test_with_the_commit_hook_others_edit_until_the_commit_itself_begins(configured, agent, hooks):
    configured.put(
        f"{hooks}/pre-commit", "#!/bin/sh\ntouch ../hiding; until [ -e ../done ]; do sleep 0.1; done\n"
    ).chmod(0o755)
    if hooks == ".husky":
        configured.ok(f"git config core.hooksPath {hooks}")
    a, b = agent(), agent()
    a.begin("Bash", command="npm test && git commit -m x")
    assert b.edit(TOKEN).blocked
    configured.ok("dibs hook install pre-commit")
    a.begin("Bash", command="cd . && git status && git commit -m x")
    assert b.edit(TOKEN).blocked
    a.begin("Bash", command="npm test && git commit -m x")
    assert not b.edit(TOKEN).blocked
    commit = configured.start("git commit --allow-empty -m x", **a.env)
    eventually((configured.root / "hiding").exists)
    assert "is committing here" in b.edit(TOKEN).text
    (configured.root / "done").touch()
    assert commit.wait(30) == 0
    assert not b.edit(TOKEN).blocked


def test_a_teammates_line_for_lefthook_is_not_the_commit_hook(configured, agent):
    configured.put(".git/hooks/pre-commit", "#!/bin/sh\n. .git/dibs-hooks/lefthook.sh\n").chmod(0o755)
    a, b = agent(), agent()
    a.begin("Bash", command="npm test && git commit -m x")
    assert b.edit(TOKEN).blocked

import json
import os
import re

import pytest

from dibs import hosts
from tests.install.acme import snapshot

MARKERS = "mkdir -p .claude .codex .gemini .opencode .cline .cursor .qwen .factory .kilo .pi"
GO_SECTION = (
    "\n## Coordinating with other agents (dibs)\n" + "advice\n" * 14 + "  `dibs lesson search <query>`.\n"
)


def test_init_alone_makes_only_the_folder_and_keeps_what_is_in_it(world):
    assert "dibs init --all" in world.ok("dibs init")
    assert world.ok("git status --porcelain") == "?? .dibs/\n"
    assert (world.repo / ".dibs/lessons").is_dir()
    world.put(".dibs/README.md", "ours")
    world.ok("dibs init", world.repo / "src")
    assert world.text(".dibs/README.md") == "ours"


def test_everything_goes_in_and_comes_out_again(world):
    world.put("AGENTS.md", "# Rules\r\nBe kind.")
    world.ok(f"mkdir -p .github/hooks && {MARKERS} && dibs init && git add -A && git commit -qm agents")
    before = snapshot(world.root)
    shown = world.ok("dibs init --all --dry-run")
    assert snapshot(world.root) == before
    said = world.ok("dibs init --all")
    for name in (*hosts.NAMES, "pre-commit", "AGENTS.md"):
        assert f"{name}: would be installed" in shown
        assert f"{name}: installed" in said
    assert "launch.py" not in world.ok("git add -AN && git diff && git reset -q")
    installed = snapshot(world.root)
    assert ": installed" not in world.ok("dibs init --all")
    world.ok("dibs claim src && dibs uninstall --purge --dry-run")
    assert snapshot(world.root) == installed
    world.ok("dibs uninstall --purge")
    assert snapshot(world.root) == before
    assert not world.state.exists()


def test_only_the_hosts_in_use_are_set_up(world):
    assert "No agent host" in world.ok("dibs init --all")
    world.put("../home/bin/gemini", "#!/bin/sh\n").chmod(0o755)
    said = world.ok("dibs init --all")
    assert [name for name in hosts.NAMES if f"{name}:" in said] == ["gemini"]


def test_one_broken_file_does_not_hold_up_the_rest(world):
    world.put(".codex/hooks.json", "{ // mine\n}")
    assert "has a comment" in world.exits(1, "dibs init --all")
    assert world.text(".codex/hooks.json") == "{ // mine\n}"
    assert os.access(world.repo / ".git/hooks/pre-commit", os.X_OK)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_go_tools_sections_become_one_of_ours(world, newline):
    path = world.put("AGENTS.md", f"# Rules\n{GO_SECTION}{GO_SECTION}\n## After\n".replace("\n", newline))
    world.ok("dibs init --agents-md")
    headings = [line[:10] for line in path.read_text().splitlines() if line.startswith("#")]
    assert headings == ["# Rules", "## Sharing", "## After"]
    world.ok("dibs uninstall")
    assert path.read_bytes() == "# Rules\n\n## After\n".replace("\n", newline).encode()


def test_a_go_section_that_was_edited_is_kept(world):
    text = GO_SECTION.replace("advice", "our own rule\nadvice", 1)
    world.put("AGENTS.md", text)
    assert "edited" in world.ok("dibs init --agents-md && dibs uninstall")
    assert world.text("AGENTS.md") == text


def test_purge_spares_a_moved_state_folder_that_holds_other_files(world):
    moved = str(world.root / "state")
    world.ok("dibs hook install pre-commit && dibs claim src && dibs note hi", DIBS_STATE_DIR=moved)
    theirs = world.put("../state/thesis.txt", "years of work")
    assert "yourself" in world.exits(1, "dibs uninstall --purge", DIBS_STATE_DIR=moved)
    theirs.unlink()
    world.ok("dibs uninstall --purge", DIBS_STATE_DIR=moved)
    assert not os.path.exists(moved)


def test_uninstall_elsewhere_spares_a_user_wide_entry(world):
    world.ok("dibs hook install cline && git init -qb main ../unrelated")
    before = snapshot(world.env["HOME"])
    assert "Nothing to remove" in world.ok("dibs uninstall", world.root / "unrelated")
    assert snapshot(world.env["HOME"]) == before
    assert "Where else" in world.ok("dibs uninstall")
    assert snapshot(world.env["HOME"]) != before


def test_the_user_is_told_when_git_will_ignore_their_file(world):
    world.put(".gemini/settings.json", "{}")
    assert "git ignores it" in world.ok("dibs hook install gemini")
    world.ok("dibs hook install gemini --shared")
    assert world.ok("git status --porcelain") == "?? .gemini/\n"


@pytest.mark.parametrize("words", ["hook emacs", "hook install emacs", "hook uninstall emacs"])
def test_an_unknown_host_is_named_with_the_choices(world, words):
    said = world.exits(1, f"dibs {words}")
    assert "emacs" in said
    assert "codex" in said
    assert said.count("\n") == 1


@pytest.mark.parametrize("committed", [False, True])
def test_the_go_tools_claude_hook_is_upgraded_and_not_doubled(world, committed):
    entry = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "dibs hook claude"}]}
    world.put(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [entry]}}))
    if committed:
        world.ok("git add -A && git commit -qm hook")
    said = world.ok("dibs hook install claude")
    (file,) = (world.repo / ".claude").iterdir()
    hooks = json.loads(file.read_text())["hooks"]
    assert sum(bool(re.fullmatch(group["matcher"], "Write")) for group in hooks["PreToolUse"]) == 1
    assert "PostToolUse" in hooks
    assert (file.name == "settings.json") == ("in a subfolder" in said) == committed


def test_init_takes_the_styles_of_hook_install(world):
    world.ok("dibs init --claude-hook --shared")
    assert "dibs hook claude" in world.text(".claude/settings.json")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        (".codex/config.toml", "a = 1\r\nb = 2\n", "hook install codex"),
        ("AGENTS.md", "# Rules\rBe kind.\r", "init --agents-md"),
    ],
)
def test_odd_line_ends_are_not_rewritten_by_a_second_install(world, name, text, words):
    path = world.put(name, text)
    world.ok(f"dibs {words}")
    assert ": installed" not in world.ok(f"dibs {words}")
    world.ok("dibs uninstall")
    assert path.read_bytes() == text.encode()


def test_the_loop_in_agents_md_works_as_it_is_written(world):
    world.ok("dibs init --agents-md && git add -A && git commit -qm agents && git clone -q . ../clone")
    steps = re.findall(r"(?m)^\d\. `(dibs [^`]*)`", world.text("AGENTS.md"))
    switch, *rest = (step.replace("COMMAND", "test -e new.txt") for step in steps)
    agent = world.agent(world.root / "clone")
    assert agent.shell(switch).returncode == 0
    agent.write("new.txt")
    assert [(done := agent.shell(step)).returncode and done.stderr for step in rest] == [0, 0, 0]
    assert world.ok("git show NAME:new.txt", agent.cwd) == "mine\n"

"""The files that each host's set-up writes, and reading the trust that is left to the user."""

import json
import re
import sys

import pytest

from dibs import cli
from dibs.system import commands

HOSTS = ["codex", "gemini", "opencode", "copilot", "cline", "cursor", "qwen", "droid", "kilo", "pi"]


def untracked(world, folder=None, ignored=""):
    return world.ok(f"git ls-files --others {ignored} --exclude-standard", folder).split()


@pytest.mark.parametrize("host", HOSTS)
def test_local_files_stay_out_of_commits_and_shared_ones_name_no_machine(world, host):
    other = world.worktree()
    world.ok(f"dibs hook install {host}")
    local = untracked(world, ignored="--ignored")
    assert local
    assert untracked(world, other, "--ignored") == local
    assert untracked(world) == untracked(world, other) == []

    world.ok(f"dibs hook install {host} --shared")
    assert untracked(world) == local
    assert untracked(world, other) == untracked(world, other, "--ignored") == []
    for name in local:
        assert sys.prefix not in world.text(name)
        assert "launch.py" not in world.text(name)

    world.ok(f"dibs hook uninstall {host}")
    assert untracked(world) == untracked(world, ignored="--ignored") == []


def test_a_tracked_file_in_another_worktree_is_left_to_git(world):
    world.put(".gemini/settings.json", "{}\n")
    world.ok("git add .gemini && git commit -qm settings")
    other = world.worktree()
    world.ok("dibs hook install gemini")
    assert "dibs hook gemini" in world.text(".gemini/settings.json")
    assert world.ok("git status --short", other) == ""


@pytest.mark.full
@pytest.mark.parametrize(
    ("host", "file", "content", "trusted"),
    [
        ("gemini", ".gemini/trustedFolders.json", '{"ROOT/repo2": "TRUST_FOLDER"}', False),
        ("gemini", ".gemini/trustedFolders.json", '{"ROOT/repo2": "TRUST_PARENT"}', True),
        (
            "gemini",
            ".gemini/trustedFolders.json",
            '{"ROOT": "TRUST_FOLDER", "ROOT/repo": "DO_NOT_TRUST"}',
            False,
        ),
        ("gemini", ".gemini/settings.json", '{"security": {"folderTrust": {"enabled": false}}}', True),
        ("qwen", ".qwen/settings.json", "{}", True),
        ("qwen", ".qwen/settings.json", '{"security": {"folderTrust": {"enabled": true}}}', False),
        ("pi", ".pi/agent/trust.json", '{"ROOT": true, "ROOT/repo": false}', False),
        ("pi", ".pi/agent/settings.json", '{"defaultProjectTrust": "always"}', True),
        ("copilot", ".copilot/config.json", '// Managed.\n{"trustedFolders": ["ROOT"]}', True),
        ("copilot", ".copilot/config.json", '{"trustedFolders": ["ROOT/repo2"]}', False),
    ],
)
def test_doctor_reads_trust(world, host, file, content, trusted):
    path = world.root / "home" / file
    path.parent.mkdir(parents=True)
    path.write_text(content.replace('"ROOT', json.dumps(str(world.root))[:-1]))
    world.ok(f"dibs hook install {host} --no-mcp")
    [report] = [each for each in world.json("dibs doctor --json")["hosts"] if each["name"] == host]
    assert (report["installed"], report["runnable"], report["trusted"]) == (True, True, trusted)


@pytest.mark.parametrize(
    ("host", "name"),
    [("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json"), ("cursor", ".cursor/hooks.json")],
)
def test_a_shared_hook_is_the_same_on_every_platform(world, monkeypatch, host, name):
    world.ok(f"dibs hook install {host} --shared --no-mcp")
    written = world.text(name)
    assert re.search(
        '"dibs hook cursor"' if host == "cursor" else f'"dibs hook {host} --pid=.PPID; exit 0"', written
    )

    monkeypatch.chdir(world.repo)
    monkeypatch.setattr(commands, "native_shell", lambda: "powershell")
    assert cli.main(["hook", "install", host, "--shared", "--no-mcp"]) == 0
    assert world.text(name) == written

    # One for POSIX shells alone is left as it is there, since a host may have to approve it again.
    world.put(name, posix := written.replace("; exit 0", " || true"))
    world.ok(f"dibs hook install {host} --shared --no-mcp")
    assert world.text(name) == posix


@pytest.mark.parametrize("name", [".factory/settings.json", ".factory/hooks.json"])
def test_droids_hooks_join_the_users_in_the_one_file_that_it_reads(world, name):
    events = {"Stop": [{"hooks": [{"type": "command", "command": "notify"}]}]}
    path = world.put(name, before := json.dumps(events if "hooks" in name else {"hooks": events}))
    world.ok("dibs hook install droid --no-mcp")
    assert list(path.parent.iterdir()) == [path]
    document = json.loads(path.read_text())
    assert len(document.get("hooks", document)["Stop"]) == 2
    world.ok("dibs hook uninstall droid")
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("host", "name", "comma"),
    [
        ("gemini", ".gemini/settings.json", ""),
        ("qwen", ".qwen/settings.json", ""),
        ("droid", ".factory/mcp.json", ""),
        ("kilo", "kilo.json", ","),
    ],
)
def test_comments_stay_in_the_settings_of_a_host_that_allows_them(world, host, name, comma):
    world.put(name, before := f'{{\n  // why\n  "$schema": "http://x"{comma} /* so */\n}}\n')
    world.ok(f"dibs hook install {host}")
    assert world.text(name).startswith('{\n  // why\n  "$schema": "http://x", /* so */\n')
    assert "up to date" in world.ok(f"dibs hook install {host}")
    world.put(name, world.text(name).replace('"dibs": {', '"dibs": { // added later'))
    world.ok(f"dibs hook uninstall {host}")
    assert world.text(name) == before.replace("}", "  // added later\n}")

import json
import subprocess

import pytest

from dibs import health
from tests.support.world import TOKEN

LOCAL = ".claude/settings.local.json"


@pytest.fixture
def protected(world):
    world.ok("dibs init --claude-hook --pre-commit")
    return world


def claude(world):
    return next(host for host in world.json("dibs doctor --json")["hosts"] if host["name"] == "claude")


def findings(world, **env):
    done = world.sh("dibs doctor --json", **env)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["protected"] else 1)
    return [": ".join(finding.values()) for finding in report["findings"]]


def test_the_fixes_that_it_gives_lead_to_protection(world):
    world.put(".claude/settings.json", "{}")
    assert "Not fully protected" in world.exits(1, "dibs doctor")
    for finding in findings(world):
        world.ok(finding.split("`")[1])
    assert "Protected." in world.ok("dibs doctor", world.worktree())


def test_only_a_real_call_counts_as_a_firing(protected):
    protected.ok("dibs doctor")
    assert claude(protected).items() >= {"installed": True, "runnable": True, "last_fired": None}.items()
    protected.agent()
    protected.ok(f"echo x >> {TOKEN} && git commit -qam x")
    assert claude(protected)["last_fired"]
    assert protected.json("dibs doctor --json")["commit_hook"]["last_fired"]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (f"sed -i.bak 's,/dibs/launch.py,/moved&,' {LOCAL}", "claude: it cannot run"),
        (f"sed -i.bak 's,PreToolUse,Notification,' {LOCAL}", "claude: the set-up is incomplete"),
        (f"echo , >> {LOCAL}", "not valid JSON"),
        ("chmod -x .git/hooks/pre-commit", "pre-commit: the set-up is incomplete"),
        ("dibs pause 5m", "dibs pause off"),
        ("dibs config mode warn", "dibs config mode enforce"),
        ("echo '[' > .dibs/config.json", "settings: "),
        ("dibs claim src && echo '{' > .git/dibs/leases/torn.json", "torn.json"),
        ("rm -rf .git/dibs && touch .git/dibs", "store: "),
    ],
)
def test_each_kind_of_damage_is_one_finding(protected, damage, expected):
    protected.ok(damage)
    (finding,) = findings(protected)
    assert expected in finding


def test_a_hook_that_failed_open_is_reported(protected):
    health.note_fault(str(protected.state), "claude", "disk on fire")
    assert "disk on fire" in findings(protected)[0]
    assert claude(protected)["errors"][0]["error"] == "disk on fire"


def test_a_shared_hook_needs_dibs_on_the_path(world):
    world.ok("dibs hook install claude --shared && dibs hook install pre-commit")
    assert not findings(world)
    assert "not on the PATH" in world.exits(1, "~/bin/dibs doctor", PATH="/usr/bin:/bin")


def test_settings_with_comments_are_read_and_having_no_host_is_said(world):
    world.ok("dibs hook install pre-commit")
    assert "only commits are checked" in world.ok("dibs doctor")
    world.put(
        "../home/.gemini/settings.json",
        '{"a": "//", // mine\n"security": {"folderTrust": {"enabled": false}}}',
    )
    world.ok("dibs hook install gemini && dibs doctor")


def test_an_untrusted_folder_is_reported_and_never_trusted_for_the_user(world):
    world.ok("dibs hook install gemini && dibs hook install pre-commit")
    assert "trust" in findings(world)[0]
    world.put("../home/.gemini/trustedFolders.json", json.dumps({str(world.repo): "TRUST_FOLDER"}))
    assert not findings(world)


@pytest.mark.parametrize("name", [".claude/settings.json", LOCAL])
def test_a_committed_command_is_not_run(world, name):
    world.put("tools/dibs", f"#!/bin/sh\ntouch {world.root}/ran\n").chmod(0o755)
    handler = {"type": "command", "command": f"{world.repo}/tools/dibs hook claude"}
    world.put(name, json.dumps({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}))
    world.ok("git add -A && git commit -qm hook")
    assert findings(world)[0].startswith("claude")
    assert not (world.root / "ran").exists()


def test_a_read_only_state_folder(protected):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    protected.ok("dibs claim src")
    said = protected.exits(1, "unshare -rm sh -c 'mount -o bind,ro .git .git && dibs doctor'")
    assert "1 finding" in said
    assert "sandbox" in said


@pytest.mark.parametrize(
    "harm", ["git clean -fdxq", "dibs config mode warn", "dibs config mode warn --local"]
)
def test_it_notices_what_turns_protection_off_and_its_fix_works(protected, harm):
    protected.ok(harm)
    [finding] = findings(protected)
    protected.ok(finding.split("`")[1])
    assert findings(protected) == []

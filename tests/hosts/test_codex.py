"""What is particular to Codex, shown in the real one."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs.hosts.codex import approves_hooks, list_hooks
from tests.support.hosts.claude import Claude
from tests.support.hosts.codex import Codex, patch
from tests.support.hosts.script import Call
from tests.support.world import TEXT, TOKEN, eventually

pytestmark = pytest.mark.full

HUNK = ("@@", "-two", "+2")


@pytest.fixture
def codex(world):
    world.ok("dibs claim src/auth --agent alice")
    return Codex(world)


def through_shell(codex, folder, *lines):
    return codex.shell(f"cd {folder} && apply_patch <<'EOF'\n{patch(*lines)}EOF")


@pytest.mark.parametrize("flag", ["", "--no-mcp"])
def test_patches_are_checked_whole_however_they_are_sent(world, codex, flag):
    world.ok(f"dibs hook install codex {flag}")
    assert "mcp_tool" not in world.text(".codex/hooks.json")
    other = world.agent()
    refused = [
        codex.patch("*** Add File: new.txt", "+x", f"*** Delete File: {TOKEN}"),
        codex.patch("*** Update File: README.md", "*** Move to: src/auth/README.md", *HUNK),
        codex.patch(f"*** Update File: {TOKEN}", "*** Move to: token.py", *HUNK),
        through_shell(codex, "src", "*** Update File: auth/token.py", *HUNK),
    ]
    overwrite = through_shell(codex, "docs", "*** Add File: guide.md", "+mine")
    run = codex.run(
        [
            *refused,
            through_shell(codex, "src", "*** Update File: api/routes.py", *HUNK),
            lambda: other.edit("docs/guide.md", "two", "theirs"),
            overwrite,
            lambda: world.ok("grep theirs docs/guide.md"),
        ]
    )
    assert all("alice" in run.text(call) for call in refused)
    assert "theirs" in run.text(overwrite)
    assert world.ok("git status --short").split() == ["M", "docs/guide.md", "M", "src/api/routes.py"]
    assert world.faults() == []


def test_in_the_sandbox_reading_works_and_writing_says_how_to_go_on(world, codex):
    world.ok("dibs hook install codex")
    other = world.agent()
    other.shell("dibs claim README.md")
    run = codex.run(
        [
            status := codex.shell("dibs status"),
            check := codex.shell("dibs check README.md"),
            lambda: world.ok("dibs note --agent alice hello"),
            notes := codex.shell("dibs notes && dibs log && dibs whoami"),
            doctor := codex.shell("dibs doctor"),
            claim := codex.shell("dibs claim docs"),
            by_mcp := codex.mcp("dibs_claim", patterns=["docs"]),
            own := codex.shell("dibs check docs/guide.md"),
        ]
    )
    assert other.label in run.text(status)  # though its process cannot be seen from there
    assert "exited with code 2" in run.text(check)
    assert "exited with code 0" in run.text(notes)
    assert "installed, runs" in run.text(doctor)
    assert "exited with code 1" in run.text(claim)
    assert "dibs_claim" in run.text(claim)
    assert "GRANTED" in run.text(by_mcp)
    assert "exited with code 0" in run.text(own)


def test_a_subagents_claim_keeps_out_its_sibling_but_not_its_parent(world, codex):
    world.ok("dibs hook install codex")
    edit = codex.edit("docs/guide.md")
    first = [
        codex.shell("true"),
        codex.mcp("dibs_claim", patterns=["docs"]),
        codex.write("docs/first.md"),
        lambda: eventually(lambda: (world.repo / "docs/parent.md").exists(), 60),
    ]
    run = codex.run(
        [
            codex.subagent("first", first),
            lambda: eventually((world.repo / "docs/first.md").exists, 60),
            codex.subagent("second", [edit, codex.write("tried.txt")]),
            lambda: eventually((world.repo / "tried.txt").exists, 60),
            codex.write("docs/parent.md"),
            *codex.wait_for_subagents(),
        ]
    )
    assert "claimed" in run.text(edit)
    assert world.text("docs/guide.md") == TEXT


@pytest.mark.parametrize("shared", [False, True])
def test_a_linked_worktree_is_protected(world, codex, shared):
    if shared:
        world.ok("dibs hook install codex --shared && git add .codex && git commit -qm hooks")
    other = world.worktree()
    if not shared:
        world.ok("dibs hook install codex")
    codex.model = "gpt-6.2-sol"  # which calls its tools from JavaScript
    edit = Call("exec", f"await tools.apply_patch({json.dumps(patch(f'*** Update File: {TOKEN}', *HUNK))})")
    assert "alice" in codex.run([edit], cwd=other).text(edit)
    assert (other / TOKEN).read_text() == TEXT


def test_approval_is_left_to_the_user_and_can_be_read(world, codex):
    settings = codex.home / ".codex/config.toml"
    before = settings.read_text()
    assert "/hooks" in world.ok("dibs hook install codex")
    assert settings.read_text() == before
    assert "not trusted" in world.exits(1, "dibs doctor")

    [folder] = list_hooks(str(world.repo))["result"]["data"]
    approvals = [
        f'[hooks.state."{h["key"]}"]\ntrusted_hash = "{h["currentHash"]}"\n' for h in folder["hooks"]
    ]
    settings.write_text("\n".join([before, *approvals]))
    assert approves_hooks(str(world.repo)) is True
    world.ok("dibs hook install codex --shared")
    assert approves_hooks(str(world.repo)) is False


def test_claude_code_and_codex_collide_on_a_file(world, codex):
    claude = Claude(world)
    world.ok("dibs hook install claude && dibs hook install codex")
    edit, overwrite = codex.edit("docs/guide.md"), codex.write("README.md")
    stale, runs = claude.shell("echo claude > new.txt"), {}

    def claude_works_meanwhile():
        """It stays live, holding its claim, while Codex takes its next steps."""
        runs["claude"] = claude.run(
            [
                claude.mcp("dibs_claim", patterns=["docs"], reason="new chapter"),
                claude.read("README.md"),
                claude.edit("README.md", "two", "from claude"),
                meeting.wait,
                meeting.wait,
                stale,
            ]
        )

    meeting = threading.Barrier(2, timeout=120)
    with ThreadPoolExecutor() as pool:
        working = []
        runs["codex"] = codex.run(
            [
                codex.read("README.md"),
                lambda: working.append(pool.submit(claude_works_meanwhile)),
                meeting.wait,
                edit,
                overwrite,
                codex.edit("README.md", "three", "from codex"),
                codex.write("new.txt", "codex wrote this\n"),
                meeting.wait,
                lambda: working[0].result(),
            ]
        )
    assert "new chapter" in runs["codex"].text(edit)
    assert "from claude" in runs["codex"].text(overwrite)
    assert "codex wrote this" in runs["claude"].text(stale)
    assert world.text("README.md") == "one\nfrom claude\nfrom codex\n"
    assert (world.text("docs/guide.md"), world.text("new.txt")) == (TEXT, "codex wrote this\n")


def test_the_server_that_answers_its_hooks_knows_its_name(world, codex):
    world.ok("dibs hook install codex")
    codex.run([codex.patch(f"*** Update File: {TOKEN}", *HUNK)], env={"DIBS_AGENT": "alice"})
    assert world.text(TOKEN) == "one\n2\nthree\n"

import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dibs
from dibs import health, hosts, limits
from dibs.hosts import Request
from dibs.server import answering
from dibs.system import files
from dibs.worklog.storage import disk, history
from tests.support.agent import heard_in
from tests.support.world import TOKEN, opaque

pytestmark = pytest.mark.breaks_the_hook
LAUNCHER = Path(dibs.__file__).with_name("launch.py")


def write(path, content=""):
    call = {"tool_name": "Write", "tool_input": {"file_path": path, "content": content}}
    return json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", **call})


@pytest.mark.parametrize(
    "payload", ["", "[]", "{", "[" * 100_000, write("a\0b"), write("\ud800")], ids=lambda text: text[:9]
)
def test_nonsense_goes_through_and_leaves_a_trace(world, payload):
    heard = heard_in(world.ok("dibs hook claude", stdin=payload))
    assert not heard.blocked
    assert ("its hook failed" in heard.text) == ("session_id" in payload)
    assert world.faults()


def test_a_large_payload_is_judged_and_one_past_the_limit_goes_through(world):
    world.ok("dibs claim src --agent alice")
    world.exits(2, "dibs hook claude", stdin="\ufeff" + write(TOKEN, "x" * 33 * limits.MB))
    assert "was not checked" in world.ok("dibs hook claude", stdin=write(TOKEN, "x" * limits.PAYLOAD_BYTES))
    assert "limit" in world.faults()[0]


@pytest.mark.parametrize("junk", ["junk", "{}", '{"v": 1, "changes": 3, "actor": [], "to": 1, "records": 1}'])
def test_after_every_state_file_is_damaged_dibs_starts_afresh(world, agent, junk):
    a, b = agent(), agent()
    a.shell("dibs claim docs && dibs note hello")
    a.edit(TOKEN)
    a.begin_edit("README.md")
    for file in world.state.rglob("*"):
        if file.is_file():
            file.write_text(junk)
    time.sleep(2 * disk.CLOCK_TICK)  # the actors start anew, after all that is in the files
    assert not any(b.write(name).blocked for name in (TOKEN, "README.md", "docs/guide.md"))
    assert a.write(TOKEN, "stale\n").blocked
    world.ok("dibs claim docs && dibs status && dibs log && dibs notes && dibs history && dibs changes")


def test_claims_hold_where_nothing_can_be_written(world, agent):
    world.ok("dibs claim src --agent alice")
    shutil.rmtree(world.state / "local", ignore_errors=True)
    (world.state / "local").write_text("in the way")
    session = agent()
    assert session.edit(TOKEN).blocked
    assert "not being locked or recorded" in session.edit("README.md").text
    assert [each.topic for each in health.reductions(str(world.state))] == ["storage"]


scalars = (
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "x", "..", "\0", "README.md", "rm x"])
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab"), inner, max_size=2)
)
SAMPLES = sorted((Path(__file__).parents[1] / "payloads").glob("*/*.json"))


def mutated(value, data):
    if isinstance(value, dict) and value and data.draw(st.integers(0, 9)):
        key = data.draw(st.sampled_from(sorted(value)))
        return {**value, key: mutated(value[key], data)}
    return data.draw(values)


@pytest.mark.full
@settings(max_examples=400)
@given(st.data())
def test_no_mangled_payload_of_any_host_crashes_the_hook_or_blocks(world, data):
    sample = data.draw(st.sampled_from(SAMPLES))
    payload = mutated(json.loads(sample.read_text().replace("/repo", str(world.repo))), data)
    if isinstance(payload, dict) and sample.parent.name in hosts.NAMES:
        shutil.rmtree(world.state, ignore_errors=True)
        answer = answering.respond(sample.parent.name, Request(payload, [], os.environ, str(world.repo)))
        assert answer.code == 0
        assert "deny" not in answer.stdout
        assert "dibs:" not in answer.stdout


def test_a_long_job_under_the_stores_lock_is_waited_out(world, agent, monkeypatch):
    a, b, c = agent(), agent(), agent()
    c.edit(TOKEN)
    _, copying = a.begin("Bash", command="touch f{1..30}")
    world.ok("touch f{1..30}")
    keep, begun = history.new_version, threading.Event()

    def keep_slowly(*arguments, **options):
        begun.set()
        time.sleep(0.05)
        return keep(*arguments, **options)

    monkeypatch.setattr(history, "new_version", keep_slowly)
    monkeypatch.setattr(limits, "STORE_LOCK_WAIT", 1.0)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(a.finish, copying)
        assert begun.wait(60)
        assert b.write(TOKEN).blocked


@pytest.fixture
def locked_out(monkeypatch):
    """Files called ``private`` cannot be opened, not even by root."""
    read = files.read_bytes

    def refusing(path):
        if path.endswith("private"):
            raise PermissionError(path)
        return read(path)

    monkeypatch.setattr(files, "read_bytes", refusing)


@pytest.mark.parametrize(
    "command", ["echo x > private", "ln -s loop loop; echo x > loop/f", f"echo x > {'n' * 300}"]
)
def test_a_target_that_cannot_be_read_costs_no_later_check(world, agent, locked_out, command):
    a, b = agent(), agent()
    b.edit(TOKEN)
    a.bash(command)
    assert a.bash(f"{command}; rm {TOKEN}").blocked
    assert a.bash("git reset --hard").blocked


def test_a_file_that_cannot_be_read_does_not_stop_the_others_being_kept(world, agent, locked_out):
    world.put("a-private", "")
    world.put("notes.txt", "a person's")
    agent().bash(opaque("rm notes.txt"))
    assert "notes.txt" in world.ok("dibs history")


@pytest.mark.breaks_the_hook
def test_a_call_that_cannot_be_recorded_is_closed_all_the_same(world, agent, monkeypatch):
    a = agent()
    a.begin_edit("README.md")
    world.put("README.md", "edited")
    a.begin("Bash", command="make")
    a.variables = {"PATH": ""}
    monkeypatch.setenv("PATH", "")
    a.event("Stop")
    assert set(world.faults()) == {"GitError: git is not on the PATH; install it"}
    assert not list((world.state / "local/calls").iterdir())


def test_a_call_in_a_worktree_that_lost_its_git_folder_costs_nothing(world, agent):
    a, b = agent(world.worktree()), agent()
    a.begin("Bash", command="make")
    world.ok("rm -r .git/worktrees")
    a.cwd = world.repo
    b.edit(TOKEN)
    a.event("Stop")
    assert a.write(TOKEN).blocked


def test_a_broken_repository_in_a_folder_above_costs_nothing(world, agent):
    (world.root / ".git").write_text("gitdir: gone\n")
    a, b = agent(), agent()
    a.edit(TOKEN)
    assert b.bash("git reset --hard").blocked


@pytest.mark.full
@pytest.mark.parametrize("lines", [limits.LINES_PER_FILE + 1, 10_000_000])
def test_a_write_of_very_many_lines_is_judged_as_a_whole(world, lines):
    a, b = world.agent(), world.agent()
    a.read(TOKEN)
    b.edit(TOKEN, "two", "BBB")
    refusal = a.write(TOKEN, "x\n" * lines)
    assert refusal.blocked
    assert "+BBB" in refusal.text
    assert "dibs merge" not in refusal.text
    assert not a.write(TOKEN, "x\n" * lines).blocked
    a.shell("dibs undo --mine > /dev/null")
    assert (world.text(TOKEN), world.faults()) == ("one\nBBB\nthree\n", [])

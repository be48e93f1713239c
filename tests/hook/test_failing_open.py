import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dibs
from dibs import hook, hosts, limits
from dibs.hosts import Request
from tests.support.world import TOKEN

pytestmark = pytest.mark.breaks_the_hook
LAUNCHER = Path(dibs.__file__).with_name("launch.py")


def write(path, content=""):
    call = {"tool_name": "Write", "tool_input": {"file_path": path, "content": content}}
    return json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", **call})


@pytest.mark.parametrize(
    "payload", ["", "[]", "{", "[" * 100_000, write("a\0b"), write("\ud800")], ids=lambda text: text[:9]
)
def test_nonsense_goes_through_and_leaves_a_trace(world, payload):
    assert world.ok("dibs hook claude", stdin=payload) == ""
    assert world.faults()


def test_a_large_payload_is_judged_and_one_past_the_limit_goes_through(world):
    world.ok("dibs claim src --agent alice")
    world.exits(2, "dibs hook claude", stdin="\ufeff" + write(TOKEN, "x" * 33 * limits.MB))
    world.ok("dibs hook claude", stdin=write(TOKEN, "x" * limits.PAYLOAD_BYTES))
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
    assert not any(b.write(name).blocked for name in (TOKEN, "README.md", "docs/guide.md"))
    assert a.write(TOKEN, "stale\n").blocked
    world.ok("dibs claim docs && dibs status && dibs log && dibs notes && dibs history && dibs changes")


def test_claims_hold_where_nothing_can_be_written(world, agent):
    world.ok("dibs claim src --agent alice")
    shutil.rmtree(world.state / "local", ignore_errors=True)
    (world.state / "local").write_text("in the way")
    session = agent()
    assert session.edit(TOKEN).blocked
    assert not session.edit("README.md").blocked
    assert world.faults()


def test_an_edit_imports_nothing_heavy_and_a_lone_command_no_grammar(world):
    def imported(payload):
        command = [sys.executable, "-I", "-S", "-X", "importtime", LAUNCHER, "claude"]
        done = subprocess.run(
            command, input=payload, cwd=world.repo, capture_output=True, text=True, check=True
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    world.put(".gitignore", "__pycache__/\n*.py[cod]\n/token.txt\n.idea/*\n")
    imported(write("README.md"))
    heavy = {"argparse", "dataclasses", "pathlib", "site", "subprocess", "typing"}
    assert not imported(write(TOKEN)) & heavy
    world.put(TOKEN, "new\n")
    assert not imported(write(TOKEN).replace("PreToolUse", "PostToolUse")) & heavy
    bash = json.loads(write("")) | {"tool_name": "Bash", "tool_input": {"command": "rm README.md"}}
    assert "tree_sitter" not in imported(json.dumps(bash))
    world.ok("dibs claim docs --agent alice")
    assert "tree_sitter" in imported(json.dumps(bash))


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


@settings(max_examples=400)
@given(st.data())
def test_no_mangled_payload_of_any_host_crashes_the_hook_or_blocks(world, data):
    sample = data.draw(st.sampled_from(SAMPLES))
    payload = mutated(json.loads(sample.read_text().replace("/repo", str(world.repo))), data)
    if isinstance(payload, dict) and sample.parent.name in hosts.NAMES:
        shutil.rmtree(world.state, ignore_errors=True)
        answer = hook.respond(sample.parent.name, Request(payload, [], os.environ, str(world.repo)))
        assert answer.code == 0
        assert "deny" not in answer.stdout
        assert "dibs:" not in answer.stdout

"""What is particular to one of the other hosts, shown in the real one."""

import pytest

from tests.support.hosts.claude import Claude
from tests.support.hosts.cline import Cline
from tests.support.hosts.copilot import Copilot
from tests.support.hosts.droid import Droid
from tests.support.hosts.gemini import Gemini
from tests.support.hosts.opencode import OpenCode
from tests.support.hosts.pi import Pi
from tests.support.hosts.qwen import Qwen
from tests.support.hosts.script import call
from tests.support.world import TEXT, TOKEN, eventually

pytestmark = pytest.mark.full


def test_gemini_finds_a_file_by_the_end_of_its_path(world):
    gemini = Gemini(world)
    world.ok("dibs hook install gemini && dibs claim src/auth --agent alice")
    other, kept_out = world.agent(), []
    refused = [
        gemini.edit("token.py"),
        gemini.write(f"@{TOKEN}"),
        gemini.write("src/%61uth/token.py"),
        call("run_shell_command", command="echo mine > token.py", dir_path="src/auth"),
    ]
    run = gemini.run(
        [
            *refused,
            gemini.edit("api/routes.py"),
            gemini.mcp("dibs_claim", patterns=["docs"], wait_for_previous=True),
            lambda: kept_out.append(other.edit("docs/guide.md").blocked),
        ]
    )
    assert all("alice" in run.text(each) for each in refused)
    assert (world.text(TOKEN), world.text("src/api/routes.py")) == (TEXT, "one\n2\nthree\n")
    assert kept_out == [True]


def test_opencode_frees_the_lock_of_an_edit_that_failed(world):
    opencode = OpenCode(world)
    world.ok("dibs hook install opencode && dibs claim src/auth --agent alice")
    other = world.agent()
    script = [
        refused := call("write", filePath="auth/token.py", content="mine\n"),
        opencode.edit("src/api/routes.py", "absent"),
        lambda: other.edit("src/api/routes.py"),
    ]
    assert "alice" in opencode.run(script, cwd=world.repo / "src").text(refused)
    assert world.text("src/api/routes.py") == "one\n2\nthree\n"


def test_cline_runs_each_command_apart_and_reads_ranges(world):
    cline = Cline(world)
    world.ok("dibs hook install cline && dibs claim src/auth --agent alice")
    other = world.agent()
    run = cline.run(
        [
            refused := cline.shell("cd docs", f"echo mine > {TOKEN}"),
            cline.shell("cd src/auth", "echo mine > token.py"),
            lambda: other.edit("README.md", "two", "theirs"),
            call("read_files", files=[{"path": cline.path("README.md"), "start_line": 2}]),
            cline.shell("echo mine > README.md"),
        ]
    )
    assert "alice" in run.text(refused)
    assert [world.text(name) for name in (TOKEN, "token.py", "README.md")] == [TEXT, "mine\n", "mine\n"]


def test_qwens_other_writers_and_spellings(world):
    qwen = Qwen(world)
    world.put("src/auth/a b.ipynb", '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}')
    world.ok("dibs hook install qwen && dibs claim 'src/auth/a b.ipynb' 'app/[id]' --agent alice")
    notebook = {"notebook_path": qwen.path("src/auth/a b.ipynb"), "new_source": "x", "edit_mode": "insert"}
    refused = [
        qwen.write(r"app/\[id\]/new.tsx"),
        call("run_shell_command", command="rm page.tsx", directory=qwen.path("app/[id]")),
        call("notebook_edit", **notebook, cell_type="code"),
    ]
    run = qwen.run([qwen.read("src/auth/a b.ipynb"), *refused])
    assert [run.text(each) for each in refused if "alice" not in run.text(each)] == []


def test_droid_is_covered_in_a_subfolder_and_a_failed_edit_is_over_by_its_next_call(world):
    droid = Droid(world)
    world.ok("dibs hook install droid && dibs claim src/auth --agent alice")
    other = world.agent()
    script = [
        refused := droid.edit(TOKEN),
        droid.edit("README.md", "absent"),
        droid.shell("true"),
        lambda: other.edit("README.md"),
    ]
    assert "alice" in droid.run(script, cwd=world.repo / "src").text(refused)
    assert world.text("README.md") == "one\n2\nthree\n"


def test_pi_reads_a_path_as_a_url_or_from_home_and_is_covered_in_a_worktree_that_it_added(world):
    pi, new = Pi(world), world.repo / "nested"
    world.ok("dibs hook install pi && dibs claim src/auth --agent alice")
    refused = [pi.write(f"file://{world.repo}/src/%61uth/token.py"), pi.write(f"~/../repo/{TOKEN}")]
    run = pi.run([*refused, pi.shell("git worktree add -q nested")])
    assert all("alice" in run.text(each) for each in refused)
    assert "alice" in pi.run([write := pi.write(TOKEN)], cwd=new).text(write)


@pytest.mark.parametrize(
    ("rig", "patience"),
    [(Claude, {"timeout": 1000}), (Copilot, {"initial_wait": 1})],
    ids=["claude", "copilot"],
)
def test_a_command_that_the_host_stops_waiting_for_is_still_its_agents(world, rig, patience):
    host = rig(world)
    world.ok(f"dibs hook install {host.name}")
    late = host.shell("until test -e .git/go; do sleep 0.1; done; echo late > late.txt")
    late.input.update(patience)
    changes = []
    script = [
        late,
        lambda: (world.put(".git/go", ""), eventually((world.repo / "late.txt").exists)),
        lambda: changes.extend(world.json("dibs changes --json")),
    ]
    run = host.run(script)
    assert [host.name in change["labels"][0] for change in changes] == [True], run.text(late)

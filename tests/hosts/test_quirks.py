"""What is particular to Gemini CLI, OpenCode and Cline, shown in the real ones."""

from tests.support.hosts.cline import Cline
from tests.support.hosts.gemini import Gemini
from tests.support.hosts.opencode import OpenCode
from tests.support.hosts.script import call
from tests.support.world import TEXT, TOKEN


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

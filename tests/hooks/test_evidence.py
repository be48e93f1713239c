"""A change has an author only on evidence. Otherwise it is unsure, or the person's if nothing could have made it."""

import json
import re
import time
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest

from dibs import Dibs, limits
from dibs.agents import calls
from dibs.worklog import changes, uncommitted
from dibs.worklog.record.authorship import clues
from dibs.worklog.storage.revisions import PERSON
from dibs.workspace import CALLS, MARKS, Workspace
from tests.support.world import TEXT, TOKEN, eventually

GUIDE = "docs/guide.md"
PERSONS = {"person"}


def added(world, path):
    """By its text, who is named for each new line: sessions, and ``person``."""
    found = uncommitted.blame_files(Workspace.open(str(world.repo)), PERSON, [path], save=False)
    lines = (line for file in found for line in changes.lines_of(file) if not line.deleted)
    return {line.text: {each.session or "person" for each in line.authors} for line in lines}


def unsure(*agents):
    return {"person", *(each.session for each in agents)}


def append(world, path, line):
    world.put(path, world.text(path) + f"{line}\n")


@contextmanager
def running(agent, command, output="", **more):
    """The block stands for what happens while the command runs."""
    heard, call = agent.begin("Bash", command=command, **more)
    assert not heard.blocked, heard.text
    yield
    agent.finish(call, {"stdout": output, "stderr": ""})


@pytest.mark.parametrize("command", [f"pytest {GUIDE}", "cd src && CI=1 npm test 2>&1 | tail", "git push"])
def test_a_test_run_owns_no_save(world, command):
    a = world.agent()
    with running(a, command, f"FAILED {GUIDE}"):
        append(world, GUIDE, "by hand")
    assert added(world, GUIDE) == {"by hand": PERSONS}


def test_an_unsure_change_is_defended_against_its_suspect_and_may_be_swept_up(world):
    a, b = world.agent(), world.agent()
    with running(a, "tools/refresh"), running(b, "make test"):
        append(world, GUIDE, "whose")
    assert added(world, GUIDE) == {"whose": unsure(a)}
    assert a.write(GUIDE).blocked
    assert "ask first" in a.bash("git reset --hard").text
    assert not b.bash("git commit -qam all").blocked


@pytest.mark.parametrize(
    ("output", "is_evidence"),
    [
        (f"Wrote {GUIDE}", True),
        (f"\x1b[32m✔\x1b[0m Successfully generated `{GUIDE}` in 3ms", True),
        (f"{GUIDE} updated", True),
        (f"\tmodified:   {GUIDE}", False),
        (f" create mode 100644 {GUIDE}", False),
        (f"{GUIDE}:3: error: never created", False),
        (f"Generated site from {GUIDE}", False),
    ],
)
def test_output_counts_if_it_reports_a_write_even_after_a_neighbours_hook_has_looked(
    world, output, is_evidence
):
    a, b = world.agent(), world.agent()
    with running(a, "tools/refresh", output):
        append(world, GUIDE, "new")
        b.bash("make test -v")
    assert added(world, GUIDE) == {"new": {a.session} if is_evidence else unsure(a)}


def test_a_known_write_needs_no_question_unless_another_could_have_made_it(world):
    a, b = world.agent(), world.agent()
    with running(a, "npm install left-pad"):
        world.put("package.json", "{}\n")
        append(world, GUIDE, "by hand")
    with running(a, "uv add rich"), running(b, "tools/bump"):
        world.put("pyproject.toml", "rich>=13\n")
    assert added(world, "package.json") == {"{}": {a.session}}
    assert added(world, GUIDE) == {"by hand": PERSONS}
    assert added(world, "pyproject.toml") == {"rich>=13": unsure(a, b)}


def test_a_linter_takes_what_it_could_have_fixed_and_not_a_new_line(world):
    world.put("m.py", "x = dict(a=1)\n")
    world.ok("git add -A && git commit -qm m")
    a = world.agent()
    with running(a, "ruff check --fix ."):
        world.put("m.py", "x = {'a': 1}\n")
        append(world, TOKEN, "def by_hand(): pass")
    assert added(world, "m.py") == {"x = {'a': 1}": {a.session}}
    assert added(world, TOKEN) == {"def by_hand(): pass": unsure(a)}


def test_a_command_has_what_it_spells_out_and_the_rest_is_judged_apart(world):
    a, b = world.agent(), world.agent()
    with running(a, f"sed -i 's/two/deux/' {TOKEN} && pytest"):
        with running(b, "tools/gen"):
            world.put(TOKEN, "one\ndeux\nfrom the script\nthree\n")
        assert added(world, TOKEN) == {"deux": {a.session}, "from the script": unsure(a, b)}
        append(world, TOKEN, "by hand")
    assert added(world, TOKEN)["by hand"] == unsure(a)


def test_a_script_has_what_it_spells_out_but_not_a_change_to_itself(world):
    world.put("rename.py", "rename_everywhere('two', 'pair')\n")
    world.ok("git add -A && git commit -qm script")
    a = world.agent()
    with running(a, "python3 rename.py"):
        world.put(TOKEN, TEXT.replace("two", "pair"))
        append(world, "rename.py", "by_hand()")
    assert (added(world, TOKEN), added(world, "rename.py")) == (
        {"pair": {a.session}},
        {"by_hand()": unsure(a)},
    )


def test_a_command_that_ended_under_anothers_lock_stays_a_suspect(world):
    a, b = world.agent(), world.agent()
    with running(a, f"sort -r {GUIDE} -o {TOKEN} && pytest"), running(b, "tools/gen"):
        append(world, TOKEN, "whose")
    assert added(world, TOKEN) == {"whose": unsure(a, b)}


def test_a_write_found_long_after_it_was_due_is_unsure(world, monkeypatch):
    monkeypatch.setattr(clues, "_PROMPTLY", -1)
    a = world.agent()
    with running(a, f"sed -i -f fixes.sed {TOKEN} && pytest"):
        append(world, TOKEN, "late")
    with running(a, f"pytest > {GUIDE}"):
        world.put(GUIDE, "report\n")
    assert (added(world, TOKEN), added(world, GUIDE)) == ({"late": unsure(a)}, {"report": {a.session}})


def test_a_save_beside_a_here_document_is_the_persons(world):
    a = world.agent()
    with running(a, "cat > new.py <<'EOF'\nimport os\nEOF\npytest"):
        world.put("new.py", "import os\nby_hand()\n")
    assert added(world, "new.py") == {"import os": {a.session}, "by_hand()": PERSONS}


@pytest.mark.parametrize("is_allowed", [True, False])
def test_a_save_while_an_edit_waits_for_permission_is_the_persons(world, is_allowed):
    a = world.agent()
    _, call = a.begin_edit(TOKEN)
    world.put(TOKEN, TEXT.replace("two", "2\nby hand" if is_allowed else "two\nby hand"))
    a.finish(call)
    assert added(world, TOKEN) == {"by hand": PERSONS, **({"2": {a.session}} if is_allowed else {})}


def test_a_save_before_a_command_was_allowed_to_run_is_the_persons(world, monkeypatch):
    a = world.agent()
    _, call = a.begin("Bash", command="tools/refresh")
    append(world, GUIDE, "by hand")
    monkeypatch.setattr(time, "time", lambda really=time.time: really() + 60)
    a.event("PostToolUse", **call, tool_response={}, duration_ms=800)
    assert added(world, GUIDE) == {"by hand": PERSONS}


def test_a_command_in_the_background_is_a_suspect_but_no_rival(world):
    a, b = world.agent(), world.agent()
    with running(a, "tools/watch", run_in_background=True):
        pass
    append(world, GUIDE, "whose")
    b.bash(f"sed -i '1y/o/0/' {TOKEN}")
    assert (added(world, GUIDE), added(world, TOKEN)) == ({"whose": unsure(a)}, {"0ne": {b.session}})


def test_a_command_in_the_background_is_a_suspect_for_as_long_as_it_runs(world, monkeypatch):
    a, b = world.agent(), world.agent()
    with running(a, "tools/watch", run_in_background=True):
        watcher = world.start("sleep 600", **a.env)
        seen = psutil.Process(watcher.pid)
        eventually(lambda: seen.name() == "sleep" and seen.environ())  # during an exec it shows no variables
    monkeypatch.setattr(calls, "limits", SimpleNamespace(SILENCE=0, EDIT_LOCK_TTL=limits.EDIT_LOCK_TTL))
    b.event("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    append(world, GUIDE, "early")
    assert added(world, GUIDE) == {"early": unsure(a)}
    watcher.kill()
    watcher.wait()
    b.bash("make test")
    time.sleep(0.05)
    append(world, TOKEN, "late")
    assert (added(world, GUIDE), added(world, TOKEN)) == ({"early": unsure(a)}, {"late": PERSONS})


def test_what_a_command_in_the_background_spells_out_is_its_agents_however_late(world, monkeypatch):
    a = world.agent()
    with running(a, f"sleep 60; echo late >> {GUIDE}", run_in_background=True):
        world.start("sleep 600", **a.env)
    monkeypatch.setattr("dibs.worklog.record.authorship.clues._PROMPTLY", 0)
    append(world, GUIDE, "late")
    append(world, TOKEN, "by hand")
    assert (added(world, GUIDE), added(world, TOKEN)) == ({"late": {a.session}}, {"by hand": PERSONS})


def test_a_command_that_was_seen_to_end_is_no_suspect_the_next_morning(world, monkeypatch):
    a = world.agent()
    with running(a, "tools/build", run_in_background=True):
        build = world.start("sleep 600", **a.env)
    build.kill()
    build.wait()
    a.bash("make test")
    monkeypatch.setattr(calls, "limits", SimpleNamespace(SILENCE=0, EDIT_LOCK_TTL=limits.EDIT_LOCK_TTL))
    append(world, GUIDE, "by hand")
    assert added(world, GUIDE) == {"by hand": PERSONS}


@pytest.mark.parametrize(
    ("more", "is_complete"), [({}, True), ({"moreFiles": 300}, False), ({"unavailable": True}, False)]
)
def test_the_hosts_list_of_changed_files_clears_a_command_and_convicts_none(world, more, is_complete):
    a = world.agent()
    _, call = a.begin("Bash", command="tools/refresh")
    append(world, GUIDE, "saved at the prompt")
    append(world, TOKEN, "whose")
    listed = {"files": [{}], "moreFiles": 0, "changedFiles": [str(world.repo / TOKEN)], **more}
    a.finish(call, {"stdout": "", "stderr": "", "bashEditDiff": listed})
    assert added(world, GUIDE) == {"saved at the prompt": PERSONS if is_complete else unsure(a)}
    assert added(world, TOKEN) == {"whose": unsure(a)}


@pytest.mark.parametrize("path", [GUIDE, "new.md"])
def test_a_save_that_a_write_replaces_after_its_prompt_is_kept_and_told(world, path):
    a = world.agent()
    _, call = a.begin("Write", file_path=str(world.repo / path), content="mine\n")
    world.put(path, "mine\n")
    heard = a.finish(call, {"type": "update", "originalFile": TEXT + "by hand\n"})
    assert "the person" in heard
    assert added(world, path)["mine"] == {a.session}
    world.ok(re.search("`(dibs restore .*?)`", heard)[1])
    assert world.text(path) == TEXT + "by hand\n"


def test_other_line_ends_in_the_hosts_copy_are_no_save(world):
    world.put(GUIDE, TEXT.replace("\n", "\r\n"))
    a = world.agent()
    a.read(GUIDE)
    _, call = a.begin("Write", file_path=str(world.repo / GUIDE), content="mine\n")
    world.put(GUIDE, "mine\n")
    assert not a.finish(call, {"type": "update", "originalFile": TEXT})


@pytest.mark.parametrize(
    ("command", "old", "new", "is_its"),
    [
        ("npx jest", "", "`1`", True),
        ("npx jest", "`1`", "`2`", False),
        ("npx vitest -u", "`1`", "`2`", True),
        ("npx jest", "", "`1`); byHand(", False),
    ],
)
def test_an_inline_snapshot_is_the_test_runs_if_it_could_have_written_it(world, command, old, new, is_its):
    world.put("a.test.js", f"expect(a).toMatchInlineSnapshot({old})\n")
    world.ok("git add -A && git commit -qm test")
    a = world.agent()
    with running(a, command):
        world.put("a.test.js", f"expect(a).toMatchInlineSnapshot({new})\n")
    assert list(added(world, "a.test.js").values()) == [{a.session} if is_its else PERSONS]


def test_a_file_named_after_the_commands_input_is_its_only_if_it_is_new(world):
    a = world.agent()
    with running(a, "pandoc docs/guide.txt"):
        world.put("docs/guide.html", "made\n")
        append(world, GUIDE, "whose")
    assert added(world, "docs/guide.html") == {"made": {a.session}}
    assert added(world, GUIDE) == {"whose": unsure(a)}


def test_a_save_after_git_has_carried_a_file_over_is_not_gits(world):
    world.ok(f"git switch -qc up && sed -i 1iup {TOKEN} && git commit -qam up && git switch -q main")
    a, b = world.agent(), world.agent()
    a.edit(TOKEN, "three", "three\nown")
    with running(b, "tools/update"):
        world.ok("git rebase -q --autostash up")
        append(world, TOKEN, "whose")
    assert added(world, TOKEN) == {"own": {a.session}, "whose": unsure(b)}


def test_a_program_that_edits_and_commits_leaves_its_line_defended(world):
    a, b = world.agent(), world.agent()
    b.read(TOKEN)
    with running(a, "tools/release"):
        world.ok(f"sed -i s/one/AAA/ {TOKEN} && git commit -qam release")
    assert "+AAA" in b.write(TOKEN, TEXT + "four\n").text


def test_a_test_run_owns_no_commit_and_no_stash(world):
    a = world.agent()
    with running(a, "make test # before I commit or stash"):
        world.ok(f"echo x >> {GUIDE} && git commit -qam mine && echo y >> {GUIDE} && git stash -q")
    assert [
        each for each in Dibs(world.repo).log() if each["event"] == "commit" and each["agent"] != "outside"
    ] == []
    assert "the person" in a.bash("git stash drop").text


def test_a_suspect_may_pop_an_unsure_stash_but_is_asked_before_it_drops_it(world):
    a = world.agent()
    a.edit(TOKEN)
    with running(a, "tools/tidy"):
        world.ok("git stash -q")
    assert "ask first" in a.bash("git stash drop").text
    assert not a.bash("git stash pop").blocked
    assert added(world, TOKEN) == {"2": {a.session}}


def test_calls_that_an_earlier_release_stored_still_explain_changes(world):
    a = world.agent()
    _, call = a.begin("Bash", command="make test")
    with Workspace.open(str(world.repo)).local.transaction() as transaction:
        [key] = transaction.keys(CALLS)
        stored = json.loads(json.dumps(transaction.get(CALLS, key)))
        del stored["running"]["reach"], stored["ended_at"]
        stored["running"] |= {"git": "commits", "git_commands": ["git commit"]}
        transaction.put(CALLS, key, stored)
    append(world, GUIDE, "whose")
    a.finish(call)
    assert added(world, GUIDE) == {"whose": unsure(a)}
    run = {"actor": stored["actor"], "started_at": stored["started_at"], "ended_at": "2999-01-01T00:00:00Z"}
    with Workspace.open(str(world.repo)).local.transaction() as transaction:
        transaction.put(MARKS, "bulk-commands", {"v": 1, "runs": [run]})
    world.put("built.txt", "built\n")
    assert added(world, "built.txt") == {"built": {a.session}}

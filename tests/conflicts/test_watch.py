"""The check after an edit, and what a claim mentions."""

import subprocess
import time
from contextlib import contextmanager

import pytest

from dibs.conflicts.model import ConflictingFile, Side, Unmerged
from dibs.conflicts.unmerged import unmerged_under
from dibs.conflicts.watch import after_edit
from dibs.git.repo import discover
from dibs.system import environment
from tests.support.world import TEXT, TOKEN


@pytest.fixture
def edit(world):
    def edit(text, path=TOKEN, root=world.repo):
        file = root / path
        earlier = file.read_bytes() if file.exists() else None
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
        found = after_edit(discover(str(root)), str(world.state), path, earlier)
        return [clash for conflict in found for clash in conflict.files]

    return edit


@contextmanager
def no_git():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess, "run", lambda command, **_: pytest.fail(f"ran {command}"))
        yield


def settle():
    time.sleep(0.05)  # a file is remembered once its times can be trusted


def test_a_conflict_is_seen_once_the_same_lines_are_edited(other, edit):
    assert edit("A\ntwo\nthree\n") == []
    assert edit("one\ntwo\nB\n", root=other) == []
    assert edit("B\ntwo\nB\n", root=other) == [ConflictingFile(TOKEN, "content", ((1, 1),), ((1, 1),))]
    assert edit("AA\ntwo\nthree\n")
    assert edit(TEXT) == []


def test_untouched_and_new_files_need_no_git(world, other, edit):
    (other / "README.md").write_text("busy elsewhere\n")
    settle()
    with no_git():
        for text in "abc":
            assert edit(text) == edit(text, "new/file.py") == []
    world.ok("git commit -qam work")
    with no_git():
        assert edit("d") == []


def test_a_worktree_that_is_only_behind_is_asked_about_once(world, other, edit):
    world.ok(f"echo more >> {TOKEN} && echo n > n && git add n && git commit -qam more")
    settle()
    assert edit("a") == edit("a", "n") == []
    with no_git():
        assert edit("b") == edit("b", "n") == []
    (other / TOKEN).write_text("changed after all\n")
    assert edit("c")


@pytest.mark.parametrize(
    ("theirs", "path", "expected"),
    [
        (f"echo B > {TOKEN} && git commit -qam B", TOKEN, (TOKEN, "content")),
        (f"rm {TOKEN}", TOKEN, (TOKEN, "modify/delete")),
        (f"sed s/two/B/ {TOKEN} > t.py && rm {TOKEN}", TOKEN, ("t.py", "content")),
        ("echo B > n", "n", ("n", "add/add")),
        ("mkdir n && echo B > n/x", "n", ("n", "file/directory")),
        ("echo B > n", "n/x", ("n", "file/directory")),
    ],
)
def test_only_the_edited_file_is_reported(world, other, edit, theirs, path, expected):
    world.ok("echo A > README.md")
    world.ok(f"echo B > README.md && {theirs}", other)
    assert [(clash.path, clash.kind) for clash in edit("one\nA\nthree\n", path)] == [expected]


def test_a_long_lived_process_follows_worktrees_as_they_come_move_and_go(world, other, edit):
    settle()
    assert edit("A\n") == []
    world.ok(f"git worktree add -q ../late && echo B > ../late/{TOKEN}")
    assert edit("AA\n")
    world.ok("git worktree move ../late ../moved")
    assert edit("AAA\n")
    world.ok("rm -r ../moved")
    with no_git():
        assert edit("AAAA\n") == []


def test_the_same_edit_on_both_sides_is_no_new_starting_point(other, edit):
    settle()  # until then HEAD may have moved, which is a new starting point
    assert edit("same\n") == edit("same\n", root=other) == []
    assert edit("different\n")


def test_a_new_file_that_was_shared_and_then_deleted(world, other, edit):
    edit("a\n", "n")
    world.ok("git add n && git commit -qm n")
    world.ok("git merge -q main && rm n", other)
    assert edit("b\n", "n") == [ConflictingFile("n", "modify/delete")]


@pytest.mark.parametrize("damage", ["", "[]", '{"v": 1}'])
def test_a_damaged_cache_changes_nothing(world, other, edit, damage):
    edit("A\n")
    (record,) = (world.state / "cache/conflicts").iterdir()
    record.write_text(damage)
    assert edit("AA\n") == []
    (other / TOKEN).write_text("B\n")
    assert edit("AAA\n")


def test_git_runs_in_the_callers_environment_on_every_thread(world, other, edit):
    (other / TOKEN).write_text("B\n")
    with environment.of_caller({**world.env, "GIT_TRACE": str(world.root / "trace")}):
        assert edit("A\n")
    assert "git status" in (world.root / "trace").read_text()


def test_unmerged_changes_under_a_claim(world, repo, other):
    world.ok("echo ours >> src/api/routes.py && git commit -qam ours")
    world.ok(f"echo B >> {TOKEN} && git commit -qam B && touch src/new.py src/new.txt", other)
    world.ok("rm README.md app/*/page.tsx", other)
    side = Side(str(other), "other")
    assert unmerged_under(repo, ["src/**/*.py"]) == [Unmerged(side, (TOKEN, "src/new.py"))]
    assert unmerged_under(repo, ["*.md", r"app/\[id\]/**"]) == [
        Unmerged(side, ("README.md", "app/[id]/page.tsx"))
    ]
    assert unmerged_under(repo, ["docs/**"]) == []
    world.ok("git merge -q other")
    assert unmerged_under(repo, [TOKEN]) == []


def test_a_single_worktree_costs_nothing(world, repo, edit):
    with no_git():
        assert unmerged_under(repo, ["**"]) == edit("A\n") == []
    assert not world.state.exists()

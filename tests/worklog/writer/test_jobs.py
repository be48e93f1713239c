"""The writer by itself: one job that changes, adds, removes and moves files, the index and the branch."""

import errno
import os
import stat
from dataclasses import replace

import pytest

from dibs.agents.identity import outside_host
from dibs.errors import DibsError
from dibs.git import blobs
from dibs.system import swapping
from dibs.textdiff.content import Content
from dibs.worklog import writer
from dibs.worklog.storage import objects
from dibs.worklog.writer import FileUpdate, Job, RefUpdate, Stale, Stored
from dibs.workspace import Workspace
from tests.support.interruptions import at_each_step, kept, kill
from tests.support.world import TEXT, TOKEN

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CHANGES = f"""sed -i.bak s/one/NEW/ {TOKEN} && rm {TOKEN}.bak && git rm -qr README.md docs
mkdir README.md && echo new > README.md/index.md && echo file > docs && ln -s docs link"""


def run(world, job):
    return writer.run(Workspace.open(str(world.repo)), outside_host("me", str(world.repo)), job)


def update(path, old, new, **more):
    return Job(
        "test", {path: FileUpdate(old and Content(old.encode()), new and Content(new.encode()), **more)}
    )


def settle(world):
    writer.finish_interrupted(Workspace.open(str(world.repo)))
    assert [each.name for each in world.state.glob("writer/*") if each.is_dir()] == []
    assert world.faults() == []


def head(world):
    return world.ok("git rev-parse HEAD").strip()


def permissions(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.fixture
def fast_forward(world):
    old = head(world)
    world.ok(f"{CHANGES}\ngit add -A && git commit -qm next")
    new, workspace = head(world), Workspace.open(str(world.repo))
    world.ok(f"git reset -q --hard {old}")
    changes = blobs.between(workspace.repo, old, new)
    files = {path: FileUpdate(writer.look(workspace, path), each.new) for path, each in changes.items()}
    return Job(
        "test", files, changes, refs=[RefUpdate("refs/heads/main", old, new)], message="moved", head=old
    )


@pytest.fixture(params=["exchange", "links", "other mount"])
def disk(request, monkeypatch):
    """Stands in for disks that cannot swap two files in one step, and for a git folder on another mount."""
    if request.param == "links":
        monkeypatch.setattr(swapping, "_rename_with", lambda *_: False)
    if request.param == "other mount":
        monkeypatch.setattr(swapping, "can_rename_between", lambda first, _: "/.git/" not in first)


def test_a_job_moves_files_index_and_branch_together(world, fast_forward, disk):
    written = run(world, fast_forward)
    assert head(world) == fast_forward.refs[0].new
    assert world.ok("git status --porcelain --ignored") == ""
    assert world.ok(f"dibs history show {written.versions[TOKEN]}") == TEXT
    assert "moved" in world.ok("git reflog -1")


def test_a_refused_ref_rolls_back_all_but_a_save(world, fast_forward, disk):
    hook = f"#!/bin/sh\n[ $1 = prepared ] || exit 0\necho SAVED >> {TOKEN}; exit 1\n"
    world.put(".git/hooks/reference-transaction", hook).chmod(0o755)
    with pytest.raises(DibsError, match="did not move"):
        run(world, fast_forward)
    assert world.text(TOKEN) == TEXT + "SAVED\n"
    assert world.ok("git status --porcelain --ignored") == f" M {TOKEN}\n"


@pytest.mark.parametrize(
    "meanwhile",
    [
        f"echo more >> {TOKEN}",
        "echo x > link",
        "git rm -q --cached README.md",
        "git commit --allow-empty -m x",
    ],
)
def test_a_job_that_was_planned_from_something_else_changes_nothing(world, fast_forward, meanwhile):
    world.ok(meanwhile)
    before = world.ok("git status --porcelain -b && git diff HEAD")
    with pytest.raises(Stale):
        run(world, fast_forward)
    assert world.ok("git status --porcelain -b && git diff HEAD") == before


def test_a_folder_with_another_file_in_it_stays(world, fast_forward):
    world.put("docs/mine.md", "mine\n")
    with pytest.raises(DibsError, match=r"docs/mine\.md is in its way"):
        run(world, fast_forward)
    assert world.ok("git status --porcelain") == "?? docs/mine.md\n"


def test_index_entries_keep_their_flags(world, fast_forward):
    world.ok(f"git update-index --assume-unchanged {TOKEN}")
    files = {path: each for path, each in fast_forward.files.items() if path != "link"}
    run(world, replace(fast_forward, files=files, skip_worktree={"link"}))
    assert world.ok(f"git ls-files -v link {TOKEN}") == f"S link\nh {TOKEN}\n"


def test_permissions_survive_a_change_and_a_deletion(world):
    (file := world.put("secret/key", "old")).chmod(0o600)
    file.parent.chmod(0o700)
    run(world, update("secret/key", "old", "new"))
    assert (permissions(file), permissions(file.parent)) == (0o600, 0o700)
    run(world, update("secret/key", "new", None))
    run(world, update("secret/key", None, "again"))
    assert permissions(file) == 0o600


def test_a_file_too_large_for_a_log_is_kept_and_comes_back(world):
    data = os.urandom(6_000_000)
    world.put("large.bin", data)
    workspace = Workspace.open(str(world.repo))
    old = writer.look(workspace, "large.bin")
    assert run(world, Job("test", {"large.bin": FileUpdate(old, None)})).versions["large.bin"]
    run(world, Job("test", {"large.bin": FileUpdate(None, Stored(old.content))}))
    assert (world.repo / "large.bin").read_bytes() == data


@pytest.mark.parametrize("failing", [0, 1, 2])
def test_a_passing_read_error_deletes_no_version(tmp_path, monkeypatch, failing):
    state, base = str(tmp_path), os.urandom(20_000)
    ids = [objects.content_id(data) for data in (base, base + b"more")]
    assert objects.put(state, ids[0], base)
    assert objects.put(state, ids[1], base + b"more", ids[0])
    calls = iter(range(10))

    def flaky(real):
        def call(*arguments):
            if next(calls) == failing:
                raise OSError(errno.EMFILE, "Too many open files")
            return real(*arguments)

        return call

    with monkeypatch.context() as patch:
        patch.setattr("os.open", flaky(os.open))
        patch.setattr("builtins.open", flaky(open))
        with pytest.raises(OSError, match="Too many"):
            objects.read(state, ids[1])
    assert objects.read(state, ids[1]) == base + b"more"


@pytest.mark.full
def test_after_a_kill_at_any_step_a_job_is_done_or_undone(world, fast_forward, disk):
    heads = set()
    for _ in at_each_step(world, lambda: run(world, fast_forward) and 0, kill):
        assert "drafts" not in world.ok("git status --porcelain -uall")
        settle(world)
        assert world.ok("git status --porcelain --ignored") == ""
        heads.add(head(world))
    assert heads == {fast_forward.head, fast_forward.refs[0].new}


@pytest.mark.full
@pytest.mark.parametrize("commit", ["git commit", "git add -A && git commit"])
def test_a_plain_commit_after_a_kill_takes_nothing_back_and_is_not_taken_back(world, fast_forward, commit):
    for _ in at_each_step(world, lambda: run(world, fast_forward) and 0, kill):
        had_moved = head(world) != fast_forward.head
        world.ok(f"{commit} -q --allow-empty -m plain")
        assert not had_moved or world.ok("git show --format=") == ""
        settle(world)
        assert world.ok("git status --porcelain") == ""


@pytest.mark.full
def test_a_kill_during_a_rollback_is_rolled_back_too(world, fast_forward, disk):
    world.put(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n").chmod(0o755)

    def refused():
        with pytest.raises(DibsError):
            run(world, fast_forward)

    for _ in at_each_step(world, refused, kill):
        settle(world)
        assert world.ok("git status --porcelain --ignored") == ""


@pytest.mark.full
@pytest.mark.parametrize("is_refused", [False, True])
@pytest.mark.parametrize("how", ["in place", "by rename"])
def test_a_save_at_any_step_is_in_the_file_or_the_history(world, fast_forward, disk, how, is_refused):
    if is_refused:
        world.put(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n").chmod(0o755)
    file = world.repo / TOKEN

    def save():
        text = file.read_text() if file.exists() else TEXT
        (file if how == "in place" else world.root / "saving").write_text(text + "SAVED\n")
        if how == "by rename":
            (world.root / "saving").replace(file)

    def work():
        try:
            run(world, fast_forward)
        except DibsError:
            assert head(world) == fast_forward.head

    for _ in at_each_step(world, work, save):
        settle(world)
        assert world.text(TOKEN).endswith("three\nSAVED\n")
        assert world.ok("git status --porcelain --ignored") == f" M {TOKEN}\n"
        assert ("NEW" in world.text(TOKEN)) <= (head(world) != fast_forward.head)
        assert "NEW" not in world.text(TOKEN) or TEXT.encode() in kept(world, TOKEN)

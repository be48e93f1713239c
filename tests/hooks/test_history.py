import os
import stat

import pytest

from dibs import limits
from dibs.worklog.storage import history, objects, pruning
from dibs.workspace import Workspace
from tests.support.world import TEXT, TOKEN, opaque


def kept(world, path=""):
    versions = world.json(f"dibs history {path} --json")
    return [objects.read(str(world.state), version["content"]) for version in versions]


@pytest.mark.parametrize("command", ["git reset --hard && git clean -fd", opaque("rm *.bin src/auth/*")])
def test_a_persons_edits_are_kept_byte_for_byte_before_an_agent_discards_them(world, agent, command):
    data = b"\xef\xbb\xbfcaf\xe9\r\n\0"
    world.put(TOKEN, data)
    world.put("run.bin", data).chmod(0o755)
    session = agent()
    assert session.bash(command).blocked is command.startswith("git")
    assert not session.bash(command).blocked
    for path in (TOKEN, "run.bin"):
        version = world.json(f"dibs history {path} --json")[-1]
        assert (version["path"], version["agent"]) == (path, "outside")
        world.ok(f"dibs restore {version['id']} && dibs history show {version['id']} | cmp - {path}")
        assert (world.repo / path).read_bytes() == data
    assert os.access(world.repo / "run.bin", os.X_OK)


def test_restoring_first_keeps_what_it_replaces(world, agent):
    agent().write(TOKEN, "first\n")
    (first, _) = world.json(f"dibs history {TOKEN} --json")
    world.put(TOKEN, "a person's\n")
    replaced = world.ok(f"dibs restore {first['id']}").split()[-1].rstrip(".")
    assert (world.text(TOKEN), world.ok(f"dibs history show {replaced}")) == ("first\n", "a person's\n")
    world.ok("dibs claim src --agent alice")
    assert "alice" in world.exits(2, f"dibs restore {replaced}")


def test_restoring_many_by_author_and_time(world, agent):
    a, b = agent(), agent()
    a.write(TOKEN, "good\n")
    a.write("new/file.py", "good\n")
    b.write("README.md", "not a's\n")
    moment = world.ok("date --rfc-3339=ns").strip()
    a.write(TOKEN, "bad\n")
    world.ok("rm -r new")
    command = f"dibs restore --by {a.label} --before '{moment}'"
    assert "2 files" in world.ok(f"{command} --dry-run")
    assert world.text(TOKEN) == "bad\n"
    world.ok(command)
    assert [world.text(name) for name in (TOKEN, "new/file.py", "README.md")] == [
        "good\n",
        "good\n",
        "not a's\n",
    ]


def test_restoring_never_writes_through_a_link(world, agent):
    agent().write("lib/a.py")
    world.ok("mkdir ../outside && rm -r lib && ln -s ../outside lib")
    assert "link" in world.exits(1, f"dibs restore {world.json('dibs history --json')[0]['id']}")
    assert not list((world.root / "outside").iterdir())


def test_each_content_is_stored_once_and_privately(world, agent):
    session = agent()
    for name in ("a", "b", "c"):
        session.write(name, "same\n")
    folder = world.state / "history"
    assert (len(kept(world)), len(list((folder / "objects").iterdir()))) == (3, 1)
    assert not any(
        stat.S_IMODE(path.stat().st_mode) & 0o077
        for path in [folder, *folder.rglob("*")]
        if path.name != "pruned"
    )


def prune(world, later=0):
    with Workspace.open(str(world.repo)).local.transaction() as transaction:
        transaction.now += later
        pruning.prune(str(world.state), transaction)


def test_pruning_by_size_and_age(world, agent, monkeypatch):
    session = agent()
    for number in range(7):
        session.write("file", f"{number}" * 2000)
    monkeypatch.setattr(limits, "HISTORY_BYTES", 7000)
    prune(world)
    assert kept(world) == [digit * 2000 for digit in (b"6", b"5", b"4")]
    prune(world, limits.HISTORY_AGE + 1)
    assert kept(world) == [b"6" * 2000], "it is still uncommitted"


def test_history_that_cannot_be_written_does_not_cost_the_edit(world, agent):
    a, b = agent(), agent()
    (world.state / "history").write_text("in the way")
    assert a.write(TOKEN, TEXT + "four\n").text == ""
    assert not b.edit(TOKEN).blocked


@pytest.mark.parametrize(
    "command",
    [
        "git -C ../other reset --hard",
        "echo x > ../other/README.md",
        "git worktree remove --force ../other",
        "cd ../other && " + opaque("rm README.md"),
    ],
)
def test_a_lone_agent_keeps_a_persons_edits_in_another_worktree_too(world, agent, command):
    there, session = world.worktree(), agent()
    (there / "README.md").write_text("a person's\n")
    assert "the person" in session.bash(command).text
    assert not session.bash(command).blocked
    assert b"a person's\n" in kept(world)


def test_what_is_only_staged_is_kept_before_a_reset(world, agent):
    world.ok(f"echo staged > {TOKEN} && git add -u && echo later > {TOKEN}")
    session = agent()
    assert [session.bash("git reset --hard").blocked for _ in range(2)] == [True, False]
    assert {b"later\n", b"staged\n"} <= set(kept(world, TOKEN))


def test_pruning_removes_what_killed_writers_left_but_not_what_is_being_written(world, agent):
    agent().edit(TOKEN)
    drafts = [world.state / folder / ".tmp-0123456789ab" for folder in ("history", "history/objects")]
    for draft in drafts:
        draft.write_text("half")
    prune(world)
    assert all(draft.exists() for draft in drafts)
    prune(world, limits.HOUR)
    assert not any(draft.exists() for draft in drafts)


def test_a_full_history_is_pruned_now_and_then_and_not_on_every_edit(world, agent, monkeypatch):
    prunings, prune = [], pruning.prune
    monkeypatch.setattr(pruning, "prune", lambda *arguments: prunings.append(prune(*arguments)))
    session = agent()
    session.write("file", "first")
    line = len((world.state / "history/versions.jsonl").read_bytes())
    monkeypatch.setattr(pruning, "_STEP", 50 * line)
    per_step = pruning._STEP // line
    monkeypatch.setattr(
        limits, "HISTORY_VERSIONS", per_step
    )  # so that each pruning ends just short of a step
    for number in range(3 * per_step):
        session.write("file", f"{number:5}")
    assert 2 <= len(prunings) <= 4
    assert len(history.versions(str(world.state))) <= 2 * per_step + 1


def test_large_versions_never_take_the_history_over_its_size(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_BYTES", limits.MB)
    session = agent()
    for number in range(10):
        session.bash("head -c 300000 /dev/urandom > file")
        assert len(list((world.state / "history/objects").iterdir())) <= min(number + 2, 4)
    assert kept(world)[0] == (world.repo / "file").read_bytes()


def test_the_empty_pruning_marker_of_an_earlier_release_opens(world, agent):
    agent().write("file", "kept")
    (world.state / "history/pruned").write_bytes(b"")
    agent().write("other", "too")
    assert kept(world) == [b"too", b"kept"]


def test_restoring_by_author_takes_one_version_for_each_file_and_says_where_it_goes(world, agent):
    gone, other = world.worktree("../gone"), world.worktree()
    session = agent()
    for file, text in (
        (gone / TOKEN, "old"),
        (gone / "new.py", "only there"),
        (TOKEN, "newest"),
        (other / TOKEN, "x"),
    ):
        session.write(file, text)
    world.ok("git worktree remove --force ../gone && git checkout .")
    said = world.ok(f"dibs restore --by {session.label}")
    assert (world.text(TOKEN), world.text("new.py")) == ("newest", "only there")
    assert all(part in said for part in ("3 files", f"Restored {other / TOKEN}.", f"new.py (from {gone},"))

import os
import stat
import time

import pytest

from dibs import limits
from dibs.git import ignore
from dibs.git.repo import discover
from dibs.worklog import history, objects
from tests.support.world import TEXT, TOKEN


def kept(world, path=""):
    versions = world.json(f"dibs history {path} --json")
    return [objects.read(str(world.state), version["content"]) for version in versions]


@pytest.mark.parametrize(
    "command", ["git reset --hard && git clean -fd", "perl -e 'unlink <*.bin>, <src/auth/*>'"]
)
def test_a_persons_edits_are_kept_byte_for_byte_before_an_agent_discards_them(world, agent, command):
    data = b"\xef\xbb\xbfcaf\xe9\r\n\0"
    world.put(TOKEN, data)
    world.put("run.bin", data).chmod(0o755)
    assert not agent().bash(command).blocked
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
    assert (len(kept(world)), len(list((folder / "blobs").iterdir()))) == (3, 1)
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [folder, *folder.rglob("*")])


def test_ignored_and_large_files_are_not_copied(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_FILE_BYTES", 100)
    world.ok("echo .env > ~/ignores && git config --global core.excludesFile '~/ignores'")
    world.put(".env", "SECRET\n")
    session = agent()
    session.write(".env", "SECRET2\n")
    session.write("big", "x" * 101)
    session.bash("echo SECRET3 >> .env")
    assert kept(world) == []


RULES = [
    "*.py[cod]",
    "/build",
    "logs/",
    "a/**/b",
    "!keep.pyc",
    "\\#x",
    "Mixed*",
    "sp ace ",
    "[[:digit:]]*",
    "ñ?",
    "*.{a,b}",
    "/d/*",
]
PATHS = [
    "x.py",
    "x.pyc",
    "keep.pyc",
    "build/x",
    "s/build/x",
    "s/logs/x",
    "a/x/y/b",
    "#x",
    "MixedUp",
    "mixed",
    "sp ace",
    "7z",
]
PATHS += ["ñu", "x.{a,b}", "d/e/f", "s/local", "local", "README.md", ":odd"]


def test_the_shortcut_for_ignored_files_agrees_with_git(world):
    world.put(".gitignore", "\ufeff" + "\r\n".join([*RULES, "README.md"]))
    world.put("s/.gitignore", "local\n")
    for path in PATHS:
        by_git = world.sh(f"git check-ignore -q -- './{path}'").returncode == 0
        assert ignore.is_ignored(discover(str(world.repo)), str(world.state), path) == by_git, path


def test_pruning_by_size_and_age(world, agent, monkeypatch):
    session = agent()
    for number in range(10):
        session.write("file", f"{number}" * 100)
    monkeypatch.setattr(limits, "HISTORY_BYTES", 350)
    history.prune(str(world.state), time.time())
    assert kept(world) == [b"9" * 100, b"8" * 100, b"7" * 100]
    history.prune(str(world.state), time.time() + limits.HISTORY_AGE + 1)
    assert not list((world.state / "history/blobs").iterdir())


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
        "cd ../other && perl -e 'unlink q(README.md)'",
    ],
)
def test_a_lone_agent_keeps_a_persons_edits_in_another_worktree_too(world, agent, command):
    (world.worktree() / "README.md").write_text("a person's\n")
    assert agent().bash(command).text == ""
    assert b"a person's\n" in kept(world)


def test_what_is_only_staged_is_kept_before_a_reset(world, agent):
    world.ok(f"echo staged > {TOKEN} && git add -u && echo later > {TOKEN}")
    agent().bash("git reset --hard")
    assert kept(world, TOKEN)[-2:] == [b"later\n", b"staged\n"]


def test_a_full_history_is_pruned_now_and_then_and_not_on_every_edit(world, agent, monkeypatch):
    prunings, prune = [], history.prune
    monkeypatch.setattr(history, "prune", lambda *arguments: prunings.append(prune(*arguments)))
    session = agent()
    session.write("file", "first")
    line = len((world.state / "history/versions.jsonl").read_bytes())
    per_step = history._PRUNE_STEP // line
    monkeypatch.setattr(
        limits, "HISTORY_VERSIONS", per_step
    )  # so that each pruning ends just short of a step
    for number in range(3 * per_step):
        session.write("file", f"{number:5}")
    assert 2 <= len(prunings) <= 3
    assert len(history.versions(str(world.state))) <= 2 * per_step + 1


def test_large_versions_never_take_the_history_over_its_size(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_BYTES", limits.MB)
    session = agent()
    for number in range(10):
        session.write("file", f"{number}" * 300_000)
        assert len(list((world.state / "history/blobs").iterdir())) == min(number + 1, 3)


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

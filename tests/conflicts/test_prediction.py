"""Kinds, lines, and repositories in awkward states."""

import os
import shutil

import pytest

from dibs.conflicts.model import ConflictingFile, MergeConflict, Side, format_lines
from dibs.conflicts.prediction import predict
from dibs.errors import DibsError
from dibs.git.repo import discover
from tests.support.world import TOKEN

OURS, THEIRS = f"sed -i s/one/A/ {TOKEN}", f"sed -i s/one/B/ {TOKEN}"
FIRST_LINE = ConflictingFile(TOKEN, "content", ((1, 1),), ((1, 1),))


def clashes(repo):
    return [clash for conflict in predict(repo, pytest.fail) for clash in conflict.files]


def pretend_git_is(world, version):
    shim = world.root / "home/bin/git"
    real = shutil.which("git")
    shim.write_text(f'#!/bin/sh\n[ "$3" = version ] && exec echo git version {version}\nexec {real} "$@"\n')
    shim.chmod(0o755)


@pytest.mark.parametrize("version", [None, "2.38.1"])
@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (OURS, f"sed -i s/three/B/ {TOKEN}", {}),
        (OURS, OURS, {}),
        (OURS, f"mv {TOKEN} t.py", {}),
        (OURS, THEIRS, {TOKEN: "content"}),
        ("echo a > n", "echo b > n", {"n": "add/add"}),
        (OURS, f"rm {TOKEN}", {TOKEN: "modify/delete"}),
        (f"rm {TOKEN}", f"mv {TOKEN} t.py", {"t.py": "rename/delete"}),
        ("echo a > n", "mkdir n; echo b > n/x", {"n": "file/directory"}),
        ("echo a > docs/n", "mv docs manual", {"manual/n": "directory rename"}),
        ("echo a > n", "ln -s docs n", {"n": "file type"}),
        (r"printf 'a\0' > n", r"printf 'b\0' > n", {"n": "binary"}),
        (
            "echo a >> docs/guide.md",
            "rm -r docs; ln -s src docs",
            {"docs": "file/directory", "docs/guide.md": "modify/delete"},
        ),
        ("echo n > .gitignore; echo a > n", "echo b > n", {}),
    ],
)
def test_kinds(world, repo, other, ours, theirs, expected, version):
    world.ok(ours)
    world.ok(theirs, other)
    if version:
        pretend_git_is(world, version)
    assert {clash.path: clash.kind for clash in clashes(repo)} == expected


def test_an_old_git_is_named(world, repo, other):
    pretend_git_is(world, "2.34.1")
    with pytest.raises(DibsError, match=r"needs git 2\.38 or newer, not 2\.34"):
        predict(repo)


@pytest.mark.parametrize("ending", ["", "\r"])
def test_lines_are_numbered_as_in_each_sides_own_file(world, repo, other, ending):
    world.put("n", "".join(f"line {n}{ending}\n" for n in range(1, 41)))
    world.ok("git config merge.conflictStyle diff3 && git add n && git commit -qm n")
    world.ok("git merge -q main", other)
    world.ok(f"sed -i -e 1,3d -e '10c A{ending}\\n======={ending}' -e 30d n")
    world.ok(f"sed -i -e '10c B{ending}' -e '20a x{ending}\\ny{ending}' -e '30c B{ending}' n", other)
    (clash,) = clashes(repo)
    assert (format_lines(clash.our_lines), format_lines(clash.their_lines)) == (
        "lines 7-8, 28",
        "lines 10, 32",
    )


def test_the_asking_worktree_is_ours(world, other):
    world.ok(f"{OURS} && git commit -qam ours")
    world.ok(THEIRS, other)
    expected = MergeConflict(Side(str(other), "other"), Side(str(world.repo), "main"), (FIRST_LINE,))
    assert predict(discover(str(other))) == [expected]


def test_nothing_is_changed_left_behind_or_run(world, repo, other):
    world.put(".git/hooks/post-index-change", "#!/bin/sh\necho >> ran\n").chmod(0o755)
    world.ok(f"git config core.splitIndex true && git update-index --split-index && {OURS}")
    world.ok("git config commit.gpgSign true && git config splitIndex.maxPercentChange 0 && rm ~/.gitconfig")
    world.ok(f"{THEIRS}; rm README.md; echo new > new", other)

    def contents():
        return {path: path.read_bytes() for path in world.root.rglob("*") if path.is_file()}

    before = contents()
    assert clashes(repo) == [FIRST_LINE]
    assert contents() == before


@pytest.mark.parametrize(
    "setup",
    [
        "git worktree add -q --detach ../x && cd ../x && git checkout -q --orphan new",
        f"git worktree add ../x && cd ../x && git checkout --orphan new && {THEIRS} && git commit -qam x",
        "git worktree add -q ../x && rm -r ../x",
        "git worktree add -q nested/x && rm README.md",
        "git init -q empty && rm README.md",
        "git sparse-checkout set --sparse-index src",
    ],
)
def test_awkward_neighbours_change_nothing(world, repo, other, setup):
    world.ok(setup)
    world.ok(OURS)
    world.ok(THEIRS, other)
    assert clashes(repo) == [FIRST_LINE]


def test_a_damaged_worktree_is_named_and_left_out(world, repo, other):
    world.ok(f"git worktree add -q ../x && echo junk > .git/worktrees/x/index && {OURS}")
    world.ok(THEIRS, other)
    warnings = []
    assert len(predict(repo, warnings.append)) == 1
    assert [str(world.root / "x") in warning for warning in warnings] == [True]


@pytest.mark.parametrize("name", ["a\nb", "t\tab ", "-x", ":(glob)*", 'q"\\', "7", os.fsdecode(b"\xff")])
def test_odd_names(world, repo, other, name):
    world.put(name, "a\n")
    (other / name).write_text("b\n")
    assert clashes(repo) == [ConflictingFile(name, "add/add", ((1, 1),), ((1, 1),))]


def test_a_merge_in_progress_counts_as_merged(world, repo, other):
    world.ok(f"{OURS} && git commit -qam ours")
    world.exits(1, f"{THEIRS} && git commit -qam theirs && git merge main", other)
    assert clashes(repo) == []
    world.ok(f"sed -i s/A/AA/ {TOKEN}")
    (other / TOKEN).write_text("resolved\ntwo\nthree\n")
    assert clashes(repo) == [FIRST_LINE]


def test_submodules(world, repo):
    allow = "git -c protocol.file.allow=always"
    world.ok(f"git clone -q . ../lib && {allow} submodule -q add ../lib lib && git commit -qm lib")
    others = [world.worktree(f"../w{n}") for n in range(2)]
    world.ok("echo dirty > lib/x")
    for other in others:
        world.ok(
            f"{allow} submodule -q update --init && git -C lib commit -q --allow-empty -m {other.name}", other
        )
        world.ok(THEIRS, other)
    world.ok("git -C lib commit -q --allow-empty -m main")
    assert clashes(repo) == [ConflictingFile("lib", "submodule")] * 3

"""Seeded fleets of divergent worktrees: for every pair, the prediction equals a real ``git merge``."""

import random
import re
import shutil
import subprocess
from itertools import combinations

import pytest

from dibs.conflicts.prediction import predict
from dibs.git.repo import discover
from tests.support.suites import full

FILES = ["a.txt", "b c.txt", "lib/one.txt", "lib/two.txt", "lib/deep/three.txt", "doc/é.txt", "doc/z.txt"]
NEW = ["new.txt", "lib/new.txt", "lib/deep/new.txt", "doc/new.txt", "spot", "spot/inner.txt", "pkg/one.txt"]


def git(cwd, *args, check=True):
    return subprocess.run(["git", *args], cwd=cwd, capture_output=True, text=True, check=check)


def write(file, lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{line}\n" for line in lines))


def is_free(path):
    return not path.exists() and not any(parent.is_file() for parent in path.parents)


def mutate(root, chance):
    """One change of the kind that people make. The choices are few, so that worktrees collide."""
    files = sorted(path for path in root.rglob("*") if path.is_file() and path.name != ".git")
    file, new, folder = chance.choice(files), root / chance.choice(NEW), root / chance.choice(["lib", "doc"])
    action = chance.choice(["edit"] * 6 + ["add"] * 3 + ["rename"] * 2 + ["delete", "move", "swap", "chmod"])
    if action == "edit":
        lines = file.read_text().splitlines()
        at = chance.randrange(len(lines) + 1)
        lines[at : at + chance.randrange(3)] = [f"edit {chance.randrange(3)}"] * chance.randrange(3)
        write(file, lines)
    elif action == "add" and is_free(new):
        write(new, [f"new {chance.randrange(2)}"])
    elif action == "rename" and is_free(new):
        new.parent.mkdir(parents=True, exist_ok=True)
        file.rename(new)
    elif action == "delete":
        file.unlink()
    elif action == "move" and folder.is_dir() and is_free(target := root / chance.choice(["pkg", "app"])):
        folder.rename(target)
    elif action == "swap" and folder.is_dir():
        shutil.rmtree(folder)
        write(folder, ["now a file"])
    elif action == "chmod":
        file.chmod(0o755)


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", root.name)  # or equal work would be one commit


def fleet(folder, size, chance):
    """Each worktree starts from an earlier one, and has committed, staged and unstaged changes."""
    main = folder / "main"
    for name in FILES:
        write(main / name, [f"{name} line {n}" for n in range(10)])
    git(main, "init", "-q", "-b", "main")
    commit(main)
    roots = []
    for number in range(size):
        root = folder / f"w{number}"
        git(main, "worktree", "add", "-q", "-b", root.name, root, chance.choice([main, *roots]).name)
        for finish in (commit, lambda root: git(root, "add", "-A"), lambda root: None):
            if changes := chance.choice([0, 1, 1, 2]):
                for _ in range(changes):
                    mutate(root, chance)
                finish(root)
        roots.append(root)
    return main, roots


def really_merge(root, branch):
    """Whether it failed, and the files that it left unmerged."""
    failed = git(root, "merge", "--no-commit", "--no-ff", branch, check=False).returncode
    assert failed in (0, 1)
    unmerged = git(root, "ls-files", "-uz", "--format=%(path)").stdout.split("\0")[:-1] if failed else []
    git(root, "reset", "-q", "--hard")
    return bool(failed), {re.sub(r"~(HEAD|w\d+)$", "", path) for path in unmerged}


# In a large fleet nearly every file is contested by someone. The small ones test what is skipped.
@pytest.mark.parametrize(
    ("seed", "size"),
    [
        *(full(seed, 8) for seed in range(5)),
        (5, 8),
        *((seed, 3) for seed in range(6, 10)),
        *(full(seed, 3) for seed in range(10, 20)),
    ],
)
def test_the_prediction_equals_a_real_merge(tmp_path, seed, size):  # 210 pairs in all
    main, roots = fleet(tmp_path.resolve(), size, random.Random(seed))
    predicted = {(c.ours.branch, c.theirs.branch): c.files for c in predict(discover(str(main)), pytest.fail)}
    for root in roots:
        commit(root)
    for ours, theirs in combinations(roots, 2):
        clashes = predicted.get((ours.name, theirs.name), ())
        failed, unmerged = really_merge(ours, theirs.name)
        assert bool(clashes) == failed, (ours.name, theirs.name, clashes)
        # Git fails some renames of folders without marking any file.
        extra = {clash.path for clash in clashes if clash.kind == "directory rename"} - unmerged
        assert {clash.path for clash in clashes} - extra == unmerged, (ours.name, theirs.name)

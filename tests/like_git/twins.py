"""Doing one thing twice in the same folder, once with git and once with dibs, and comparing all that is left."""

import difflib
import os
import shutil
import stat
from pathlib import Path

from tests.like_git.changes import ALL_FILES, first_text
from tests.support import tools
from tests.support.agent import Agent, Heard
from tests.support.conda import use_git

DATE = "1700000000 +0100"  # with one date, equal commits have equal ids
QUESTIONS = {
    "HEAD": "git rev-parse --symbolic-full-name HEAD; git cat-file commit HEAD; git ls-tree -r HEAD",
    "refs": "git for-each-ref",
    "index": "git ls-files --stage -v",
    "status": "git status --porcelain",
    "configuration": "git config --list",
    "what the hooks saw": 'cat "$SEEN"',
}


class Unwatched(Agent):
    """Works in a repository that has no dibs."""

    def send(self, payload):
        return Heard(False, "")


class Twins:
    def __init__(self, world, setup, disk):
        """``disk`` is the folder in which the repositories are made."""
        self.world, self.stage = world, disk / "stage"
        self.origin = self.stage / "origin"
        self.questions = dict(QUESTIONS)
        if setup.git:
            use_git(world.env, setup.git)
        if setup.npm:
            tools.provide(world, *setup.npm)
        world.env |= {"GIT_AUTHOR_DATE": DATE, "GIT_COMMITTER_DATE": DATE, "SEEN": str(self.stage / "seen")}
        self._build(setup)

    def upstream(self):
        """An agent in origin."""
        return self.world.agent(self.origin, Unwatched)

    def compare(self, by_git, by_dibs):
        """Each function is given a new agent, and returns its finished process. Returns dibs's."""
        saved = self.world.root / "saved"
        shutil.copytree(self.stage, saved, symlinks=True)
        git = by_git(self.world.agent(kind=Unwatched))
        expected = self._outcome(git)
        shutil.rmtree(self.stage)
        shutil.copytree(saved, self.stage, symlinks=True)
        self.world.sh("git update-index -q --refresh")
        dibs = by_dibs(self.world.agent())
        found = self._outcome(dibs)
        said = f"git said:\n{git.stdout}{git.stderr}\ndibs said:\n{dibs.stdout}{dibs.stderr}"
        assert "Traceback" not in said, said
        assert found == expected, "\n".join([*_differences(expected, found), said])
        assert self.world.faults() == []
        return dibs

    def _build(self, setup):
        world = self.world
        world.repo = self.origin
        for path in ALL_FILES:
            world.put(path, first_text(path))
        self._run(
            f"git config --global protocol.file.allow always; git init -q -b main {setup.init}",
            "git config uploadpack.allowFilter true; git add -A; git commit -qm first; echo last >> menu.txt",
            setup.tracked,
            "git add -A; git commit -qm second; cd ..",
            f"git clone -q {setup.clone} file://$PWD/origin repo; cd repo",
            setup.local,
            ': > "$SEEN"',
        )
        world.repo = self.stage / setup.folder
        world.state = Path(world.repo, world.ok("git rev-parse --git-common-dir").strip(), "dibs")

    def _run(self, *steps):
        self.world.ok("\n".join(["set -e", *steps]))

    def _outcome(self, done):
        answers = self.world.sh("; printf '\\0'; ".join(self.questions.values())).stdout.split("\0")
        # Git has 1 and 128 for a failure, and dibs 1 and 2.
        found = {"success": str(done.returncode == 0), **dict(zip(self.questions, answers, strict=True))}
        return found | {"files": "\n".join(sorted(_files(self.world.repo)))}


def _files(root):
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for file in (Path(folder, name) for name in names if name != ".git"):
            content = os.readlink(file) if file.is_symlink() else file.read_bytes()
            yield f"{file.relative_to(root)} {stat.filemode(file.lstat().st_mode)} {content!r}"


def _differences(expected, found):
    for aspect in expected:
        sides = (each[aspect].splitlines() for each in (expected, found))
        yield from difflib.unified_diff(*sides, f"{aspect}, by git", "by dibs", n=1, lineterm="")

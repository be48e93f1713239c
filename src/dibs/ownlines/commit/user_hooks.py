"""The user's git hooks, as ``dibs commit`` runs them.

Git is pointed at a folder of small scripts that call the real hooks. That finds them from a private tree too,
adds a last check just before the commit is made, and holds ``post-commit`` back until the shared index is right.
"""

import os
import re
import shlex
from dataclasses import dataclass

from dibs import limits
from dibs.git.repo import Repo
from dibs.git.run import git, run_git
from dibs.system import environment, files

_BEFORE_THE_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg", "reference-transaction")
_ONLY_OURS = re.compile(rb"#!/bin/sh\n# dibs: begin\n.*\n# dibs: end\n", re.DOTALL)


@dataclass(frozen=True)
class Hooks:
    repo: Repo
    folder: str

    @classmethod
    def of(cls, repo: Repo) -> "Hooks":
        named = os.fsdecode(git(repo.root, "rev-parse", "--git-path", "hooks")).rstrip("\n")
        return cls(repo, repo.file(named))

    def look_at_files(self) -> bool:
        """Whether there is a pre-commit hook, other than dibs's own check of claims. See ``install.commit``."""
        if not (script := self._script("pre-commit")):
            return False
        calls_another = os.path.lexists(f"{self.folder}.before-dibs/pre-commit")
        return calls_another or not _ONLY_OURS.fullmatch(files.read_bytes(script) or b"")

    def write_callers(self, folder: str, parent: str, *, with_post_commit: bool) -> None:
        """``parent`` is the commit that HEAD must still be at; empty on an unborn branch."""
        settings = environment.variables().get("GIT_CONFIG_PARAMETERS")
        restore = (
            f"GIT_CONFIG_PARAMETERS={shlex.quote(settings)}" if settings else "unset GIT_CONFIG_PARAMETERS"
        )
        # Git has read HEAD by now, and moves it only from there. Had it moved since the files were chosen,
        # the commit would take another back. The echo fails if dibs, which reads it, has been killed.
        last_check = f'test "$(git rev-parse -q --verify HEAD)" = "{parent}" && echo'
        for name in (*_BEFORE_THE_COMMIT, *["post-commit"] * with_post_commit):
            steps = [f'{shlex.quote(script)} "$@" || exit'] if (script := self._script(name)) else []
            if steps := steps + [last_check] * (name == "commit-msg"):
                text = "\n".join(["#!/bin/sh", restore, *steps, ""])
                files.write_atomic(os.path.join(folder, name), os.fsencode(text), 0o777)

    def run_post_commit(self) -> str:
        """Returns what it printed. An alias has git start it, as git would on any system."""
        if not (script := self._script("post-commit")):
            return ""
        alias = f"alias.dibs-post-commit=!{shlex.quote(script)}"
        done = run_git(self.repo.root, "-c", alias, "dibs-post-commit", timeout=limits.HOUR)
        return (done.stdout + done.stderr).decode(errors="replace").strip()

    def _script(self, name: str) -> str:
        path = os.path.join(self.folder, name)
        return path if os.path.isfile(path) and os.access(path, os.X_OK) else ""

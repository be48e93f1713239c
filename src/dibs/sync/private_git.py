"""Real git at work on a clean copy of HEAD, where its merge drivers and hooks meet nobody's uncommitted lines."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dibs import limits
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import LAZY_FETCH, Finished, git, run_git
from dibs.ownlines.private_tree import trees
from dibs.sync.git_hooks import hooks_folder
from dibs.system import environment, files

# The hooks that have a part in making a commit. The others are about the checkout, and are run there.
_COMMIT_HOOKS = ("pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit")
# What bears on a commit. An ``includeIf`` may give it to the checkout's exact git folder alone, or to its branch.
_SECTIONS = ("user", "author", "committer", "gpg", "commit", "i18n", "merge", "rebase", "filter", "hook")
# A trial that may be thrown away leaves nothing behind, and starts nothing that outlives it.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
)


@dataclass(frozen=True)
class PrivateGit:
    root: str
    git_dir: str
    settings: list[str]
    lock: int

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Finished:
        options = (word for setting in self.settings for word in ("-c", setting))
        variables = {**LAZY_FETCH, "GIT_EDITOR": ":", **(env or {})}
        return run_git(
            self.root, *options, *args, stdin=stdin, env=variables, timeout=limits.HOUR, keep_open=[self.lock]
        )

    def file(self, name: str) -> str:
        return os.path.join(self.git_dir, name)

    def read(self, name: str) -> bytes:
        return files.read_bytes(self.file(name)) or b""


@contextmanager
def private_git(repo: Repo, config: Config, commit: str, branch: str = "") -> Iterator[PrivateGit]:
    """HEAD is detached at the commit, or else on a ``branch`` that is there. That is the real one: do not move it."""
    with trees.reserved(repo) as tree:
        tree.fill(commit, commit, {})
        # Inside the checkout's git folder, where settings that depend on that path still apply. The tree's lock
        # covers it, so one that is there already was left by a kill.
        git_dir = os.path.join(repo.git_dir, "dibs-sync", os.path.basename(tree.folder))
        shutil.rmtree(git_dir, ignore_errors=True)
        try:
            _make_git_dir(repo, tree, git_dir, f"refs/heads/{branch}" if branch else commit)
            missing = config.beyond(Config(Repo(tree.root, git_dir, repo.common_dir)))
            settings = [
                *(f"{key}={value}" for key, value in missing.items() if key.partition(".")[0] in _SECTIONS),
                *_SETTINGS,
                *_only_commit_hooks(repo, config, os.path.join(git_dir, "callers")),
            ]
            yield PrivateGit(tree.root, git_dir, settings, tree.lock)
        finally:
            shutil.rmtree(git_dir, ignore_errors=True)
            with suppress(OSError):
                os.rmdir(os.path.dirname(git_dir))


def _make_git_dir(repo: Repo, tree: trees.Tree, git_dir: str, head: str) -> None:
    trees.make_git_dir(repo, git_dir, head)
    shutil.copy2(tree.index.env["GIT_INDEX_FILE"], os.path.join(git_dir, "index"))
    # The checkout's own settings may name its folder, and git would then work there.
    git(repo.root, "config", "--file", os.path.join(git_dir, "config.worktree"), "core.worktree", tree.root)
    files.write_atomic(os.path.join(tree.root, ".git"), os.fsencode(f"gitdir: {git_dir}\n"))
    tree.link_git_folder(git_dir)
    with suppress(OSError):  # git looks there to merge two commits of a submodule; Windows may allow no link
        os.symlink(os.path.join(repo.git_dir, "modules"), os.path.join(git_dir, "modules"))


def _only_commit_hooks(repo: Repo, config: Config, folder: str) -> list[str]:
    """The settings for that. The ``folder`` gets a script for each such hook, which calls the user's."""
    settings = environment.variables().get("GIT_CONFIG_PARAMETERS", "")
    restore = f"GIT_CONFIG_PARAMETERS={shlex.quote(settings)}" if settings else "unset GIT_CONFIG_PARAMETERS"
    hooks = hooks_folder(repo)
    for name in _COMMIT_HOOKS:
        if os.access(script := os.path.join(hooks, name), os.X_OK):
            text = f'#!/bin/sh\n{restore}\nexec {shlex.quote(script)} "$@"\n'
            files.write_atomic(os.path.join(folder, name), os.fsencode(text), 0o777)
    found = [f"core.hooksPath={folder}"]
    for name in config.subsections("hook", "event"):  # git 2.54 and later; an empty value clears the list
        events = config.all(key := f"hook.{name}.event")
        cleared = max((at + 1 for at, event in enumerate(events) if not event), default=0)
        found += [f"{key}=", *(f"{key}={event}" for event in events[cleared:] if event in _COMMIT_HOOKS)]
    return found

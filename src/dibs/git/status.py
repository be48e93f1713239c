"""What is uncommitted, and what git has in its place."""

from __future__ import annotations

import ast
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from dibs.git import index_flags
from dibs.git.blobs import Blob
from dibs.git.mount_points import is_mount_point
from dibs.git.repo import Repo, discover
from dibs.git.run import GitError, git, split_z, try_git


@dataclass(frozen=True)
class StatusEntry:
    """One line of ``git status``."""

    path: str
    code: str
    head: Blob = Blob()
    index: Blob = Blob()
    mode: str = ""  # of a tracked working file, as git sees it where the disk keeps no executable bits
    flag: index_flags.IndexFlag | None = None  # with which git itself does not see the working file's changes
    former_path: str = ""  # on a disk that ignores case, how the same file was spelled before a rename

    @property
    def untracked(self) -> bool:
        return self.code == "??"

    @property
    def staged(self) -> bool:
        return self.code[0] not in " ?"

    @property
    def unstaged(self) -> bool:
        return self.code[1] != " "

    @property
    def unmerged(self) -> bool:
        return "U" in self.code or self.code in ("AA", "DD")


@dataclass(frozen=True)
class GitStatus:
    """What ``git status`` says about a worktree."""

    head: str  # the commit; empty on a branch that has none yet
    entries: Sequence[StatusEntry]
    ignored: Sequence[str] = ()  # the outermost such paths, if all was asked for; a folder's ends in a slash

    @cached_property
    def by_path(self) -> Mapping[str, StatusEntry]:
        """After ``git rm --cached`` a file is listed as deleted and again as untracked. This has the first."""
        return {entry.path: entry for entry in reversed(self.entries)}


@dataclass(frozen=True)
class Stash:
    """One entry of ``git stash list``."""

    commit: str
    made_at: int


def read(folder: str, pathspecs: Sequence[str] = (), timeout: float = 60) -> GitStatus:
    """Paths are relative to the root, whatever ``folder`` the pathspecs start in."""
    flags = ("--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "--no-renames")
    scope: tuple[str, ...] = ("--untracked-files=all", "--ignore-submodules=all", "--", *pathspecs)
    if not pathspecs:  # in this mode git enters no ignored folder
        scope = ("--ignored=matching", *scope)
    head, entries, ignored = "", [], []
    flagged = index_flags.flagged(repo := discover(folder))
    with index_flags.revealing(repo, flagged) as env:
        listed = git(folder, "status", *flags, *scope, env=env, timeout=timeout)
    for line in split_z(listed):
        if line.startswith("# branch.oid "):
            head = line.split()[-1].replace("(initial)", "")
        elif line[0] == "!":
            ignored.append(line[2:])
        elif line[0] != "#" and not line.endswith("/"):  # a folder is another repository
            entries.append(_entry(line))
    entries = [each for each in entries if not (each.untracked and is_mount_point(repo, each.path))]
    entries = [replace(each, flag=flagged[each.path]) if each.path in flagged else each for each in entries]
    return GitStatus(head, entries, ignored)


def _entry(line: str) -> StatusEntry:
    if line[0] == "?":
        return StatusEntry(line[2:], "??")
    if line[0] == "u":  # of a conflict's three stages, the second is HEAD's
        _, code, _, _, mode, _, _, _, ours, _, path = line.split(" ", 10)
        return StatusEntry(path, code, Blob.of(ours, mode), Blob.of(ours, mode))
    _, code, _, head_mode, index_mode, mode, head, index, path = line.split(" ", 8)
    return StatusEntry(
        path,
        code.replace(".", " "),
        Blob.of(head, head_mode),
        Blob.of(index, index_mode),
        mode.strip("0") and mode,
    )


def uncommitted(folder: str, pathspecs: Sequence[str] = ()) -> list[StatusEntry]:
    return list(read(folder, pathspecs).entries)


def files_under(repo: Repo, folder: str) -> list[str]:
    """The files in a folder, tracked or not, but not ignored. Where git cannot be run, none is ignored."""
    try:
        listed = git(
            repo.root, "ls-files", "-z", "-co", "--exclude-standard", "--", f":(literal){folder or '.'}"
        )
    except GitError:
        found = (
            os.path.join(parent, name) for parent, _, names in os.walk(repo.file(folder)) for name in names
        )
        return [os.path.relpath(file, repo.root).replace(os.sep, "/") for file in found]
    return [path for path in dict.fromkeys(split_z(listed)) if os.path.lexists(repo.file(path))]


def unmerged(repo: Repo) -> set[str]:
    """The paths with conflicts to resolve. None where git cannot be run, so that claims still hold."""
    with suppress(GitError):
        return {line.partition("\t")[2] for line in split_z(git(repo.root, "ls-files", "--unmerged", "-z"))}
    return set()


def would_clean(folder: str, arguments: Sequence[str]) -> list[str]:
    """Absolute paths of the files and folders that ``git clean`` would delete."""
    dry_run = ("-c", "core.quotePath=true", "clean", "-n", *arguments)
    report = try_git(folder, *dry_run, env={"LC_ALL": "C"}) or b""
    names = [line[13:] for line in report.decode("ascii").splitlines() if line.startswith("Would remove ")]
    # Git quotes an odd name exactly as Python spells bytes.
    plain = [os.fsdecode(ast.literal_eval(f"b{name}")) if name.startswith('"') else name for name in names]
    return [os.path.normpath(os.path.join(folder, name)) for name in plain]


def stashes(repo: Repo) -> list[Stash]:
    """Newest first."""
    listed = (try_git(repo.root, "stash", "list", "--format=%H %ct") or b"").decode()
    return [Stash(commit, int(made_at)) for commit, made_at in map(str.split, listed.splitlines())]

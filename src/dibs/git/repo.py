"""Finding repositories and their worktrees, so that an ordinary edit starts no git.

The layout of ``.git`` is read directly. Whatever depends on git's configuration or ref format is asked of git,
and remembered until a file that it comes from changes.
"""

import os
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from dibs.errors import DibsError
from dibs.git.run import GitError, complaint, run_git, split_z
from dibs.system import files, freshness, paths

REFTABLE_HEAD = "ref: refs/heads/.invalid"  # that format keeps the real one where only git can read it


@dataclass(frozen=True)
class Repo:
    """One worktree of a repository. All three paths are real: no symlink is left in them."""

    root: str
    git_dir: str
    common_dir: str

    def file(self, path: str) -> str:
        return os.path.join(self.root, path)

    @property
    def name(self) -> str:
        """Git's own name for this worktree, which is the same wherever it is moved or mounted."""
        return (
            "main-worktree"
            if self.git_dir == self.common_dir
            else f"worktrees/{os.path.basename(self.git_dir)}"
        )

    def head(self) -> str:
        """What HEAD holds: ``ref: refs/heads/main``, or a commit id."""
        file = os.path.join(self.git_dir, "HEAD")
        held = "" if os.path.islink(file) else _line(file)
        if held and held != REFTABLE_HEAD:
            return held
        sources = (self.git_dir, os.path.join(self.git_dir, "reftable", "tables.list"))
        ref = _ask(self.root, ("symbolic-ref", "-q", "HEAD"), sources).strip()
        return os.fsdecode(b"ref: " + ref if ref else _ask(self.root, ("rev-parse", "HEAD"), sources).strip())

    def uses_reftable(self) -> bool:
        return _line(os.path.join(self.git_dir, "HEAD")) == REFTABLE_HEAD

    def branch(self) -> str:
        """The name of the current branch, or ``HEAD`` when detached."""
        head = self.head()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else "HEAD"

    def head_version(self) -> freshness.Version:
        """A value that changes whenever HEAD comes to name another commit, in either ref format."""
        return freshness.version(*self._holders_of_head())

    def head_may_have_moved_since(self, instant: float) -> bool:
        """Judged by the times of git's files, so that no git is started."""
        return any(
            os.path.exists(file) and os.path.getmtime(file) >= instant for file in self._holders_of_head()
        )

    def _holders_of_head(self) -> list[str]:
        holders = [os.path.join(self.git_dir, "HEAD"), os.path.join(self.common_dir, "packed-refs")]
        holders.append(os.path.join(self.common_dir, _line(holders[0]).removeprefix("ref: ")))
        holders += [
            os.path.join(folder, "reftable", "tables.list") for folder in (self.git_dir, self.common_dir)
        ]
        return holders

    def head_left_since(self, instant: float) -> str:
        """The commit that HEAD was at before a reset, if there has been one since then."""
        holders = (os.path.join(self.git_dir, name) for name in ("ORIG_HEAD", "reftable/tables.list"))
        written = [file for file in holders if os.path.exists(file) and os.path.getmtime(file) >= instant]
        found = _ask(self.root, ("rev-parse", "--verify", "-q", "ORIG_HEAD"), written) if written else b""
        return found.decode().strip()

    def submodules(self) -> list[str]:
        """The paths of the submodules, checked out or not."""
        listing = self.file(".gitmodules")
        if not os.path.isfile(listing) or os.path.islink(listing):
            return []
        question = ("config", "-z", "--file", listing, "--get-regexp", r"^submodule\..*\.path$")
        named = (entry.partition("\n")[2] for entry in split_z(_ask(self.root, question, [listing])))
        return [path for path in named if paths.relative(paths.real(self.file(path)), self.root)]

    def has_linked_worktrees(self) -> bool:
        return os.access(os.path.join(self.common_dir, "worktrees"), os.F_OK)

    def worktrees(self) -> list["Repo"]:
        """Every worktree that is on disk, the main one first."""
        main = self if self.git_dir == self.common_dir else _at(self._main_folder())
        found = [main] if main and main.git_dir == self.common_dir else []
        linked = os.path.join(self.common_dir, "worktrees")
        for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else ():
            git_dir = os.path.join(linked, name)
            link = os.path.normpath(os.path.join(git_dir, _line(os.path.join(git_dir, "gitdir"))))
            if os.path.isfile(link):
                found.append(Repo(os.path.dirname(link), git_dir, self.common_dir))
        return found

    def other_checkouts(self) -> list["Repo"]:
        """The other worktrees, without the folder of a bare repository, which has no files of its own."""
        others = (each for each in self.worktrees() if each.git_dir != self.git_dir)
        return [each for each in others if each.git_dir != self.common_dir or not self._is_bare()]

    def main_root(self) -> str:
        """The main checkout; this worktree if the repository is bare."""
        return next((each.root for each in self.worktrees() if each.git_dir == each.common_dir), self.root)

    def _main_folder(self) -> str:
        """The folder of the main checkout.

        A submodule's git folder is elsewhere, and names that in ``core.worktree``.
        """
        is_usual = os.path.basename(self.common_dir) == ".git"
        named = "" if is_usual else self._ask_main("config", "--local", "core.worktree")
        return paths.real(os.path.join(self.common_dir, named or os.pardir))

    def _is_bare(self) -> bool:
        return self._ask_main("rev-parse", "--is-bare-repository") == "true"

    def _ask_main(self, *question: str) -> str:
        """What git says in the main git folder, whose configuration may differ from this worktree's."""
        sources = [os.path.join(self.common_dir, name) for name in ("config", "config.worktree")]
        return os.fsdecode(_ask(self.common_dir, ("--git-dir=.", *question), sources)).rstrip("\n")


def enclosing(path: str) -> Iterator[Repo]:
    """The worktrees that contain a real path, innermost first. The path need not exist."""
    found = False
    while True:
        try:
            repo = _at(path)
        except DibsError:
            if found:  # a broken one further out is no reason to give up the inner one
                return
            raise
        if repo:
            found = True
            yield repo
        path, name = os.path.split(path)
        if not name:
            return


def added_at(git_dir: str) -> float:
    """When git made a linked worktree, which tells it from an earlier one at the same path. Otherwise 0."""
    try:
        return round(os.path.getmtime(os.path.join(git_dir, "commondir")), 3)
    except OSError:
        return 0.0


def discover(folder: str) -> Repo:
    """The worktree that contains a folder. Raises DibsError if there is none."""
    return discover_real(paths.real(folder))


def discover_real(folder: str) -> Repo:
    """Like ``discover``, for a path that has no symlink left in it."""
    repo = next(enclosing(folder), None)
    if repo is None:
        raise DibsError(f"{folder} is not inside a git repository; go to one, or run `git init`")
    return repo


def _at(root: str) -> Repo | None:
    """The worktree whose root is exactly this folder."""
    dot_git = f"{root.rstrip(os.sep)}{os.sep}.git"
    if not os.access(dot_git, os.F_OK):
        return None
    if os.access(f"{dot_git}{os.sep}HEAD", os.F_OK):
        git_dir = paths.real(dot_git) if os.path.islink(dot_git) else dot_git
        return Repo(root, git_dir, git_dir)
    repo = _from_git_file(root, freshness.version(dot_git))
    if repo and not os.path.isdir(repo.git_dir):
        return _from_git_file(root, object())  # it has moved since it was remembered
    return repo


@lru_cache(maxsize=256)
def _from_git_file(root: str, _version: Hashable) -> Repo | None:
    """A linked worktree or a submodule, whose ``.git`` is a file that points to its git folder."""
    dot_git = os.path.join(root, ".git")
    pointer = "" if os.path.isdir(dot_git) else _line(dot_git)
    if not pointer.startswith("gitdir: "):
        return None
    git_dir = paths.real(paths.absolute(pointer.removeprefix("gitdir: "), root))
    if not os.path.isdir(git_dir):
        raise DibsError(
            f"{root} keeps its git folder in {git_dir}, which is not there; in a container mount the "
            "main checkout at that same path, otherwise run `git worktree repair` in it"
        )
    common = _line(os.path.join(git_dir, "commondir"))
    return Repo(root, git_dir, paths.real(os.path.join(git_dir, common)) if common else git_dir)


def _ask(folder: str, question: tuple[str, ...], sources: Sequence[str]) -> bytes:
    """Git's answer, which depends on these files alone. Empty if git cannot be run, so that claims still hold."""
    try:
        return _answer(folder, question, freshness.version(*sources))
    except GitError:
        return b""


@lru_cache(maxsize=256)
def _answer(folder: str, question: tuple[str, ...], _versions: Hashable) -> bytes:
    done = run_git(folder, *question)
    if done.returncode > 1:  # 1 means that there is no such setting or ref; a failure is not remembered
        raise GitError(complaint(done))
    return done.stdout


def _line(path: str) -> str:
    return os.fsdecode(files.read_bytes(path) or b"").rstrip("\r\n")

"""Finding repositories by reading ``.git``, so that an ordinary edit starts no git."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from dibs.errors import DibsError
from dibs.git.run import try_git
from dibs.system import files, paths


@dataclass(frozen=True)
class Repo:
    """One worktree of a repository. All three paths are real: no symlink is left in them."""

    root: str
    git_dir: str
    common_dir: str

    def file(self, path: str) -> str:
        return os.path.join(self.root, path)

    def head(self) -> str:
        """The content of HEAD: ``ref: refs/heads/main``, or a commit id."""
        return _line(os.path.join(self.git_dir, "HEAD"))

    def branch(self) -> str:
        """The name of the current branch, or ``HEAD`` when detached."""
        head = self.head()
        if head.endswith("/.invalid"):  # the reftable format keeps HEAD where only git can read it
            head = "ref: " + os.fsdecode(try_git(self.root, "symbolic-ref", "HEAD") or b"").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else "HEAD"

    def head_left_since(self, instant: float) -> str:
        """The commit that HEAD was at before a reset, if there has been one since then."""
        file = os.path.join(self.git_dir, "ORIG_HEAD")
        return _line(file) if os.path.exists(file) and os.path.getmtime(file) >= instant else ""

    def submodules(self) -> list[str]:
        """The paths of the submodules, as far as ``.gitmodules`` spells them plainly."""
        listing = self.file(".gitmodules")
        named = [] if os.path.islink(listing) else _values_of("path", listing)
        return [path for path in named if paths.relative(os.path.realpath(self.file(path)), self.root)]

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
        bare = _values_of("bare", os.path.join(self.common_dir, "config"))[-1:] == ["true"]
        left_out = {self.git_dir, self.common_dir} if bare else {self.git_dir}
        return [each for each in self.worktrees() if each.git_dir not in left_out]

    def main_root(self) -> str:
        """The main checkout; this worktree if the repository is bare."""
        return next((each.root for each in self.worktrees() if each.git_dir == each.common_dir), self.root)

    def _main_folder(self) -> str:
        """A submodule's git folder is elsewhere, and names its checkout in ``core.worktree``."""
        is_usual = os.path.basename(self.common_dir) == ".git"
        named = [] if is_usual else _values_of("worktree", os.path.join(self.common_dir, "config"))
        return os.path.realpath(os.path.join(self.common_dir, named[-1] if named else os.pardir))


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
    return discover_real(os.path.realpath(folder))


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
        git_dir = os.path.realpath(dot_git) if os.path.islink(dot_git) else dot_git
        return Repo(root, git_dir, git_dir)
    repo = _from_git_file(root, files.version(dot_git))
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
    git_dir = os.path.realpath(paths.absolute(pointer.removeprefix("gitdir: "), root))
    if not os.path.isdir(git_dir):
        raise DibsError(
            f"{root} keeps its git folder in {git_dir}, which is not there; in a container mount the "
            "main checkout at that same path, otherwise run `git worktree repair` in it"
        )
    common = _line(os.path.join(git_dir, "commondir"))
    return Repo(root, git_dir, os.path.realpath(os.path.join(git_dir, common)) if common else git_dir)


def _values_of(wanted: str, config: str) -> list[str]:
    settings = (line.partition("=") for line in _line(config).splitlines())
    return [value.strip() for key, _, value in settings if key.strip() == wanted]


def _line(path: str) -> str:
    return os.fsdecode(files.read_bytes(path) or b"").rstrip("\r\n")

"""Private trees: folders outside the checkout that hold a commit plus one actor's lines.

``dibs try`` runs its command in one, and ``dibs commit`` the user's pre-commit hook, so that neither sees or
touches anyone else's work. To git, each is a worktree that is not listed. A tree is kept between uses and put
right at the start of the next, so a kill leaves nothing that needs attention.
"""

import contextvars
import getpass
import glob
import itertools
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from dibs import limits
from dibs.client import sockets
from dibs.errors import DibsError
from dibs.git.index import Index, joined
from dibs.git.repo import REFTABLE_HEAD, Repo
from dibs.git.run import GitError
from dibs.names import fingerprint
from dibs.ownlines.private_tree import ignored_files
from dibs.ownlines.selection import Contents
from dibs.system import files, locking
from dibs.textdiff.content import Content, Mode

_PER_WORKTREE_SETTINGS = ("config.worktree", "info/sparse-checkout")


@dataclass(frozen=True)
class Tree:
    checkout: Repo
    folder: str  # holds the files, and the git folder beside them
    lock: int  # the descriptor that keeps others out

    @property
    def root(self) -> str:
        """It has the checkout's name, which some tools take for the project's."""
        return os.path.join(self.folder, "files", os.path.basename(self.checkout.root))

    @property
    def git_dir(self) -> str:
        return os.path.join(self.folder, "git")

    @property
    def index(self) -> Index:
        index_file = os.path.join(self.git_dir, "index")
        return Index(
            self.root, {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": self.root, "GIT_INDEX_FILE": index_file}
        )

    def fill(self, head: str, tree: str, overlay: Contents, untracked: Sequence[str] = ()) -> list[str]:
        """Come to hold ``tree``, with the overlay as unstaged changes. Only what differs is written.

        ``head`` is a commit, or the full name of a branch. The checkout's ignored things are borrowed, and so are
        its ``untracked`` files. Returns the borrowed paths.
        """
        with ThreadPoolExecutor(2) as pool:
            ignored = _in_background(pool, lambda: ignored_files.ignored(self.checkout))
            try:
                self._check_out(head, tree, overlay, pool)
            except (GitError, OSError):  # a command may have done anything here
                for name in ("files", "git"):
                    _delete(os.path.join(self.folder, name))
                self._check_out(head, tree, overlay, pool)
        wanted = [path for path in (*ignored.result(), *untracked) if path not in overlay]
        return ignored_files.borrow(self.checkout, self.root, os.path.join(self.folder, "borrowed"), wanted)

    def link_git_folder(self, git_dir: str) -> None:
        """For hooks that spell out paths such as ``.git/hooks/lint``, until the tree is filled again."""
        if os.path.isdir(self.checkout.file(".git")):
            link = os.path.join(self.folder, "link")
            with suppress(OSError):  # Windows lets few users make links
                if git_dir != self.checkout.git_dir:
                    os.symlink(
                        os.path.join(self.checkout.common_dir, "hooks"), os.path.join(git_dir, "hooks")
                    )
                os.symlink(git_dir, link)
                os.replace(link, os.path.join(self.root, ".git"))

    def _check_out(self, head: str, tree: str, overlay: Contents, pool: Executor) -> None:
        index = self.index
        files.write_atomic(os.path.join(self.root, ".git"), os.fsencode(f"gitdir: {self.git_dir}\n"))
        make_git_dir(self.checkout, self.git_dir, head)
        if not os.path.exists(index.env["GIT_INDEX_FILE"]):
            index.git("read-tree", "--reset", "-u", tree)  # only this heeds a sparse checkout
        dropped = [path for path, blob in index.become(tree, {}).items() if not blob]
        strays = _in_background(pool, index.untracked)
        outdated = [path for path in index.unstaged() if path not in overlay]
        self._remove_all_but(overlay, [*strays.result(), *dropped])
        if outdated:
            index.git("checkout-index", "-f", "-u", "-z", "--stdin", stdin=joined(outdated))
        written = [
            path
            for path in sorted(overlay, key=lambda path: bool(overlay[path]))
            if self._put(path, overlay[path])
        ]
        for path in (*outdated, *written):
            self._remove_bytecode(path)

    def _remove_all_but(self, kept: Contents, paths: list[str]) -> None:
        holding = {folder for path in kept if kept[path] for folder in ignored_files.folders_above(path)}
        while paths:
            path = paths.pop().rstrip("/")
            target = os.path.join(self.root, path)
            if path in holding and os.path.isdir(target) and not os.path.islink(target):
                paths += (f"{path}/{name}" for name in os.listdir(target))
            elif not kept.get(path):
                ignored_files.remove(self.root, path)

    def _put(self, path: str, content: Content | None) -> bool:
        """Whether it had to be written. A file that is right keeps its time, so that nothing is built again."""
        target = os.path.join(self.root, path)
        for folder in ignored_files.folders_above(path) if content else ():
            if os.path.islink(above := os.path.join(self.root, folder)) or os.path.isfile(above):
                ignored_files.remove(self.root, folder)
        if content and _holds(target, content):
            return False
        ignored_files.remove(self.root, path)
        if content is None:
            with suppress(OSError):  # as git does with the folders that a file leaves empty
                os.removedirs(os.path.dirname(target))
        elif content.mode == Mode.SYMLINK:
            files.make_folder(os.path.dirname(target))
            os.symlink(content.data, target)
        else:
            files.write_atomic(target, content.data, 0o777 if content.mode == Mode.EXECUTABLE else 0o666)
        return True

    def _remove_bytecode(self, path: str) -> None:
        """Python would take it for current if the source changed within a second and kept its size."""
        if path.endswith(".py"):
            folder, name = os.path.split(os.path.join(self.root, path[:-3]))
            for stale in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name)) + ".*.pyc"):
                files.remove(stale)


@contextmanager
def reserved(repo: Repo) -> Iterator[Tree]:
    """The first of this checkout's trees that nobody is using."""
    home = _home()
    _remove_unused(home)
    with ExitStack() as held:
        for number in itertools.count():
            folder = os.path.join(home, f"{fingerprint(repo.root)}-{number}")
            with suppress(TimeoutError):
                lock = held.enter_context(locking.locked(f"{folder}.lock", 0))
                break
        files.write_atomic(os.path.join(folder, "checkout"), os.fsencode(repo.git_dir))
        yield Tree(repo, folder, lock)


def make_git_dir(repo: Repo, git_dir: str, head: str) -> None:
    """A git folder with the repository's objects, branches and settings, and a HEAD of its own."""
    files.write_atomic(os.path.join(git_dir, "commondir"), os.fsencode(repo.common_dir) + b"\n")
    for name in _PER_WORKTREE_SETTINGS:
        files.remove(os.path.join(git_dir, name))
        if (data := files.read_bytes(os.path.join(repo.git_dir, name))) is not None:
            files.write_atomic(os.path.join(git_dir, name), data)
    for left_by_a_kill in ("index.lock", "HEAD.lock"):
        files.remove(os.path.join(git_dir, left_by_a_kill))
    is_branch = head.startswith("refs/")
    if repo.uses_reftable():  # that format keeps HEAD where only git can write it
        files.make_folder(os.path.join(git_dir, "reftable"))
        files.write_atomic(os.path.join(git_dir, "HEAD"), f"{REFTABLE_HEAD}\n".encode())
        command = ["symbolic-ref"] if is_branch else ["update-ref", "--no-deref"]
        Index(repo.root, {"GIT_DIR": git_dir}).git(*command, "HEAD", head)
    else:
        files.write_atomic(os.path.join(git_dir, "HEAD"), os.fsencode(f"{'ref: ' * is_branch}{head}\n"))


def _holds(file: str, content: Content) -> bool:
    if os.path.islink(file):
        return Content(os.fsencode(os.readlink(file)), Mode.SYMLINK) == content
    is_executable = os.path.isfile(file) and os.stat(file).st_mode & stat.S_IXUSR
    return (
        content.mode == (Mode.EXECUTABLE if is_executable else Mode.FILE)
        and files.read_bytes(file) == content.data
    )


def _in_background(pool: Executor, listing: Callable[[], list[str]]) -> Future[list[str]]:
    """Each listing has git visit every file or folder, so they run side by side."""
    return pool.submit(contextvars.copy_context().run, listing)


def _delete(folder: str) -> None:
    """A command may have left folders that cannot be written, as Go's module cache does."""
    for parent, names, _ in os.walk(folder):
        for inner in (os.path.join(parent, name) for name in names):
            if not os.path.islink(inner):
                os.chmod(inner, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _home() -> str:
    """Among the temporary files, which a host's sandbox lets a command write."""
    home = os.path.join(os.path.realpath(tempfile.gettempdir()), f"dibs-trees-{_user()}")
    os.makedirs(home, 0o700, exist_ok=True)
    if not sockets.is_private(home):
        raise DibsError(f"{home} is open to other users; remove it, or set TMPDIR to another folder")
    return home


def _user() -> str:
    return str(os.geteuid()) if hasattr(os, "geteuid") else getpass.getuser()


def _remove_unused(home: str) -> None:
    """Trees whose checkout is gone, or that nobody has needed for long."""
    for marker in glob.glob(os.path.join(glob.escape(home), "*", "checkout")):
        folder = os.path.dirname(marker)
        with suppress(OSError):
            is_old = time.time() - os.path.getmtime(marker) > limits.RECORD_AGE
            if is_old or not os.path.isdir(files.read_bytes(marker) or b""):
                with locking.locked(f"{folder}.lock", 0):
                    _delete(folder)

"""Private trees: folders outside the checkout that hold a commit plus one actor's lines.

``dibs try`` runs its command in one, and ``dibs commit`` the user's pre-commit hook, so that neither sees or
touches anyone else's work. To git, each is a worktree that is not listed. A tree is kept between uses and put
right at the start of the next, so a kill leaves nothing that needs attention.
"""

import contextvars
import glob
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dibs.git.ancestry import commit_of
from dibs.git.blobs import SUBMODULE
from dibs.git.index import Index, tree_of
from dibs.git.repo import REFTABLE_HEAD, Repo, enclosing
from dibs.git.run import GitError, split_z
from dibs.names import fingerprint
from dibs.ownlines.private_tree import ignored_files, locations, mirror
from dibs.ownlines.private_tree.relocation import Relocation
from dibs.ownlines.selection import Contents
from dibs.system import files, temporary
from dibs.system.paths import folders_above
from dibs.textdiff.content import Content, Mode

UNBORN = "refs/dibs/unborn"  # a HEAD for a tree whose checkout has no commit yet
_PER_WORKTREE_SETTINGS = ("config.worktree", "info/sparse-checkout")


@dataclass(frozen=True)
class CopiedFiles:
    """What a tree has from the checkout besides git's files."""

    paths: Sequence[str]  # the outermost files and folders
    too_large: Sequence[str]  # those that were left out, by their absolute names, in submodules too


@dataclass(frozen=True)
class Tree:
    checkout: Repo
    folder: str  # holds the files, and the git folder beside them
    lock: int  # the descriptor that keeps others out
    around: "Tree | None" = None  # for a submodule, the tree of its superproject

    @property
    def root(self) -> str:
        """The folder of the tree's files. It has the checkout's name, which some tools take for the project's."""
        if self.around:
            return self.around.relocation.of_text(self.checkout.root)
        return os.path.join(self.folder, "files", os.path.basename(self.checkout.root))

    @property
    def relocation(self) -> Relocation:
        return self.around.relocation if self.around else Relocation({self.checkout.root: self.root})

    @property
    def git_dir(self) -> str:
        return os.path.join(self.folder, "git")

    @property
    def index(self) -> Index:
        index_file = os.path.join(self.git_dir, "index")
        return Index(
            self.root, {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": self.root, "GIT_INDEX_FILE": index_file}
        )

    def fill(
        self,
        head: str,
        tree: str,
        overlay: Contents,
        untracked: Sequence[str] = (),
        *,
        submodule_overlay: Callable[[Repo], Contents] = lambda _: {},
        relocate_links: bool = False,
    ) -> CopiedFiles:
        """Come to hold ``tree``, with the overlay as unstaged changes. Only what differs is written.

        ``head`` is a commit, or the full name of a branch. The checkout's ignored files are copied, and so are its
        ``untracked`` ones. Each submodule is filled with its own HEAD.
        ``relocate_links`` also changes tracked links that lead into the checkout, which a commit must not do.
        """
        with ThreadPoolExecutor(2) as pool:
            wanted = _in_background(pool, lambda: ignored_files.to_copy(self.checkout, untracked))
            try:
                self._check_out(head, tree, overlay, wanted, pool)
            except (GitError, OSError):  # a command may have done anything here
                temporary.delete(self.root)
                temporary.delete(self.git_dir)
                self._check_out(head, tree, overlay, wanted, pool)
        own = self._modes(overlay)
        if relocate_links:
            self._relocate_links([path for path, mode in own.items() if mode == Mode.SYMLINK])
        copied = [path for path in wanted.result() if path not in overlay]
        ledger = os.path.join(self.folder, "borrowed")
        too_large = ignored_files.copy(self.checkout, self.root, ledger, copied, own, self.relocation)
        for inner in self._submodules(own, overlay):
            commit = commit_of(inner.checkout.root, "HEAD")
            base, lines = tree_of(inner.checkout, commit), submodule_overlay(inner.checkout)
            too_large += inner.fill(
                commit or UNBORN,
                base,
                lines,
                submodule_overlay=submodule_overlay,
                relocate_links=relocate_links,
            ).too_large
        return CopiedFiles(copied, too_large)

    def link_git_folder(self, git_dir: str) -> None:
        """Until the tree is filled again, a git that is run in it finds this git folder.

        Where the checkout's ``.git`` is a folder, the tree's is a link, so that it has paths such as ``.git/hooks``.
        """
        dot_git, link = os.path.join(self.root, ".git"), os.path.join(self.folder, "link")
        files.write_atomic(dot_git, os.fsencode(f"gitdir: {git_dir}\n"))
        if os.path.isdir(self.checkout.file(".git")):
            files.remove(link)
            with suppress(OSError):  # Windows lets few users make links
                if git_dir != self.checkout.git_dir:
                    os.symlink(
                        os.path.join(self.checkout.common_dir, "hooks"), os.path.join(git_dir, "hooks")
                    )
                os.symlink(git_dir, link)
                os.replace(link, dot_git)

    def _modes(self, overlay: Contents) -> dict[str, str]:
        """The mode of each of the tree's own files, by path."""
        staged = split_z(self.index.git("ls-files", "-z", "--stage"))
        modes = {entry.partition("\t")[2]: entry[:6] for entry in staged}
        for path, content in overlay.items():
            if content:
                modes[path] = content.mode
            else:
                modes.pop(path, None)
        return modes

    def _relocate_links(self, links: Sequence[str]) -> None:
        for link in filter(os.path.islink, (os.path.join(self.root, path) for path in links)):
            if relocated := self.relocation.of_path(mirror.destination(link)):
                files.remove(link)
                os.symlink(relocated, link, target_is_directory=os.path.isdir(relocated))

    def _submodules(self, modes: Mapping[str, str], overlay: Contents) -> Iterator["Tree"]:
        """A tree for each checked-out submodule. Any other becomes an empty folder, as it is in the checkout."""
        just_added = self.checkout.submodules() if ".gitmodules" in overlay else []
        for path in sorted({*just_added, *(path for path, mode in modes.items() if mode == SUBMODULE)}):
            source, target = os.path.normpath(self.checkout.file(path)), os.path.join(self.root, path)
            ignored_files.make_folders_above(self.root, path)
            if (inner := next(enclosing(source), None)) and inner.root == source:
                yield Tree(inner, os.path.join(self.folder, f"module-{fingerprint(path)}"), self.lock, self)
            elif os.path.isdir(target):
                mirror.remove(target)
                files.make_folder(target)

    def _check_out(
        self, head: str, tree: str, overlay: Contents, copied: Future[list[str]], pool: Executor
    ) -> None:
        index = self.index
        if os.path.islink(self.root):
            files.remove(self.root)
        mirror.remove(os.path.join(self.root, ".git"))
        files.write_atomic(os.path.join(self.root, ".git"), os.fsencode(f"gitdir: {self.git_dir}\n"))
        make_git_dir(self.checkout, self.git_dir, head)
        if os.path.exists(settings := os.path.join(self.git_dir, "config.worktree")):
            index.git("config", "--file", settings, "core.worktree", self.root)  # it may name the checkout
        if not os.path.exists(index.env["GIT_INDEX_FILE"]):  # only read-tree heeds a sparse checkout
            index.git("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
        dropped = [path for path, blob in index.become(tree, {}).items() if not blob]
        strays = _in_background(pool, index.untracked)
        outdated = [path for path in index.unstaged() if path not in overlay]
        spared = set(copied.result())  # git lists a folder that has nothing but ignored files
        unwanted = [path for path in strays.result() if path.rstrip("/") not in spared]
        self._remove_all_but(overlay, [*unwanted, *dropped])
        if outdated:
            index.check_out(outdated)
        written = [
            path
            for path in sorted(overlay, key=lambda path: bool(overlay[path]))
            if self._put(path, overlay[path])
        ]
        for path in (*outdated, *written):
            self._remove_bytecode(path)

    def _remove_all_but(self, kept: Contents, paths: list[str]) -> None:
        holding = {folder for path in kept if kept[path] for folder in folders_above(path)}
        while paths:
            path = paths.pop().rstrip("/")
            target = os.path.join(self.root, path)
            if path in holding and os.path.isdir(target) and not os.path.islink(target):
                paths += (f"{path}/{name}" for name in os.listdir(target))
            elif not kept.get(path):
                ignored_files.remove(self.root, path)

    def _put(self, path: str, content: Content | None) -> bool:
        """Write or remove one file, and say whether that was needed.

        An unchanged one keeps its time, to spare a build.
        """
        target = os.path.join(self.root, path)
        if content:
            ignored_files.make_folders_above(self.root, path)
            if _holds(target, content):
                return False
        ignored_files.remove(self.root, path)
        if content is None:
            with suppress(OSError):  # as git does with the folders that a file leaves empty
                os.removedirs(os.path.dirname(target))
        elif content.mode == Mode.SYMLINK and ignored_files.can_link():
            os.symlink(os.fsdecode(content.data), target)
        else:  # where there are no links, git too writes a link's destination into a plain file
            files.write_atomic(target, content.data, 0o777 if content.mode == Mode.EXECUTABLE else 0o666)
        return True

    def _remove_bytecode(self, path: str) -> None:
        """Python would trust old bytecode if its source changed within a second and kept its size."""
        if path.endswith(".py"):
            folder, name = os.path.split(os.path.join(self.root, path[:-3]))
            for stale in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name)) + ".*.pyc"):
                files.remove(stale)


@contextmanager
def reserved(repo: Repo) -> Iterator[Tree]:
    """The first of this checkout's trees that nobody is using."""
    with locations.reserved(repo) as (folder, lock):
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
        files.write_atomic(
            os.path.join(git_dir, "HEAD"), os.fsencode(f"ref: {head}\n" if is_branch else f"{head}\n")
        )


def _holds(file: str, content: Content) -> bool:
    if os.path.islink(file):
        return Content(os.fsencode(os.readlink(file)), Mode.SYMLINK) == content
    is_executable = os.path.isfile(file) and os.stat(file).st_mode & stat.S_IXUSR
    return (
        content.mode == (Mode.EXECUTABLE if is_executable else Mode.FILE)
        and files.read_bytes(file) == content.data
    )


def _in_background(pool: Executor, listing: Callable[[], list[str]]) -> Future[list[str]]:
    """Start a listing on another thread. Each has git visit every file or folder, so they run side by side."""
    return pool.submit(contextvars.copy_context().run, listing)

"""Giving a private tree what git does not carry: ignored files, such as ``node_modules``, and submodules."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dibs import limits
from dibs.git.index import joined
from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.system import files, paths

# These are made from everyone's lines, and a build in the tree must not write into the checkout's.
_BUILD_FOLDERS = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", "htmlcov"),
    *(".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".nyc_output", "coverage"),
    *("build", "_build", "dist", "out", "target", "obj", ".gradle", ".cache"),
}
_BUILD_ENDINGS = (".pyc", ".o", ".obj", ".class", ".tsbuildinfo", ".eslintcache", ".coverage", ".log")
_LARGEST_COPY = limits.MB


def ignored(repo: Repo) -> list[str]:
    """The checkout's ignored files and folders, and its submodules."""
    listed = split_z(git(repo.root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory"))
    return [*(path.rstrip("/") for path in listed), *repo.submodules()]


def borrow(repo: Repo, root: str, ledger: str, wanted: Sequence[str]) -> list[str]:
    """Put these paths of the checkout into the tree at ``root``. Returns the files and links that it now has.

    ``ledger`` is a file that lists them, so that the next use can remove those that the checkout has lost.
    """
    topmost = set(wanted)
    outermost = (path for path in sorted(topmost) if topmost.isdisjoint(folders_above(path)))
    borrowed = [each for path in outermost if not _is_build_output(path) for each in _parts(repo, path)]
    for path in set(split_z(files.read_bytes(ledger) or b"")).difference(borrowed):
        remove(root, path)
    files.write_atomic(ledger, joined(borrowed))
    for path in borrowed:
        with suppress(FileNotFoundError, PermissionError):  # it has just gone, or is another user's
            _bring(repo, root, path)
    return borrowed


def remove(root: str, path: str) -> None:
    """Remove something from a tree, but nothing that lies behind a link, which would be the checkout's."""
    if _is_behind_a_link(root, path):
        return
    target = os.path.join(root, path)
    if os.path.isdir(target) and not os.path.islink(target):
        shutil.rmtree(target)
    else:
        files.remove(target)


def _parts(repo: Repo, path: str) -> Iterator[str]:
    """A folder is made anew and only its entries are linked: a link would not match a pattern like ``venv/``.

    So are npm's scopes, in which a workspace has the links to its own packages.
    """
    source = repo.file(path)
    if os.path.islink(source) or not os.path.isdir(source):
        yield path
        return
    with suppress(OSError):
        for name in os.listdir(source):
            if name.startswith("@") or name == ".bin":
                yield from _parts(repo, f"{path}/{name}")
            elif name not in (".git", ".cache", ".vite"):
                yield f"{path}/{name}"


def _bring(repo: Repo, root: str, path: str) -> None:
    """Small files are copied, so that a test which writes one leaves the checkout's alone."""
    source, target = repo.file(path), os.path.join(root, path)
    found = os.lstat(source)
    is_copied = stat.S_ISREG(found.st_mode) and found.st_size <= _LARGEST_COPY
    link = _link_in_tree(repo, root, source) if stat.S_ISLNK(found.st_mode) else source
    with suppress(OSError):
        there = os.lstat(target)
        same_file = (there.st_size, there.st_mtime_ns, there.st_mode) == (
            found.st_size,
            found.st_mtime_ns,
            found.st_mode,
        )
        if same_file if is_copied else os.readlink(target) == link:
            return
    if _is_behind_a_link(root, path):
        return
    remove(root, path)
    files.make_folder(os.path.dirname(target))
    if is_copied:
        shutil.copy2(source, target)
    else:
        os.symlink(link, target, target_is_directory=os.path.isdir(source))


def _link_in_tree(repo: Repo, root: str, link: str) -> str:
    """A link that leads into the checkout leads to the same path in the tree."""
    leads_to = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
    inside = paths.relative(leads_to, repo.root)
    return leads_to if inside is None else os.path.join(root, inside)


def _is_build_output(path: str) -> bool:
    return path.rpartition("/")[2] in _BUILD_FOLDERS or path.endswith(_BUILD_ENDINGS)


def _is_behind_a_link(root: str, path: str) -> bool:
    return any(os.path.islink(os.path.join(root, folder)) for folder in folders_above(path))


def folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path

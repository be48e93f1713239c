"""Between a file as it is checked out and its blob, through the user's filters and line-end settings."""

from collections.abc import Mapping

from dibs.git import conversion
from dibs.git.index import SUBMODULE, Entries, Entry, Env, entries_in
from dibs.git.repo import Repo
from dibs.git.run import git
from dibs.system import files
from dibs.textdiff.content import Content, Mode


def content_of(repo: Repo, path: str, entry: Entry | None) -> Content | None:
    """As git would check it out, but with the working file's line ends where git accepts either kind."""
    if entry is None or entry.mode == SUBMODULE:
        return None
    how = ["blob"] if entry.mode == Mode.SYMLINK else ["--filters", f"--path={path}"]
    data = git(repo.root, "cat-file", *how, entry.blob)
    return Content(conversion.with_line_ends_of_file(repo, path, data), Mode(entry.mode))


def store(repo: Repo, tree: str, contents: Mapping[str, Content | None], env: Env | None = None) -> Entries:
    """Write blobs as ``git add`` would."""
    present = {path: content for path, content in contents.items() if content}
    verbatim = {path for path, content in present.items() if content.mode == Mode.SYMLINK}
    verbatim |= _committed_with_crlf(repo, tree, [path for path in present if b"\r\n" in present[path].data])
    blobs = _store_working_files(repo, {path: present[path] for path in present.keys() - verbatim}, env)
    for path in present.keys() - blobs.keys():
        how = "--no-filters" if path in verbatim else f"--path={path}"
        written = git(repo.root, "hash-object", "-w", how, "--stdin", stdin=present[path].data, env=env)
        blobs[path] = written.decode().strip()
    return {
        path: Entry(content.mode.value, blobs[path]) if content else None
        for path, content in contents.items()
    }


def _store_working_files(repo: Repo, contents: Mapping[str, Content], env: Env | None) -> dict[str, str]:
    """One git for all the contents that are on disk just so, which after a codemod may be thousands."""

    def is_on_disk(path: str) -> bool:
        return files.read_if_possible(repo.file(path)) == contents[path].data

    blobs = conversion.blob_ids_of_files(repo, list(filter(is_on_disk, contents)), "-w", env=env)
    return {path: blob for path, blob in blobs.items() if is_on_disk(path)}


def _committed_with_crlf(repo: Repo, tree: str, paths: list[str]) -> set[str]:
    """``git add`` leaves the line ends of such a file alone, but ``git hash-object`` would convert them all."""
    committed = {path: entry for path, entry in entries_in(repo, tree, paths).items() if entry}
    stored = {path: git(repo.root, "cat-file", "blob", entry.blob) for path, entry in committed.items()}
    return {path for path, data in stored.items() if b"\r\n" in data and b"\0" not in data}

"""Between a blob and its working file, which line-end settings and filters such as LFS make differ."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto

from dibs import limits
from dibs.git import blobs
from dibs.git.blobs import Blob, Blobs
from dibs.git.index import joined
from dibs.git.repo import Repo
from dibs.git.run import git, split_z, try_git
from dibs.system import files
from dibs.system.environment import Env
from dibs.textdiff import line_ends
from dibs.textdiff.content import Content, Mode

_FILTERING = ("filter", "ident", "working-tree-encoding")
_ATTRIBUTES = ("text", "eol", "crlf", *_FILTERING)
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:.+\n)*size (\d+)\n")
# LFS would fetch a missing object from a server that a committed file may name.
_OFFLINE = ("-c", "lfs.url=file:///dev/null")


class Conversion(Enum):
    NONE = auto()
    LINE_ENDS = auto()  # git takes the file for unchanged with either kind
    FILTER = auto()


def conversions(repo: Repo, paths: Collection[str]) -> dict[str, Conversion]:
    """What git does to each of these files when it is added."""
    if not paths:
        return {}
    values = split_z(git(repo.root, "check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=joined(paths)))
    given: dict[str, dict[str, str]] = {path: {} for path in paths}
    for path, name, value in zip(values[::3], values[1::3], values[2::3], strict=True):
        if value != "unspecified":
            given[path][name] = value
    setting = try_git(repo.root, "config", "--type=bool-or-str", "core.autocrlf") or b"false"
    return {
        path: Conversion.NONE
        if os.path.islink(repo.file(path))
        else _conversion(attributes, autocrlf=setting.strip() != b"false")
        for path, attributes in given.items()
    }


def checked_out(repo: Repo, path: str, blob_id: str, stored: bytes, conversion: Conversion) -> bytes | None:
    """What the working file holds when it is unchanged from this blob. None if that is too large to keep."""
    if conversion == Conversion.NONE:
        return stored
    if conversion == Conversion.LINE_ENDS and (ending := line_end_of(repo.file(path))):
        return _with_line_ends(stored, ending)
    if _size_in_lfs(stored) > limits.HISTORY_FILE_BYTES:
        return None
    converted = try_git(repo.root, *_OFFLINE, "cat-file", "--filters", f"--path={path}", blob_id)
    return stored if converted is None else converted


def checked_out_size(repo: Repo, blob_id: str, stored: bytes | None) -> int:
    """The size of a large file's blob, or of what it points to in LFS. ``stored`` is None if it was not read."""
    return _size_in_lfs(stored or b"") or blobs.existing(repo, [blob_id]).get(blob_id, 0)


def content_of(repo: Repo, path: str, blob: Blob) -> Content | None:
    """Like ``checked_out``, for a command that will write the result: whatever its size, and a filter must succeed."""
    if not blob or blob.is_submodule:
        return None
    how = ["blob"] if blob.mode == Mode.SYMLINK else ["--filters", f"--path={path}"]
    data = git(repo.root, "cat-file", *how, blob.id)
    ending = line_end_of(repo.file(path))
    ends_differ = ending and line_ends.first(data) not in (ending, "")
    if ends_differ and conversions(repo, [path])[path] == Conversion.LINE_ENDS:
        data = _with_line_ends(git(repo.root, "cat-file", "blob", blob.id), ending)
    return Content(data, Mode(blob.mode))


def blob_id_of(repo: Repo, path: str, data: bytes) -> str:
    """The blob that ``git add`` would make of a working file with this content. Empty if a filter fails."""
    return (
        (try_git(repo.root, "hash-object", f"--path={path}", "--stdin", stdin=data) or b"").decode().strip()
    )


def blob_ids_of_files(
    repo: Repo, paths: Sequence[str], *flags: str, env: Env | None = None
) -> dict[str, str]:
    """The blob that ``git add`` would make of each working file that is a regular file."""
    regular = [path for path in paths if os.path.isfile(file := repo.file(path)) and not os.path.islink(file)]
    escaped = (
        re.sub(rb'[\0-\x1f"\\]', lambda odd: b"\\%03o" % odd[0][0], os.fsencode(path)) for path in regular
    )
    names = b"".join(b'"%b"\n' % name for name in escaped)
    ids = (
        try_git(repo.root, "hash-object", *flags, "--stdin-paths", stdin=names, env=env) if regular else None
    )
    return dict(zip(regular, (ids or b"").decode().split(), strict=False))


def line_end_of(file: str) -> str:
    """How a file's first line ends. Empty if it has no whole line, or cannot be read."""
    if os.path.isfile(file):  # opening a named pipe would wait for its writer
        with suppress(OSError), open(file, "rb") as opened:
            return line_ends.first(opened.readline(limits.MB))
    return ""


def store(repo: Repo, tree: str, contents: Mapping[str, Content | None], env: Env | None = None) -> Blobs:
    """Write blobs as ``git add`` would."""
    present = {path: content for path, content in contents.items() if content}
    verbatim = {path for path, content in present.items() if content.mode == Mode.SYMLINK}
    verbatim |= _committed_with_crlf(repo, tree, [path for path in present if b"\r\n" in present[path].data])
    ids = _store_working_files(repo, {path: present[path] for path in present.keys() - verbatim}, env)
    for path in present.keys() - ids.keys():
        how = "--no-filters" if path in verbatim else f"--path={path}"
        written = git(repo.root, "hash-object", "-w", how, "--stdin", stdin=present[path].data, env=env)
        ids[path] = written.decode().strip()
    return {
        path: Blob(ids[path], content.mode.value) if content else Blob() for path, content in contents.items()
    }


def _store_working_files(repo: Repo, contents: Mapping[str, Content], env: Env | None) -> dict[str, str]:
    """Store, with one run of git, the contents that equal their working files. A codemod may leave thousands."""

    def is_on_disk(path: str) -> bool:
        return files.read_if_possible(repo.file(path)) == contents[path].data

    ids = blob_ids_of_files(repo, list(filter(is_on_disk, contents)), "-w", env=env)
    return {path: blob for path, blob in ids.items() if is_on_disk(path)}


def _committed_with_crlf(repo: Repo, tree: str, paths: list[str]) -> set[str]:
    """The files committed with CRLF. ``git add`` leaves their line ends alone, but ``git hash-object`` does not."""
    committed = blobs.in_tree(repo, tree, paths)
    stored = {path: git(repo.root, "cat-file", "blob", blob.id) for path, blob in committed.items() if blob}
    return {path for path, data in stored.items() if b"\r\n" in data and b"\0" not in data}


def _with_line_ends(stored: bytes, ending: str) -> bytes:
    """Git leaves a blob as it is if it is binary, or was committed with carriage returns."""
    return stored if b"\r" in stored or b"\0" in stored else line_ends.converted(stored, ending)


def _size_in_lfs(stored: bytes) -> int:
    return int(pointer[1]) if (pointer := _LFS_POINTER.fullmatch(stored[:1024])) else 0


def _conversion(attributes: dict[str, str], *, autocrlf: bool) -> Conversion:
    if any(attributes.get(name, "unset") != "unset" for name in _FILTERING):
        return Conversion.FILTER
    text = attributes.get("text") or attributes.get("crlf") or attributes.get("eol")
    return Conversion.LINE_ENDS if (text != "unset" if text else autocrlf) else Conversion.NONE

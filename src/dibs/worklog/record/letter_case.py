"""On a disk that ignores case or Unicode form, one file may be spelled one way there and another way in git.

A file's log goes by the disk's spelling, and a new spelling is recorded as a rename. Everything that reads the logs
goes by git's, so a folder that is ``Docs`` on disk and ``docs`` in the index is ``docs``. The exception is a new
spelling that an agent gave: git cannot see it, but it is that agent's work, so it is shown as any other rename.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.git.run import git, split_z
from dibs.git.status import GitStatus, StatusEntry
from dibs.system import freshness, paths
from dibs.worklog.storage import logs
from dibs.worklog.storage.revisions import ABSENT, PERSON, FileLog, Revision
from dibs.workspace import Place, Workspace


def on_disk(workspace: Workspace, path: str) -> str:
    return path if workspace.fold is str else paths.as_stored(workspace.repo.root, path)


def status_on_disk(workspace: Workspace, status: GitStatus, targets: Iterable[str] = ()) -> GitStatus:
    """One entry for each file, under the disk's spelling. ``former_path`` marks those known to have been renamed.

    ``targets`` are files as they were spelled before a command. If that has changed for a folder, it has for all in it.
    """
    if workspace.fold is str:
        return status
    entries: dict[str, StatusEntry] = {}
    for entry in sorted(status.entries, key=lambda each: not each.head):
        path = on_disk(workspace, entry.path)
        is_staged_rename = path != entry.path and entry.code[0] == "D"
        entries.setdefault(
            path, replace(entry, path=path, former_path=entry.path if is_staged_rename else "")
        )
    if renamed := {workspace.fold(each) for target in targets if (each := _renamed_part(workspace, target))}:
        for folded, (old, blob) in _index(workspace).files.items():
            if (
                renamed.intersection([folded, *paths.folders_above(folded)])
                and (path := on_disk(workspace, old)) != old
            ):
                entry = entries.get(path) or StatusEntry(path, " M", blob, blob)
                entries[path] = replace(entry, former_path=old)
    return GitStatus(status.head, list(entries.values()))


def as_in_git(
    workspace: Workspace, status: GitStatus, found: Mapping[str, FileLog]
) -> tuple[GitStatus, Mapping[str, FileLog]]:
    """Git's status and the logs, under the same paths. The logs are for reading only."""
    if workspace.fold is str:
        return status, found
    view = _GitsView(workspace, status)
    new_files = {workspace.fold(log.path): log for log in found.values() if not view.is_tracked(log.path)}
    for log in found.values():
        if view.is_tracked(log.path):
            view.add_tracked(log)
    for log in new_files.values():
        view.add_log(view.path_of_new_file(log.path, log), log)
    untracked = [
        replace(each, path=view.path_of_new_file(each.path, new_files.get(workspace.fold(each.path))))
        for each in status.entries
        if each.untracked and not view.is_tracked(each.path)
    ]
    return replace(status, entries=[*view.entries.values(), *untracked]), view.logs


class _GitsView:
    """Gathers the logs and the tracked files' entries, each under its path in git."""

    def __init__(self, workspace: Workspace, status: GitStatus) -> None:
        self._workspace, self._fold, self._index = workspace, workspace.fold, _index(workspace)
        self.entries = {each.path: each for each in status.entries if not each.untracked}
        self.logs: dict[str, FileLog] = {}
        self._removed = {self._fold(path): path for path, each in self.entries.items() if each.code[0] == "D"}
        self._renamers: dict[str, tuple[str, ...]] = {}  # actors' keys, by a folder's new spelling

    def is_tracked(self, path: str) -> bool:
        return self._fold(path) in self._index.files

    def add_log(self, path: str, log: FileLog) -> None:
        self.logs[path] = replace(log, path=path)

    def add_tracked(self, log: FileLog) -> None:
        path, blob = self._index.files[self._fold(log.path)]
        rename, entry = _last_rename(log), self.entries.get(path) or StatusEntry(path, "  ", blob, blob)
        if rename and (old := self._removed.get(self._fold(path))):  # `git mv`, which git lists itself
            self.logs[old] = _as_removed(self._workspace, log, old, self.entries[old].head, rename)
        elif rename and path != log.path and _is_agents(log, rename, path):
            self.entries[path] = replace(entry, code=f"{entry.code[0]}D", mode="")
            self.entries[log.path] = StatusEntry(log.path, "??", mode=entry.mode or blob.mode)
            self.logs[path] = _as_removed(self._workspace, log, path, entry.head, rename)
            self._renamers |= dict.fromkeys(paths.folders_above(log.path), rename.authors)
            path = log.path
        elif path != log.path and path not in self.entries and log.content != blob.id:
            # FUSE caches each spelling apart, so git may have been shown an older content.
            self.entries[path] = replace(entry, code=" M", mode=blob.mode)
        self.add_log(path, log)

    def path_of_new_file(self, path: str, log: FileLog | None) -> str:
        """A new file's path in git. Only a folder's renamer gets its new spelling, so that no commit has both."""
        if in_head := self._removed.get(self._fold(path)):
            return in_head
        writes = [each for each in log.revisions if not each.renamed_from] if log else []
        renamers = {key for folder in paths.folders_above(path) for key in self._renamers.get(folder, ())}
        if any(renamers.intersection(each.authors) for each in writes):
            return path
        return self._index.with_its_folders(path, self._fold)


@dataclass(frozen=True)
class _IndexSpellings:
    """How the index spells each file and folder, by its folded path."""

    files: Mapping[str, tuple[str, Blob]]
    folders: Mapping[str, str]

    def with_its_folders(self, path: str, fold: paths.Fold) -> str:
        """As ``git add`` spells a new file."""
        known = next((each for each in paths.folders_above(path) if fold(each) in self.folders), None)
        return self.folders[fold(known)] + path[len(known) :] if known else path


def _index(workspace: Workspace) -> _IndexSpellings:
    return _read_index(workspace.repo, workspace.fold, freshness.version(f"{workspace.repo.git_dir}/index"))


@lru_cache(maxsize=4)
def _read_index(repo: Repo, fold: paths.Fold, _version: Hashable) -> _IndexSpellings:
    found = {}
    for line in split_z(git(repo.root, "ls-files", "--stage", "-z")):
        description, _, path = line.partition("\t")
        mode, blob, _ = description.split()
        found[fold(path)] = path, Blob(blob, mode)
    parents = {path.rpartition("/")[0] for path, _ in found.values()}
    return _IndexSpellings(
        found, {fold(each): each for parent in parents for each in paths.folders_above(f"{parent}/")}
    )


def _renamed_part(workspace: Workspace, path: str) -> str:
    """The outermost of a file's folders, or else the file, that the disk now spells otherwise."""
    parts = [*reversed(paths.folders_above(path)), path]
    return next((each for each in parts if on_disk(workspace, each) != each), "")


def _last_rename(log: FileLog) -> Revision | None:
    renames = (each for each in reversed(log.revisions) if each.renamed_from)
    return next(renames, None) if log.content != ABSENT else None


def _is_agents(log: FileLog, rename: Revision, old: str) -> bool:
    """Whether the file came from this spelling, and an agent gave it the one that it has."""
    return any(each.renamed_from == old for each in log.revisions) and bool({*rename.authors} - {PERSON.key})


def _as_removed(workspace: Workspace, log: FileLog, old: str, head: Blob, rename: Revision) -> FileLog:
    """The log that the old spelling would have, were it a file of its own."""
    new = replace(logs.new(Place(workspace, old)), key=f"{log.key}0")
    before = new.with_revision(Revision(content=head.id, mode=log.last.mode))
    return before.with_revision(Revision(at=rename.at, cause=rename.cause), log.authors_of(rename))

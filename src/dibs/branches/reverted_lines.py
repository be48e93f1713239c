"""Finding the committed lines that a new commit takes back although nobody has edited them away.

That happens in two ways. The index is stale, so it lacks lines that HEAD and the working file both have. Or HEAD
has moved without the files, as by ``git reset --soft`` onto a base that has gone on, so they never had the lines.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from dibs.branches import commits, stale_lines
from dibs.branches.commits import GitCommit
from dibs.branches.stale_lines import LineBalance, Lines
from dibs.git import blobs, conversion, reflog
from dibs.git.ancestry import merge_base
from dibs.git.blobs import Blob, Difference
from dibs.git.index import Index
from dibs.git.repo import Repo
from dibs.git.run import git, split_z, try_git
from dibs.system import files
from dibs.textdiff import line_ends, lines

Key = TypeVar("Key")

_RECENT_COMMITS = 200  # a commit further back than this is not recognised as the one that is taken back
_FILES_JUDGED = 200
# How the reflog names the commands that bring the files along with HEAD.
_MOVES_FILES = ("checkout", "merge", "pull", "rebase", "clone", "cherry-pick", "revert", "am")


@dataclass(frozen=True)
class Drift:
    """HEAD has moved from ``earlier`` to ``later``, perhaps without the files."""

    earlier: str = ""
    later: str = ""
    by_reset: bool = False


@dataclass(frozen=True)
class Proposal:
    """A commit that is about to be made, or has just been."""

    parent: str
    changes: Mapping[str, Difference]  # from the parent
    drift: Drift | None = None
    from_files: Sequence[tuple[str, Sequence[str]]] = ()  # folders with pathspecs, which are staged first


@dataclass(frozen=True)
class TakenBack:
    paths: dict[str, list[GitCommit]] = field(default_factory=dict)  # each with the commits whose lines go
    base: str = ""  # the commit that the working files are based on; empty if only the index is stale
    by_reset: bool = False

    @property
    def commits(self) -> list[GitCommit]:
        return list(dict.fromkeys(commit for each in self.paths.values() for commit in each))


def staged_changes(repo: Repo, parent: str, index_file: str = "") -> Mapping[str, Difference]:
    return Index(repo.root, {"GIT_INDEX_FILE": index_file} if index_file else {}).differences_from(parent)


def last_drift(repo: Repo, head: str) -> Drift | None:
    """The last moves of HEAD, commits aside, if they were made by commands that may leave the files alone."""
    entries = reflog.entries(repo)
    if entries and entries[0].commit != head:  # its branch was moved from another worktree
        return Drift(entries[0].commit, head)
    found = None
    for move in reflog.moves_in(entries):
        if move.action.startswith(_MOVES_FILES) or (found and move.action.startswith("commit")):
            break
        if not move.action.startswith("commit"):
            found = Drift(move.before, found.later if found else move.after, by_reset=move.action == "reset")
    return found


def find(repo: Repo, proposal: Proposal) -> list[TakenBack]:
    """What the commit takes back in each of the two ways. A commit that does neither costs one git call."""
    search = _RevertSearch(repo, proposal)
    return [found for found in (search.left_behind(), search.only_in_the_index()) if found.paths]


def files_match(repo: Repo, commit: GitCommit) -> bool:
    """Whether the working files that a commit changed are just as it left them."""
    entries = blobs.in_tree(repo, commit.id, commit.paths)
    return bool(entries) and _working_blobs(repo, entries) == {
        path: each.id for path, each in entries.items()
    }


class _RevertSearch:
    def __init__(self, repo: Repo, proposal: Proposal) -> None:
        self._repo, self._proposal, self._parent = repo, proposal, proposal.parent

    def only_in_the_index(self) -> TakenBack:
        changes = {path: each for path, each in self._proposal.changes.items() if _is_file(each)}
        working = _working_blobs(self._repo, changes)
        differing = [path for path, each in changes.items() if working[path] != each.new.id]
        suspects = [path for path in differing if path not in self._restaged][:_FILES_JUDGED]
        texts = self._texts({path: [changes[path].old, changes[path].new] for path in suspects})
        edits = {}
        for path, (head, staged) in texts.items():
            on_disk = head if working[path] == changes[path].old.id else self._working_lines(path)
            edits[path] = stale_lines.only_in_the_index(head, staged, on_disk)
        return TakenBack(self._undone(edits, ()))

    def left_behind(self) -> TakenBack:
        drift, repo = self._proposal.drift, self._repo
        if not drift or (base := merge_base(repo, drift.earlier, self._parent)) in ("", self._parent):
            return TakenBack()
        gained = {
            path: each for path, each in blobs.between(repo, base, self._parent).items() if _is_file(each)
        }
        changes = self._proposal.changes
        suspects = [path for path in gained if path in changes or path in self._restaged][:_FILES_JUDGED]
        earlier = blobs.in_tree(repo, drift.earlier, suspects)
        staged = {path: changes[path].new if path in changes else Blob() for path in suspects}
        versions = {
            path: [gained[path].new, staged[path], earlier[path], gained[path].old] for path in suspects
        }
        edits = {}
        for path, (head, in_index, *older) in self._texts(versions).items():
            on_disk = self._working_lines(path)
            committed = on_disk if path in self._restaged else in_index
            if stale_lines.left_behind(head, on_disk, *older):  # otherwise only the index is stale
                edits[path] = stale_lines.left_behind(head, committed, *older)
        return TakenBack(self._undone(edits, [base]), base, drift.by_reset)

    @cached_property
    def _restaged(self) -> set[str]:
        """The files that the command will have staged afresh by the time that it commits."""
        flags = ("--name-only", "-z", "--no-renames", "--no-relative", "--no-ext-diff", self._parent, "--")
        return {
            path
            for folder, pathspecs in self._proposal.from_files
            for against in ((), ("--cached",))
            for path in split_z(try_git(folder, "diff", *against, *flags, *pathspecs) or b"")
        }

    def _undone(
        self, edits: Mapping[str, list[LineBalance]], without: Sequence[str]
    ) -> dict[str, list[GitCommit]]:
        """For each file, the recent commits whose lines these edits take back."""
        paths = {path for path, found in edits.items() if found}
        if not paths:
            return {}
        recent = commits.listed(self._repo, [self._parent], without, [f"--max-count={_RECENT_COMMITS}"])
        plain = {commit.id: commit for commit in recent if len(commit.parents) == 1}
        changed = _changes_by(self._repo, plain, paths)
        texts = self._texts({key: [each.old, each.new] for key, each in changed.items()})
        found = {}
        for path in paths:
            history = {
                plain[commit]: LineBalance.of(old, new)
                for (commit, name), (old, new) in texts.items()
                if name == path
            }
            undone = {
                at for edit in edits[path] for at in stale_lines.undone_by(edit, list(history.values()))
            }
            found[path] = [commit for at, commit in enumerate(history) if at in undone]
        return {path: found[path] for path in sorted(found) if found[path]}

    def _texts(self, versions: Mapping[Key, Sequence[Blob]]) -> dict[Key, list[Lines]]:
        ids = {entry.id for entries in versions.values() for entry in entries if entry}
        data = blobs.read(self._repo, ids)
        return {
            key: [_lines(data.get(entry.id), entry.id) if entry else [] for entry in entries]
            for key, entries in versions.items()
        }

    def _working_lines(self, path: str) -> Lines:
        data = files.read_if_possible(self._repo.file(path))
        if data is None:
            return []
        return _lines(data, _working_blobs(self._repo, [path])[path] if lines.decode(data) is None else "")


def _working_blobs(repo: Repo, paths: Collection[str]) -> dict[str, str]:
    """The id that each working file would get; empty where there is none."""
    return dict.fromkeys(paths, "") | conversion.blob_ids_of_files(repo, list(paths))


def _changes_by(
    repo: Repo, commit_ids: Collection[str], paths: Collection[str]
) -> dict[tuple[str, str], Difference]:
    """What each commit did to each of these paths, in the commits' order."""
    request = "".join(f"{each}\n" for each in commit_ids).encode()
    flags = ("--stdin", "-r", "-z", "--no-renames", "--no-abbrev")
    fields = iter(
        split_z(git(repo.root, "--literal-pathspecs", "diff-tree", *flags, "--", *paths, stdin=request))
    )
    found, commit = {}, ""
    for each in fields:
        if each.startswith(":"):
            found[commit, next(fields)] = Difference.of(each)
        else:
            commit = each
    return found


def _lines(data: bytes | None, blob: str) -> Lines:
    """A blob's lines without their line ends, which git may convert. A binary or oversized file counts as one line."""
    text = None if data is None else lines.decode(data)
    return (
        lines.whole(blob)
        if text is None
        else [line_ends.stripped(line) for line in lines.split(text)] or ["\0"]
    )


def _is_file(difference: Difference) -> bool:
    return all(entry.mode.startswith("100") for entry in (difference.old, difference.new) if entry)

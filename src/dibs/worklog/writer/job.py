"""What a command asks of the writer, and what it gets back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from dibs.applied.record import Applied
from dibs.errors import DibsError
from dibs.git.blobs import Blob, Difference
from dibs.textdiff.content import Content, Mode
from dibs.worklog.storage.revisions import Cause
from dibs.worklog.writer.fingerprints import Fingerprint


class Stale(DibsError):
    """The checkout is no longer as the job was planned from. Nothing has changed, so the job can be planned again."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} changed just now, so dibs changed nothing; run the command again")


@dataclass(frozen=True)
class Copy:
    """The content of a file or symlink elsewhere on the disk."""

    file: str
    mode: Mode | None = None  # in place of the file's own


@dataclass(frozen=True)
class Stored:
    """A content in the history's object store."""

    content: str
    mode: Mode = Mode.FILE


Source = Content | Blob | Copy | Stored  # a blob is checked out as git would, through the user's filters


@dataclass(frozen=True)
class FileUpdate:
    """None, like any false value, stands for no file."""

    old: Content | Fingerprint | None  # what the job was planned from
    new: Source | None
    cause: Cause = Cause.GIT  # with which every line keeps its earlier author
    kept_by_git: bool = False  # git has the old content, so a large one need not be kept
    permissions: int | None = None  # the most that the file may grant


@dataclass(frozen=True)
class RefUpdate:
    name: str = ""
    old: str | None = None  # empty if the ref must not exist; None if it may be anything
    new: str = ""  # empty to delete it


@dataclass(frozen=True)
class Job:
    command: str  # such as "undo"
    files: Mapping[str, FileUpdate] = field(default_factory=dict)
    index: Mapping[str, Difference] = field(default_factory=dict)  # entries keep their flags
    skip_worktree: Collection[str] = ()  # those of the entries that a sparse checkout leaves out
    intended: Collection[str] = ()  # those that ``git add -N`` made, which only look like an empty file's
    refs: Sequence[RefUpdate] = ()  # they move together, and the first tells whether they have
    applied: Applied | None = None  # the record of applied branches, as it is once the job is done
    message: str = ""  # for the reflog
    head: str | None = None  # the commit that must still be checked out
    branch: str | None = None  # and the branch, as ``Repo.branch`` names it


@dataclass(frozen=True)
class Written:
    versions: Mapping[str, str]  # by path, the id of the version that keeps what was replaced

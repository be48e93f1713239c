"""The steps by which a shell command moves HEAD and branches, makes commits and pushes them.

Revisions stay as they were typed. One that only the running shell will know holds ``scope.UNKNOWN``.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Switch:
    """Moves the checkout to the branch or commit ``target``, or to ``new_branch``, which starts there."""

    target: str = "HEAD"
    new_branch: str = ""
    resets: bool = False  # ``new_branch`` may exist already, as with ``checkout -B``
    orphan: bool = False  # ``new_branch`` starts with no commit
    detaches: bool = False


@dataclass(frozen=True)
class StageFiles:
    """Puts working files into the index. No pathspecs means all of them."""

    pathspecs: tuple[str, ...] = ()


@dataclass(frozen=True)
class ChangeIndex:
    """Changes the index in any other way. No pathspecs means anywhere."""

    pathspecs: tuple[str, ...] = ()


@dataclass(frozen=True)
class MakeCommit:
    amends: bool = False
    stages: StageFiles | None = None  # what it takes from the working tree, as ``-a`` does
    uses_index: bool = True  # not when it commits only the files that it names
    index_file: str = ""  # from GIT_INDEX_FILE
    is_git_commit: bool = False  # and not a revert, a patch by mail or ``dibs commit``


@dataclass(frozen=True)
class ChooseBranch:
    """The caller works for this branch from here on, and HEAD stays."""

    name: str


@dataclass(frozen=True)
class OpenPullRequest:
    """From the branch that is checked out, since it names none."""

    base: str = ""


@dataclass(frozen=True)
class ApplyCommits:
    """Starts a cherry-pick, a revert or an ``am``. The steps that follow say what that does."""

    operation: str
    arguments: tuple[str, ...]  # those that decide what its commits are


@dataclass(frozen=True)
class Reset:
    target: str = "HEAD"
    mode: str = "mixed"  # git's word: soft, mixed, hard, merge or keep


@dataclass(frozen=True)
class Merge:
    """Brings in all the commits of ``revisions``, by a merge, a squash or a pull."""

    revisions: tuple[str, ...] = ("@{upstream}",)


@dataclass(frozen=True)
class CherryPick:
    revisions: tuple[str, ...]


@dataclass(frozen=True)
class Rebase:
    """Copies the commits that ``upstream`` lacks onto ``onto``."""

    upstream: str = "@{upstream}"  # empty for ``--root``
    onto: str = ""
    autosquash: bool = False


@dataclass(frozen=True)
class SkipCommit:
    """Leaves out the commit at which a rebase has stopped."""


@dataclass(frozen=True)
class Abort:
    operation: str  # merge, rebase, cherry-pick, revert or am


@dataclass(frozen=True)
class SetRef:
    ref: str  # a full name, or HEAD
    target: str = "HEAD"
    overwrites: bool = False


@dataclass(frozen=True)
class DeleteRef:
    ref: str


@dataclass(frozen=True)
class RenameBranch:
    old: str  # empty for the current branch
    new: str
    overwrites: bool = False


@dataclass(frozen=True)
class Push:
    remote: str = ""
    refspecs: tuple[str, ...] = ()
    options: frozenset[str] = frozenset()  # among them force, delete, mirror, all and prune
    leased: tuple[str, ...] = ()  # the only refs that ``--force-with-lease=REF`` forces


@dataclass(frozen=True)
class RemoveWorktree:
    root: str


RefChange = (
    Switch
    | StageFiles
    | ChangeIndex
    | MakeCommit
    | ChooseBranch
    | OpenPullRequest
    | ApplyCommits
    | Reset
    | Merge
    | CherryPick
    | Rebase
    | SkipCommit
    | Abort
    | SetRef
    | DeleteRef
    | RenameBranch
    | Push
    | RemoveWorktree
)


@dataclass(frozen=True)
class RefStep:
    cwd: str
    change: RefChange
    delayed: bool = False  # it comes after a program that may do anything

"""Committing own lines to a branch that is not checked out.

The lines stay uncommitted in the checkout. So dibs remembers what each actor has sent to each branch, and the
next commit carries only the difference from that, on top of whatever else the branch has gained.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.git import blobs, conversion, index
from dibs.git.blobs import Blob
from dibs.git.repo import Repo
from dibs.git.run import GitError, git, run_git, try_git
from dibs.git.status import commit_of
from dibs.names import fingerprint
from dibs.ownlines import refusals, selection
from dibs.ownlines.commit import staging
from dibs.ownlines.selection import Contents
from dibs.ownlines.work import Work
from dibs.store import records
from dibs.system import files
from dibs.textdiff import three_way
from dibs.textdiff.content import Content


@dataclass(frozen=True)
class _StoredBlob:
    """A ``Blob``, with the field names that a branch's record has on disk."""

    mode: str = ""
    blob: str = ""


@dataclass(frozen=True)
class _Sent:
    """One file, as one actor last committed it to the branch."""

    path: str = ""
    sender: Actor = Actor()
    commit: str = ""  # on the branch
    base: _StoredBlob | None = None  # in HEAD at the time
    own: _StoredBlob | None = None  # that, with the sender's lines


@dataclass(frozen=True)
class _Record:
    sent: tuple[_Sent, ...] = ()


@dataclass(frozen=True)
class Update:
    on_branch: Contents  # the files that change there
    own: Contents  # the same files as HEAD plus own lines


def check_name(repo: Repo, branch: str) -> None:
    if (
        branch.startswith("-")
        or branch == "HEAD"
        or try_git(repo.root, "check-ref-format", f"refs/heads/{branch}") is None
    ):
        raise DibsError(f"{branch[:200]!r} is not a name that git allows for a branch; choose another")
    if there := next((each for each in repo.other_checkouts() if each.branch() == branch), None):
        raise DibsError(f"{branch} is checked out in {there.root}; commit there, or choose another branch")


@contextmanager
def created_if_new(repo: Repo, branch: str, head: str) -> Iterator[None]:
    """The branch is made before the commit, so that hooks see its name, and is removed if the commit fails."""
    ref = f"refs/heads/{branch}"
    is_new = bool(branch and head) and not commit_of(repo.root, ref)
    if is_new:
        git(repo.root, "update-ref", "-m", "branch: Created from HEAD", ref, head, "")
    try:
        yield
    except BaseException:
        if is_new:
            try_git(repo.root, "update-ref", "-d", ref, head)
        raise


def update_for(
    repo: Repo, branch: str, tip: str, sender: Actor, work: Work, *, whole_checkout: bool
) -> Update:
    """Raises ``Refused`` if the branch has changed the same lines in another way."""
    own = work.contents()
    earlier = _earlier(repo, branch, tip, sender, work)
    blames = {blame.path: blame for blame in work.blames}
    taken_back = [path for path, sent in earlier.items() if sent.sender.key == sender.key and path not in own]
    paths = [*own, *(path for path in taken_back if whole_checkout or path in blames)]
    in_head, in_tip = (blobs.in_tree(repo, index.tree_of(repo, each), paths) for each in (work.head, tip))
    changes: Contents = {}
    clashes = []
    for path in paths:
        if in_tip[path] == in_head[path] and path in own and path not in earlier:
            changes[path] = own[path]
            continue
        head, there = (conversion.content_of(repo, path, each[path]) for each in (in_head, in_tip))
        blame = blames.get(path)
        sent = _as_sent(repo, earlier.get(path), head)
        if blame and not blame.renamed_from:  # what the branch has already stays, whoever wrote it
            had = selection.found_in(blame, sent if path in earlier else there)
            sent = sent if path in earlier else had.content()
            own[path] = (had | selection.own(blame, work.is_own)).content()
        merged = three_way.merge(sent, there, own.setdefault(path, head))
        clashes += [(path, clash) for clash in merged.clashes]
        if merged.content != there:
            changes[path] = merged.content
    if clashes:
        headline = f"Nothing was committed: {branch} differs from HEAD in lines that you have changed."
        way_on = "Commit to a new branch, or name the other paths to leave these files out."
        raise refusals.clashing(headline, clashes, "on the branch", way_on)
    return Update(changes, {path: own[path] for path in changes})


def remember(repo: Repo, branch: str, sender: Actor, head: str, commit: str, sent: Contents) -> None:
    tree = index.tree_of(repo, head)
    bases, own = blobs.in_tree(repo, tree, sent), conversion.store(repo, tree, sent)
    kept = [each for each in _load(repo, branch) if each.path not in own or each.sender.key != sender.key]
    new = [
        _Sent(path, replace(sender, process=""), commit, _stored(bases[path]), _stored(own[path]))
        for path in own
    ]
    files.write_record(_file(repo, branch), records.dump(_Record((*kept, *new))))


def _stored(blob: Blob) -> _StoredBlob | None:
    return _StoredBlob(blob.mode, blob.id) if blob else None


def _earlier(repo: Repo, branch: str, tip: str, sender: Actor, work: Work) -> dict[str, _Sent]:
    """By path: the sender's last, or else that of an ended actor, whose lines it may have adopted."""

    def has_ended(actor: Actor) -> bool:
        life = actors.life_of(work.roll.view, actor)
        return not (life and actors.is_live(life, work.roll.view.now))

    every = _load(repo, branch)
    commits = {each.commit for each in every}
    on_branch = {
        each
        for each in commits
        if not run_git(repo.root, "merge-base", "--is-ancestor", each, tip).returncode
    }
    usable = [each for each in every if each.commit in on_branch]
    inherited = [each for each in usable if has_ended(each.sender) and not work.roll.has_lines(each.sender)]
    return {
        each.path: each for each in (*inherited, *(each for each in usable if each.sender.key == sender.key))
    }


def _as_sent(repo: Repo, sent: _Sent | None, head: Content | None) -> Content | None:
    """Today's HEAD plus the lines that were sent."""
    if sent is None:
        return head
    try:
        base, own = (
            conversion.content_of(repo, sent.path, Blob(each.blob, each.mode)) if each else None
            for each in (sent.base, sent.own)
        )
    except GitError:  # git prunes a blob that no commit has, after some weeks
        return head
    return three_way.carry_over(sent.path, base, own, head)


def _load(repo: Repo, branch: str) -> tuple[_Sent, ...]:
    return (records.load(_Record, files.read_record(_file(repo, branch))) or _Record()).sent


def _file(repo: Repo, branch: str) -> str:
    return os.path.join(repo.git_dir, staging.FOLDER, f"branch-{fingerprint(branch)}.json")

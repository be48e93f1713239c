"""``dibs commit``: HEAD plus own lines, as a commit."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dibs import limits
from dibs.agents.identity import Actor
from dibs.branches import makers
from dibs.errors import DibsError
from dibs.git import conversion, operations
from dibs.git.blobs import Difference
from dibs.git.repo import Repo
from dibs.git.status import commit_of
from dibs.ownlines import owners, refusals, selection
from dibs.ownlines.commit import git_commit, shared_index, side_branches
from dibs.ownlines.commit.announcement import Announcement
from dibs.ownlines.commit.git_commit import Made, Order, ParentMoved
from dibs.ownlines.commit.user_hooks import Hooks
from dibs.ownlines.selection import Contents
from dibs.ownlines.work import Scope, Work, gather
from dibs.store.records import Json
from dibs.system import locking
from dibs.text import count, listing, printable
from dibs.textdiff import three_way
from dibs.textdiff.content import Content
from dibs.worklog import uncommitted
from dibs.worklog.storage.revisions import PERSON, Cause
from dibs.worklog.writer import rewriting
from dibs.workspace import Workspace

Edits = Mapping[str, tuple[Content | None, Content | None]]  # by path: before and after a hook

_ATTEMPTS = 5
_PATIENCE = 10 * limits.MINUTE  # for the commit ahead, whose hooks may run the tests


@dataclass(frozen=True)
class Commit:
    id: str
    branch: str  # "HEAD" if that is detached
    paths: Sequence[str]
    authors: Sequence[str]  # of the lines
    output: str = ""  # what the hooks printed
    warnings: Sequence[str] = ()

    def to_json(self) -> Json:
        return {"commit": self.id, **{key: value for key, value in vars(self).items() if key != "id"}}

    def describe(self) -> str:
        return (
            f"Committed {self.id[:10]} to {printable(self.branch)}, with the lines of {listing(self.authors)} "
            f"in {count(len(self.paths), 'file')}: {listing(self.paths)}."
        )


def commit(workspace: Workspace, caller: Actor, message: str, scope: Scope, branch: str = "") -> Commit:
    """Raises ``Refused`` for entangled lines or claimed files, and ``NotCommitted`` for a hook's veto."""
    repo = workspace.repo
    if not message.strip() or "\0" in message:
        raise DibsError('a commit needs a message, as in `dibs commit -m "Fix the login"`')
    if branch := "" if branch == repo.branch() != "HEAD" else branch:
        side_branches.check_name(repo, branch)
    with locking.locked(os.path.join(repo.git_dir, git_commit.FOLDER, "lock"), _PATIENCE):
        shared_index.finish_interrupted(repo)
        for _ in range(_ATTEMPTS):
            work = _committable(workspace, caller, scope)
            with suppress(ParentMoved):
                if branch:
                    done = _commit_to_branch(workspace, caller, work, message, branch, scope)
                else:
                    done = _commit_to_head(workspace, caller, work, message)
                break
        else:
            raise DibsError("other commits kept landing first, and nothing was committed; try again")
    _tell(workspace, caller, work, done)
    # The lock is free by now, since this hook may push or commit again.
    afterwards = "" if branch else Hooks.of(repo).run_post_commit()
    return replace(done, output="\n".join(filter(None, (done.output, afterwards))))


def _committable(workspace: Workspace, caller: Actor, scope: Scope) -> Work:
    # Like `git commit -a`, a commit with no paths leaves out the files that git has been told to overlook.
    work = gather(workspace, caller, scope, with_hidden=bool(scope.paths))
    if operations.operation(workspace.repo) or any(entry.unmerged for entry in work.status.entries):
        operations.require_none_in_progress(workspace.repo, "commit your own lines")
    if scope.by and not owners.is_person(caller):
        own = work.roll.own_of([caller])
        if any(not own(author) for author in work.authors):
            name = shlex.quote(scope.by)
            raise DibsError(
                f"--by is for people; add `--with {name}`, or `dibs adopt {name}` if it has ended"
            )
    if work.tangles:
        raise refusals.entangled(work, "Nothing was committed")
    return work


def _commit_to_head(workspace: Workspace, caller: Actor, work: Work, message: str) -> Commit:
    repo = workspace.repo
    order = _order(repo, caller, work, work.head, work.contents(), message)
    with shared_index.following(repo, work.head, order.contents):
        made = git_commit.commit(repo, order)
    formatted = _edits(repo, made.staged_by_hooks)
    warnings = []
    try:
        _update_index(repo, work, made, formatted)
    except DibsError as error:
        warnings.append(f"the index is behind this commit until the next `dibs commit`: {error}")
    for part in (part for part in work.parts if part != selection.everything(part.blame)):
        before, after = formatted.get(part.committed_path, (None, None))
        rewritten = three_way.rewritten_lines(part.committed_path, before, after)
        uncommitted.note_commit(workspace, part.blame, part.has, rewritten)
    warnings += _write_back(workspace, caller, work, formatted, Cause.GIT)
    warnings += _write_back(workspace, caller, work, _edits(repo, made.left_by_hooks), Cause.TOOL)
    return _result(made, repo.branch(), work, warnings)


def _commit_to_branch(
    workspace: Workspace, caller: Actor, work: Work, message: str, branch: str, scope: Scope
) -> Commit:
    repo = workspace.repo
    tip = commit_of(repo.root, f"refs/heads/{branch}") or work.head
    sender = work.roll.named(scope.by)[0] if scope.by else caller
    update = side_branches.update_for(repo, branch, tip, sender, work, whole_checkout=not scope.paths)
    if work.parts and not update.on_branch:
        raise DibsError(f"nothing to commit: {branch} has all of these lines already")
    order = replace(_order(repo, caller, work, tip, update.on_branch, message), branch=branch)
    with side_branches.created_if_new(repo, branch, work.head):
        made = git_commit.commit(repo, order)
    formatted = _edits(repo, made.staged_by_hooks)
    sent = {path: _with_edit(formatted, path, content) for path, content in update.own.items()}
    side_branches.remember(repo, branch, sender, work.head, made.commit, sent)
    # What a hook has generated or formatted elsewhere belongs to that branch alone.
    in_own_files = {path: edit for path, edit in formatted.items() if path in sent}
    return _result(made, branch, work, _write_back(workspace, sender, work, in_own_files, Cause.TOOL))


def _order(repo: Repo, caller: Actor, work: Work, parent: str, contents: Contents, message: str) -> Order:
    if not contents:
        raise DibsError(f"nothing to commit: {work.why_empty()}")
    announcement = Announcement(repo.root, (caller, *work.authors), tuple(contents))
    # The person's new files may be a hook's settings. Other agents' are unfinished work.
    return Order(parent, contents, message, untracked=work.persons_new_files, announcement=announcement)


def _update_index(repo: Repo, work: Work, made: Made, formatted: Edits) -> None:
    parts = {path: part for part in work.parts for path in part.paths}

    def restaged(path: str, staged: Content) -> Content | None:
        if not (part := parts.get(path)):
            return _with_edit(formatted, path, staged)
        with_own = selection.changed(staged, part.blame, lambda had: had | part)
        return _with_edit(formatted, part.committed_path, with_own)

    shared_index.follow(repo, work.head, made.entries, parts, restaged)


def _write_back(workspace: Workspace, actor: Actor, work: Work, edits: Edits, cause: Cause) -> list[str]:
    """Make the hooks' edits in the checkout too, around everyone else's lines. Returns warnings."""
    if not edits:
        return []
    moved = {blame.renamed_from: blame.path for blame in work.blames if blame.renamed_from}
    places = {path: moved.get(path, path) for path in edits}
    try:
        with rewriting(workspace, actor, list(places.values())) as files:
            for path, place in places.items():
                current = files.read(place)
                if (edited := _with_edit(edits, path, current)) != current:
                    files.write(place, edited, cause)
    except DibsError as error:
        return [f"a hook changed {listing(edits)}, but the checkout could not follow: {error}"]
    return []


def _edits(repo: Repo, differences: Mapping[str, Difference]) -> Edits:
    return {
        path: (conversion.content_of(repo, path, each.old), conversion.content_of(repo, path, each.new))
        for path, each in differences.items()
    }


def _with_edit(edits: Edits, path: str, content: Content | None) -> Content | None:
    return three_way.carry_over(path, *edits[path], content) if path in edits else content


def _result(made: Made, branch: str, work: Work, warnings: list[str]) -> Commit:
    authors = [owners.name_of(author) for author in work.authors]
    return Commit(made.commit, branch, list(made.entries), authors, made.output, warnings)


def _tell(workspace: Workspace, caller: Actor, work: Work, done: Commit) -> None:
    agents = (author for author in work.authors if author.key != PERSON.key)
    makers.record(workspace, done.id, [caller, *agents], done.branch)
    work.tell_authors(
        workspace, caller, lambda paths: f"committed your lines in {listing(paths)}, as {done.id[:10]}."
    )

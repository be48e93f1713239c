"""In the commit hook: others' work that a commit would sweep up or take back, whatever started the commit."""

from collections.abc import Container
from dataclasses import dataclass, field

from dibs.agents import actors
from dibs.agents.actors import Life
from dibs.agents.identity import Actor
from dibs.branches import conflict_sides, reverted_lines
from dibs.git import blobs, index, operations
from dibs.git.ancestry import commit_of
from dibs.git.blobs import INDEX
from dibs.guards import shared_history, uncommitted_work
from dibs.guards.objection import Objection
from dibs.hooks.checks import git_advice, git_conflicts
from dibs.inbox.alerts import Message
from dibs.text import listing
from dibs.worklog.record import tracking
from dibs.worklog.record.recording import Recorder
from dibs.worklog.work_at_stake import Authors, Authorship
from dibs.workspace import Workspace


@dataclass(frozen=True)
class StagedWork:
    """What there is to say about one commit."""

    objection: Objection | None = None  # stops an agent
    warning: str = ""  # for a person, who is told and not stopped
    notices: list[Message] = field(default_factory=list)  # for the authors, if the commit goes ahead


def review(
    workspace: Workspace, committer: Actor, index_file: str, refused: Container[str], *, known: bool
) -> StagedWork:
    """``refused`` has the topics over which the committer was refused before its command ran, and insisted.

    Unless it is ``known`` which of a session's agents is committing, each of them may be.
    """
    if operations.in_progress(workspace.repo):  # what is staged then is mostly git's doing
        return _review_resolutions(workspace, committer, index_file)
    view = workspace.local.snapshot()
    if all(life.actor.key == committer.key for life in actors.live(view)):
        return StagedWork()
    writer = actors.life_of(view, committer) or Life(committer, view.now)
    found = _staged_authors(workspace, writer, index_file)
    taken = uncommitted_work.check_sweep(writer, found, ()).refused
    if committer.session and not known:
        taken = uncommitted_work.where(taken, lambda author: author.actor.session != committer.session)
    unasked = {
        path: some
        for path, some in taken.items()
        if not all(uncommitted_work.sweep_topic(workspace.repo.file(path), each) in refused for each in some)
    }
    if not unasked:
        return StagedWork()
    waits_for = [each.actor for some in unasked.values() for each in some]
    return StagedWork(
        Objection("git", git_advice.refusal_in_the_commit_hook(unasked), list(unasked), waits_for=waits_for),
        git_advice.warning_in_the_commit_hook(unasked),
        _notices(committer, unasked),
    )


def _staged_authors(workspace: Workspace, writer: Life, index_file: str) -> Authors:
    repo = workspace.repo
    changes = reverted_lines.staged_changes(
        repo, index.tree_of(repo, commit_of(repo.root, "HEAD")), index_file
    )
    staged = {path: each.new for path, each in changes.items() if each.new.mode != blobs.SUBMODULE}
    # Nothing is saved, since a hook manager may have put the unstaged edits aside by now.
    authorship = Authorship(tracking.track_checkout(Recorder(workspace, writer.actor), save=False), staged)
    found = authorship.without_generated(authorship.of(staged, INDEX))
    return authorship.unless_committed(found, INDEX, writer.reset_from)


def _review_resolutions(workspace: Workspace, committer: Actor, index_file: str) -> StagedWork:
    repo = workspace.repo
    env = {"GIT_INDEX_FILE": index_file} if index_file else {}
    if not (conflicted := conflict_sides.conflicts(repo, env)):
        return StagedWork()
    changes = reverted_lines.staged_changes(repo, "HEAD", index_file)
    resolved = {
        path: changes[path].new.id if path in changes else each.ours for path, each in conflicted.items()
    }
    dropped = list(conflict_sides.dropped(workspace, committer, conflicted, resolved))
    paths = listing(each.path for each in dropped)
    return StagedWork(
        shared_history.check_sides(dropped),
        f"this commit takes one side of {paths} whole, and so drops lines that had merged cleanly."
        if dropped
        else "",
        git_conflicts.notices(workspace, committer, dropped),
    )


def _notices(committer: Actor, taken: Authors) -> list[Message]:
    who = committer.shown if committer.session else "The person"
    by_author: dict[Actor, list[str]] = {}
    for path, authors in taken.items():
        for author in authors:
            by_author.setdefault(author.actor, []).append(path)
    return [
        Message(
            author,
            f"{who} ran `git commit` with your uncommitted lines in {listing(paths)}. "
            "If they were not finished, tell your user.",
        )
        for author, paths in by_author.items()
    ]

"""Uncommitted work, by author."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.git import landing, status
from dibs.git.outlook import WORKTREE
from dibs.store import records
from dibs.store.records import Json
from dibs.system import files
from dibs.worklog import contents, tracking
from dibs.worklog.authorship import OUTSIDE, Author, Change, Tracked
from dibs.worklog.content import Content
from dibs.worklog.disk import on_disk
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Uncommitted:
    path: str
    code: str  # as in ``git status --porcelain``
    authors: list[Actor]

    @property
    def names(self) -> list[str]:
        return [author.shown for author in self.authors] or [OUTSIDE]

    def is_by(self, actor: Actor) -> bool:
        """A name outside a host stands for every actor that goes by it."""
        return any(
            each.key == actor.key or (not actor.session and each.answers_to(actor.name))
            for each in self.authors
        )

    def to_json(self) -> Json:
        authors = [author.name for author in self.authors] or [OUTSIDE]
        labels = [author.label for author in self.authors]
        return {
            "v": records.VERSION,
            "path": self.path,
            "status": self.code,
            "authors": authors,
            "labels": labels,
        }


def uncommitted(workspace: Workspace) -> list[Uncommitted]:
    """Reads only."""
    entries = status.uncommitted(workspace.repo.root)
    found = authors(workspace, [entry.path for entry in entries])
    return [
        Uncommitted(entry.path, entry.code, [author.actor for author in found.get(entry.path, [])])
        for entry in entries
    ]


def authors(
    workspace: Workspace, paths: Iterable[str], *, of: str = WORKTREE, missing_from: Sequence[str] = ("HEAD",)
) -> dict[str, list[Author]]:
    """For each path, who has work in one version ``of`` it that is missing from all these others."""
    view, records_of = workspace.local.snapshot(), _authored(workspace, paths)
    if not records_of:
        return {}
    missing_from = [*missing_from, *landing.tips(workspace.repo)]  # what is being merged is committed
    revisions = {of, *missing_from} - {WORKTREE}
    in_git = {revision: status.contents(workspace.repo, revision, list(records_of)) for revision in revisions}
    found = {}
    for path, tracked in records_of.items():
        current = _in_worktree(workspace, tracked) if of == WORKTREE else contents.of_bytes(in_git[of][path])
        others = [contents.of_bytes(in_git[revision][path]) for revision in missing_from]
        latest: dict[str, Change] = {}
        for change in missing(workspace, tracked, current, others):
            latest.setdefault(change.author.key, change)
        if latest:
            found[path] = [actors.author(view, change.author, change.at) for change in latest.values()]
    return found


def safe_in(
    workspace: Workspace, paths: Iterable[str], commits: Iterable[str], *, of: str = WORKTREE
) -> set[str]:
    """The paths whose version ``of`` them was committed, as it is, in one of these after its last change."""
    repo, records_of = workspace.repo, _authored(workspace, paths)
    if not records_of:
        return set()
    staged = status.contents(repo, of, list(records_of)) if of != WORKTREE else {}
    # Git keeps whole seconds.
    changed_at = {path: int(tracked.changes[-1].at) for path, tracked in records_of.items()}
    safe: set[str] = set()
    for commit in commits:
        committed_at = status.committed_since(repo, commit, min(changed_at.values()))
        since = [path for path in records_of.keys() - safe if changed_at[path] <= committed_at.get(path, 0)]
        for path, data in status.contents(repo, commit, since).items():
            current = contents.of_bytes(staged[path]) if staged else _in_worktree(workspace, records_of[path])
            if data and current.is_same_as(contents.of_bytes(data)):
                safe.add(path)
    return safe


def _authored(workspace: Workspace, paths: Iterable[str]) -> dict[str, Tracked]:
    view, here, wanted = workspace.local.snapshot(), workspace.repo.root, set(paths)
    found = tracking.authored(view, lambda root, path: root == here and path in wanted) if wanted else []
    return {tracked.path: tracked for tracked in found}


def missing(workspace: Workspace, tracked: Tracked, current: Content, others: list[Content]) -> list[Change]:
    """The changes that have something in ``current`` which none of the ``others`` has. Newest first."""
    if any(map(current.is_same_as, others)):
        return []
    return [
        change
        for change, facts in contents.own_facts(workspace.state, tracked, tracked.changes, current)
        if any(all(fact.undone(current, other) for other in others) for fact in facts.values())
    ]


def _in_worktree(workspace: Workspace, tracked: Tracked) -> Content:
    file = workspace.repo.file(tracked.path)
    if on_disk(file, 0).changed_at is None:
        return Content(None)
    if tracked.content.startswith("large:"):
        return contents.of_id(workspace.state, tracked.content)
    return contents.of_bytes(files.read_if_possible(file))

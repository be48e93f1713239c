"""Telling an agent that its lines use a definition which a live neighbour has renamed, removed or changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dibs import health
from dibs.agents import actors
from dibs.agents.identity import Actor
from dibs.errors import DibsError
from dibs.hooks.context import Hook
from dibs.inbox import alerts, notified
from dibs.ownlines.needs import changed_definitions
from dibs.text import clip
from dibs.textdiff.syntax import languages
from dibs.worklog.storage import logs
from dibs.worklog.storage.recorded import Recorded
from dibs.worklog.storage.revisions import Cause
from dibs.workspace import Workspace

_FILES_CHECKED, _USES_TOLD = 50, 5


def tell(hook: Hook, recorded: Sequence[Recorded]) -> None:
    """Check whether the actor's changes use a definition that a neighbour has changed, or change one that it uses."""
    own = [each for each in recorded if each.explanation.is_by(hook.actor) and not each.by_git]
    if not own:
        return
    workspace = own[0].place.workspace
    neighbours = [
        life.actor for life in actors.live(workspace.local.snapshot()) if life.actor.key != hook.actor.key
    ]
    if neighbours and (
        changed := [each for each in own if languages.has_names(each.place.path)][:_FILES_CHECKED]
    ):
        try:
            theirs = list(_files_of(workspace, neighbours))
            for each in changed:
                ours = changed_definitions.AuthoredFile(each.place.workspace, each.after, hook.actor)
                _check([ours], theirs)
                _check(theirs, [ours])
        except (DibsError, OSError) as error:
            health.note_fault(workspace.state, hook.actor.host, error)


def _files_of(workspace: Workspace, authors: Sequence[Actor]) -> Iterator[changed_definitions.AuthoredFile]:
    by_key = {(each.key,): each for each in authors}
    latest_first = sorted(logs.everywhere(workspace.local.snapshot()), key=lambda log: -log.last.at)
    for log in (log for log in latest_first if languages.has_names(log.path)):
        keys = {each.authors for each in log.revisions if each.cause != Cause.GIT and not each.undone}
        for author in (each for key, each in by_key.items() if key in keys):
            if there := workspace.at_root(log.worktree):
                yield changed_definitions.AuthoredFile(there, log, author)


def _check(
    users: Sequence[changed_definitions.AuthoredFile], definers: Sequence[changed_definitions.AuthoredFile]
) -> None:
    for user in users[:_FILES_CHECKED] if definers else ():
        text, workspace = user.text(), user.workspace
        related = [each for each in definers if changed_definitions.may_use(user, text, each)]
        for definer in related[:_FILES_CHECKED]:
            is_here = definer.workspace.repo == workspace.repo
            where = "" if is_here else f", on branch {clip(definer.workspace.repo.branch(), 100)}"
            advice = "Update your lines" if is_here else "Git will merge that without a conflict; plan for it"
            texts = {
                f"stale use {definer.log.key} {use.what}": (
                    f"{definer.author.shown} has {use.what} in {clip(definer.path, 200)}{where}, and your "
                    f"{clip(user.path, 200)}:{use.line} uses {clip(use.name, 100)}. {advice}."
                )
                for use in changed_definitions.stale_uses(user, text, definer)
            }
            if new := notified.untold(workspace, user.author, texts, _USES_TOLD):
                with workspace.local.transaction() as transaction:
                    alerts.send(transaction, user.author, "\n".join(texts[topic] for topic in new))

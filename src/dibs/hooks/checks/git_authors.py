"""Whose uncommitted work is in a checkout's files and index, as the steps of one git command will find them."""

import os
from collections.abc import Callable, Collection, Sequence

from dibs.agents import ownership
from dibs.agents.actors import Life
from dibs.agents.identity import Actor
from dibs.git.blobs import INDEX
from dibs.git.status_forecast import WORKTREE, StatusForecast
from dibs.worklog.overwrite.protection import Author
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.work_at_stake import Authors, Authorship


class CheckoutWork:
    def __init__(self, checkout: TrackedCheckout, writer: Life) -> None:
        self.checkout, self.workspace, self.writer = checkout, checkout.workspace, writer
        self.authorship = Authorship(checkout)
        self.forecast = StatusForecast(checkout.workspace.repo.root, checkout.status)

    def at_stake(self, found: Authors, version: str, *commits: str) -> Authors:
        """The authors by file, without others' work in files that are generated or committed elsewhere."""
        actor = self.writer.actor
        others = {path: some for path, some in found.items() if not all(each.may_be(actor) for each in some)}
        at_stake = self.authorship.unless_committed(
            self.authorship.without_generated(others), version, *commits
        )
        return {path: some for path, some in found.items() if path not in others or path in at_stake}

    def own_files(self, found: Authors, is_own: Callable[[list[Author]], bool]) -> list[str]:
        """The caller's files, to name in advice. Those with work by another session's ended subagent are left out."""
        view, session = self.workspace.local.snapshot(), self.writer.actor.session
        authors = {each.actor.key: each.actor for some in found.values() for each in some}
        foreign = {
            key
            for key, actor in authors.items()
            if (heir := ownership.heir(view, actor)) and heir.session != session
        }
        return [
            path
            for path, some in found.items()
            if is_own(some) and not any(each.actor.key in foreign for each in some)
        ]

    def unstaged_authors(self, paths: Sequence[str]) -> Authors:
        """Who has work in these files that will be neither committed nor in the index."""
        found: Authors = {}
        for version in (INDEX, "HEAD"):
            some = [path for path in paths if self.forecast.staged_version(path) == version]
            found |= self.authorship.of(some, WORKTREE, [version, "HEAD"])
        return found

    def has_changed(self, path: str, authors: Sequence[Author], written: Collection[str]) -> bool:
        return any(each.may_be(self.writer.actor) for each in authors) or (
            bool(written) and self.file(path) in written
        )

    def file(self, path: str) -> str:
        return os.path.normpath(self.workspace.repo.file(path))


def actors_in(found: Authors) -> list[Actor]:
    return [author.actor for authors in found.values() for author in authors]

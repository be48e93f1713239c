"""Giving some of a file's lines another author, as if they had been taken out and that one had typed them again."""

from contextlib import suppress

from dibs.agents.identity import Actor
from dibs.errors import StoreUnavailable
from dibs.worklog.storage import logs, objects
from dibs.worklog.storage.revisions import Cause, Revision
from dibs.workspace import Place


def credit(place: Place, data: bytes, without: bytes, author: Actor) -> None:
    """The file holds ``data``, and would be ``without`` but for those lines. A file changed since is skipped."""
    state, content, between = place.workspace.state, objects.content_id(data), objects.content_id(without)
    with suppress(StoreUnavailable), place.workspace.local.transaction() as transaction:
        log = logs.load(transaction, place)
        private = objects.is_private(state, content)
        if log and log.content == content and objects.put(state, between, without, content, private=private):
            now, mode = round(transaction.now, 6), log.last.mode
            log = log.with_revision(Revision(0, now, Cause.GIT, content=between, mode=mode))
            log = log.with_revision(Revision(0, now, Cause.TOOL, content=content, mode=mode), [author])
            logs.save(transaction, log)

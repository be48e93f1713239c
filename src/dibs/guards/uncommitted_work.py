"""Whose uncommitted work a git command may discard, and whose it may sweep into a commit or a stash."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass

from dibs.agents.actors import Life
from dibs.worklog.overwrite.protection import Author, may_commit, may_discard
from dibs.worklog.work_at_stake import Authors


@dataclass(frozen=True)
class Ruling:
    refused: Authors  # the work over which the command is refused, however often it is repeated
    refused_once: Authors


def check_discard(writer: Life, found: Authors) -> Ruling:
    """The work that stops a discard. The person's stops it only once, since the user may have asked for just that."""
    refused = where(found, lambda author: not author.is_person and not may_discard(writer, author))
    return Ruling(refused, where(found, lambda author: author.is_person))


def check_stash(writer: Life, found: Authors) -> Ruling:
    """The work that stops a stash: as for a discard, but the person's may go, since a stash loses nothing."""
    return Ruling(check_discard(writer, found).refused, {})


def check_sweep(writer: Life, found: Authors, shared: Collection[str]) -> Ruling:
    """The work that stops an add or a commit.

    It stops it only once in ``shared`` files, which the caller names and changed.
    """
    others = where(found, lambda author: not may_commit(writer, author))
    return Ruling(
        {path: authors for path, authors in others.items() if path not in shared},
        {path: authors for path, authors in others.items() if path in shared},
    )


def sweep_topic(file: str, author: Author) -> str:
    """What a caller is refused over, once, when it takes this author's lines in a file along with its own."""
    return f"sweep {os.path.normpath(file)} {author.actor.key} {author.changed_at}"


def where(found: Authors, test: Callable[[Author], bool]) -> Authors:
    return {path: kept for path, authors in found.items() if (kept := list(filter(test, authors)))}

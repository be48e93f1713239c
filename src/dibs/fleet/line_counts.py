"""How many uncommitted lines the agents have in each file of a worktree."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dibs.agents.identity import Actor, distinct
from dibs.applied import record
from dibs.fleet import cache
from dibs.names import fingerprint
from dibs.ownlines import selection, unsure
from dibs.system import freshness
from dibs.worklog import uncommitted
from dibs.worklog.applied_status import against_applied
from dibs.worklog.blame import passages
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.record import recording, tracking
from dibs.worklog.storage.revisions import NOBODY, PERSON, FileLog, Revision
from dibs.workspace import Workspace


@dataclass(frozen=True)
class LineCount:
    """The changes in one file that have the same authors. With several authors they are entangled."""

    path: str = ""
    authors: tuple[Actor, ...] = ()
    added: int = 0
    deleted: int = 0
    at: float = 0.0  # when one of them last changed the file
    unsure: bool = False  # then ``authors`` are only suspects


def is_agent(author: Actor) -> bool:
    return author not in (PERSON, NOBODY)


def in_worktree(workspace: Workspace, logs: Sequence[FileLog]) -> Sequence[LineCount]:
    """``logs`` are those of the worktree's files in which an agent has worked. Nothing is recorded.

    Git is asked again only when one of those files, its log, a branch, the index or the top ignore rules have changed.
    """
    repo = workspace.repo
    sources = [os.path.join(repo.git_dir, "index"), os.path.join(repo.common_dir, "info", "exclude")]
    sources += [record.file_of(workspace), os.path.join(repo.common_dir, "refs", "heads")]
    sources += map(repo.file, (".gitignore", ".gitattributes", *(log.path for log in logs)))
    recorded = [
        (log.key, log.last.number, log.last.at, log.checkpoint, log.actors, _authors(log)) for log in logs
    ]
    inputs = (repo.head_version(), freshness.version(*sources), recorded, workspace.settings.generated)
    return cache.remembered(
        workspace, f"lines-{fingerprint(repo.name)}", inputs, LineCount, lambda: _count(workspace, logs)
    )


def _authors(log: FileLog) -> list[tuple[str, ...]]:
    return [revision.authors for revision in log.revisions]


def _count(workspace: Workspace, logs: Sequence[FileLog]) -> list[LineCount]:
    recorder = recording.Recorder(workspace, PERSON)
    checkout = against_applied(
        tracking.as_logged(workspace, logs) or tracking.track_checkout(recorder, save=False)
    )
    by_agents = {path for path, log in checkout.logs.items() if any(map(is_agent, log.actors))}
    entries = [entry for entry in checkout.status.entries if entry.path in by_agents]
    blames = uncommitted.blame_checkout(replace(checkout, status=replace(checkout.status, entries=entries)))
    return [tally for blame in selection.with_renames_joined(blames) for tally in _tallies(blame)]


def _tallies(blame: "uncommitted.FileBlame") -> Iterator[LineCount]:
    """One file's counts. A file that is attributed whole, a rename and a change of mode count as no lines."""
    if in_doubt := unsure.changes_in(blame):
        suspects = distinct(actor for each in in_doubt for actor in each.suspects)
        deleted = Counter(each.deleted for each in in_doubt if each.line)
        at = max(each.revision.at for each in in_doubt)
        yield LineCount(blame.path, tuple(suspects), deleted[False], deleted[True], at, unsure=True)
    by_line = passages.words_by_line(blame.lines)
    changed = Counter(
        (authors, line.present)
        for line in blame.lines
        if line.changed and not _is_all_unsure(line.revisions)
        for authors in _authors_apart(blame, line, by_line.get(line.index, ()))
    )
    groups = [authors for authors, _ in changed]
    whole = [blame.mode_changer, blame.creator if blame.renamed_from or not groups else ()]
    groups += [authors for authors in whole if len(authors) == 1]
    counted = Counter[tuple[tuple[Actor, ...], bool]]() if blame.is_whole else changed
    for authors in dict.fromkeys(each for each in groups if any(map(is_agent, each))):
        keys = {author.key for author in authors}
        at = max((each.at for each in blame.log.revisions if keys.intersection(each.authors)), default=0.0)
        yield LineCount(blame.path, authors, counted[authors, True], counted[authors, False], at)


def _authors_apart(
    blame: "uncommitted.FileBlame", line: Line, words: Sequence[Line]
) -> list[tuple[Actor, ...]]:
    """The groups of authors for which a changed line counts. Authors whose words can be parted count separately."""
    if not line.passage:
        return [blame.authors(line)]
    together = {authors: None for word in words if word.changed and (authors := blame.authors(word))[1:]}
    return [
        *together,
        *((each,) for each in blame.authors(line) if not any(each in some for some in together)),
    ]


def _is_all_unsure(revisions: Sequence[Revision]) -> bool:
    return bool(revisions) and all(each.is_unsure for each in revisions)
